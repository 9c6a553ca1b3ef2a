package lock

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/payonce/payonce/internal/db"
)

const advisoryLockSQL = `SELECT pg_advisory_xact_lock($1)`

// Tx takes a Postgres advisory lock that lasts until tx ends, waiting as long as ctx allows.
// It cannot be lost while tx can still commit.
//
// Use it at READ COMMITTED. At stricter levels the transaction's snapshot is older than the
// lock, and does not show what the last holder wrote.
func Tx(ctx context.Context, tx pgx.Tx, name string) error {
	if _, err := tx.Exec(ctx, advisoryLockSQL, db.AdvisoryID(name)); err != nil {
		return fmt.Errorf("lock: take the advisory lock: %w", err)
	}
	return nil
}
