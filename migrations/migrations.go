// Package migrations creates and upgrades payonce's tables, all in the Postgres schema "payonce".
//
// Call [Up] at start-up or from a deploy step. For a migration tool such as goose or
// golang-migrate, save the output of "payonce migrate --print" as one migration; neither can load
// [FS] as it is. With psql or code of your own, apply the files of FS in name order: each is one
// atomic statement that records its own version and does nothing the second time.
package migrations

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/payonce/payonce/internal/db"
)

//go:embed *.sql
var files embed.FS

var (
	// ErrNotMigrated means that the database lacks migrations which this code needs.
	ErrNotMigrated = errors.New("the database is not migrated")
	// ErrTooNew means that a later release changed the schema in a way this code cannot use.
	ErrTooNew = errors.New("the database's schema is too new")
)

// FS returns the migrations: plain, forward-only SQL files named like 0001_records.sql.
func FS() fs.FS { return files }

// Up applies the migrations that the database lacks. Any number of processes may call it at
// once, also through PgBouncer. On a current database it only reads.
func Up(ctx context.Context, pool *pgxpool.Pool) error {
	names, applied, err := inspect(ctx, pool)
	if err != nil {
		return err
	}
	for _, name := range names[min(applied, len(names)):] {
		sql, err := files.ReadFile(name)
		if err != nil {
			return fmt.Errorf("migrations: %w", err)
		}
		// Each file takes an advisory lock, and then checks whether it has been applied. Above READ
		// COMMITTED that check would not see what the lock's last holder committed.
		err = pgx.BeginTxFunc(ctx, pool, pgx.TxOptions{IsoLevel: pgx.ReadCommitted}, func(tx pgx.Tx) error {
			_, err := tx.Exec(ctx, string(sql))
			return err
		})
		if err != nil {
			return fmt.Errorf("migrations: apply %s: %w", name, err)
		}
	}
	return nil
}

// Check reports whether this code can run on the database. A newer schema passes if it only
// added things, so old and new processes can overlap during a deploy.
func Check(ctx context.Context, pool *pgxpool.Pool) error {
	names, applied, err := inspect(ctx, pool)
	if err == nil && applied < len(names) {
		return fmt.Errorf("migrations: %w: it has %d of %d migrations; call migrations.Up or run `payonce migrate`",
			ErrNotMigrated, applied, len(names))
	}
	return err
}

const versionSQL = `SELECT coalesce(max(version), 0), coalesce(max(oldest_code), 0) FROM payonce.migrations`

// inspect returns this code's migrations, and how many the database has.
func inspect(ctx context.Context, pool *pgxpool.Pool) (names []string, applied int, err error) {
	if pool == nil {
		return nil, 0, errors.New("migrations: the pool is nil; pass one from pgxpool.New")
	}
	names, err = fs.Glob(files, "*.sql")
	if err != nil {
		return nil, 0, fmt.Errorf("migrations: %w", err)
	}
	var oldestCode int
	err = pool.QueryRow(ctx, versionSQL).Scan(&applied, &oldestCode)
	const undefinedTable = "42P01"
	if err != nil && db.Code(err) != undefinedTable {
		return nil, 0, fmt.Errorf("migrations: read the schema's version: %w", err)
	}
	if oldestCode > len(names) {
		return nil, 0, fmt.Errorf("migrations: %w: it needs code that knows migration %d, and this code ends at %d; upgrade payonce",
			ErrTooNew, oldestCode, len(names))
	}
	return names, applied, nil
}
