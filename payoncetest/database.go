package payoncetest

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/payonce/payonce/internal/testdb"
	"github.com/payonce/payonce/migrations"
)

const (
	// databaseSetupTimeout leaves room for an application's migrations on a busy machine.
	databaseSetupTimeout = 5 * time.Minute
	// poolCloseTimeout is how long a connection may stay in use after its test has ended.
	poolCloseTimeout = 5 * time.Second
)

// Database returns a pool on a new database that is the test's alone. It has payonce's tables, and then
// whatever each setup adds, such as outbox.Migrate or the application's own migrations. When the test
// ends, the pool is closed and the database dropped. A connection that is never released fails the test.
//
// The database is on the server at DATABASE_URL, whose role needs CREATEDB. No other database there is
// changed. Without DATABASE_URL, the test binary starts one throwaway server from the installed Postgres
// programs, except on Windows. With neither, the test fails; it is never skipped.
//
// For another driver or a child process, pool.Config().ConnString() names the database.
func Database(t testing.TB, setups ...func(context.Context, *pgxpool.Pool) error) *pgxpool.Pool {
	t.Helper()
	_, pool, err := openDatabase(t, setups...)
	if err != nil {
		t.Fatalf("payoncetest: %v", err)
	}
	return pool
}

func openDatabase(t testing.TB, setups ...func(context.Context, *pgxpool.Pool) error) (*testdb.Database, *pgxpool.Pool, error) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), databaseSetupTimeout)
	defer cancel()
	database, err := testdb.Create(ctx)
	if err != nil {
		return nil, nil, err
	}
	t.Cleanup(func() {
		t.Helper()
		if err := database.Drop(context.Background()); err != nil {
			t.Errorf("payoncetest: %v", err)
		}
	})
	pool, err := pgxpool.NewWithConfig(t.Context(), database.Config())
	if err != nil {
		return nil, nil, err
	}
	t.Cleanup(func() {
		t.Helper()
		if leaked := closeLeakyPool(pool); leaked > 0 {
			t.Errorf("payoncetest: %d of the pool's connections were still in use %v after the test; "+
				"look for rows that are not closed, a transaction that is not ended, or a worker that is not stopped", leaked, poolCloseTimeout)
		}
	})

	if err := migrations.Up(ctx, pool); err != nil {
		return nil, nil, err
	}
	for i, setup := range setups {
		if setup == nil {
			return nil, nil, fmt.Errorf("setup %d of %d is nil", i+1, len(setups))
		}
		if err := setup(ctx, pool); err != nil {
			return nil, nil, fmt.Errorf("setup %d of %d: %w", i+1, len(setups), err)
		}
	}
	if len(setups) > 0 {
		// Only new sessions see what a setup has set with ALTER DATABASE.
		pool.Reset()
	}
	return database, pool, nil
}

// newTemplate returns a database that has been set up, and has no session left, so that it can be cloned.
func newTemplate(t testing.TB, setup func(context.Context, *pgxpool.Pool) error) (*testdb.Database, error) {
	t.Helper()
	database, pool, err := openDatabase(t)
	if err != nil {
		return nil, err
	}
	if setup != nil {
		ctx, cancel := context.WithTimeout(t.Context(), databaseSetupTimeout)
		defer cancel()
		if err := setup(ctx, pool); err != nil {
			return nil, fmt.Errorf("the Setup failed: %w", err)
		}
	}
	if closeLeakyPool(pool) > 0 {
		return nil, errors.New("the Setup has kept a connection of its pool")
	}
	return database, nil
}

// closeLeakyPool is pool.Close, which alone would wait for ever for a connection that nobody releases.
// It returns how many there are. Its goroutine then stays until they are released, as nothing can stop it.
func closeLeakyPool(pool *pgxpool.Pool) (leaked int32) {
	closed := make(chan struct{})
	go func() {
		defer close(closed)
		pool.Close()
	}()
	select {
	case <-closed:
		return 0
	case <-time.After(poolCloseTimeout):
		return pool.Stat().AcquiredConns()
	}
}
