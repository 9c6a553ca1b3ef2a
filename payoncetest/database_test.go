package payoncetest_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/require"

	"github.com/payonce/payonce/internal/db"
	"github.com/payonce/payonce/migrations"
	"github.com/payonce/payonce/outbox"
	"github.com/payonce/payonce/payoncetest"
)

// ordinaryT is a test whose failures are collected.
type ordinaryT struct {
	testing.TB
	failures []string
	cleanups []func()
}

func (o *ordinaryT) Cleanup(f func()) { o.cleanups = append(o.cleanups, f) }

func (o *ordinaryT) Errorf(format string, args ...any) {
	o.failures = append(o.failures, fmt.Sprintf(format, args...))
}

func (o *ordinaryT) Fatalf(format string, args ...any) {
	o.Errorf(format, args...)
	runtime.Goexit()
}

// ordinaryFailures runs a test and its clean-up, and returns its failures.
func ordinaryFailures(t *testing.T, test func(testing.TB)) []string {
	t.Helper()
	inner, ended := &ordinaryT{TB: t}, make(chan struct{})
	go func() {
		defer close(ended)
		defer func() {
			for _, cleanup := range slices.Backward(inner.cleanups) {
				cleanup()
			}
		}()
		test(inner)
	}()
	select {
	case <-ended:
	case <-time.After(2 * time.Minute):
		t.Fatal("the test or its clean-up hangs")
	}
	return inner.failures
}

func ordinarySQL(sql string) func(context.Context, *pgxpool.Pool) error {
	return func(ctx context.Context, pool *pgxpool.Pool) error {
		_, err := pool.Exec(ctx, sql)
		return err
	}
}

func ordinaryRequireGone(t *testing.T, pool *pgxpool.Pool) {
	t.Helper()
	require.ErrorContains(t, pool.Ping(t.Context()), "closed pool")
	_, err := pgx.ConnectConfig(t.Context(), pool.Config().ConnConfig)
	const noSuchDatabase = "3D000"
	require.Equal(t, noSuchDatabase, db.Code(err), err)
}

func TestDatabaseIsMigratedThenSetUpInOrderAndPrivate(t *testing.T) {
	t.Parallel()
	pool := payoncetest.Database(t, migrations.Check, outbox.Migrate,
		ordinarySQL("CREATE TABLE wallets (balance int)"), ordinarySQL("INSERT INTO wallets VALUES (7)"))
	var balance int
	require.NoError(t, pool.QueryRow(t.Context(), "SELECT balance FROM wallets").Scan(&balance))
	require.Equal(t, 7, balance)

	other := payoncetest.Database(t)
	require.NoError(t, migrations.Check(t.Context(), other))
	require.ErrorContains(t, ordinarySQL("SELECT FROM wallets")(t.Context(), other), "does not exist")
}

func TestDatabaseAppliesASetupsSettingsToEverySession(t *testing.T) {
	t.Parallel()
	pool := payoncetest.Database(t, ordinarySQL(
		`DO $$ BEGIN EXECUTE format('ALTER DATABASE %I SET work_mem = 777', current_database()); END $$`))
	var setting string
	require.NoError(t, pool.QueryRow(t.Context(), "SHOW work_mem").Scan(&setting))
	require.Equal(t, "777kB", setting)
}

func TestDatabaseGoesWithItsTest(t *testing.T) {
	t.Parallel()
	var pool *pgxpool.Pool
	t.Run("owner", func(t *testing.T) { pool = payoncetest.Database(t) })
	ordinaryRequireGone(t, pool)
}

func TestDatabaseFailsTheTestForABadSetupAndStillGoes(t *testing.T) {
	t.Parallel()
	var seen *pgxpool.Pool
	failures := ordinaryFailures(t, func(t testing.TB) {
		payoncetest.Database(t, migrations.Check, func(_ context.Context, pool *pgxpool.Pool) error {
			seen = pool
			return errors.New("no such type")
		})
		t.Errorf("the test went on")
	})
	require.Equal(t, []string{"payoncetest: setup 2 of 2: no such type"}, failures)
	ordinaryRequireGone(t, seen)

	failures = ordinaryFailures(t, func(t testing.TB) { payoncetest.Database(t, nil) })
	require.Equal(t, []string{"payoncetest: setup 1 of 1 is nil"}, failures)
}

func TestDatabaseReportsALeakedConnectionAndStillGoes(t *testing.T) {
	t.Parallel()
	var (
		pool *pgxpool.Pool
		tx   pgx.Tx
		err  error
	)
	failures := ordinaryFailures(t, func(t testing.TB) {
		pool = payoncetest.Database(t)
		tx, err = pool.Begin(t.Context())
	})
	require.NoError(t, err)
	require.Error(t, tx.Rollback(t.Context()), "the session has been ended")
	require.Len(t, failures, 1)
	require.Contains(t, failures[0], "1 of the pool's connections were still in use")
	ordinaryRequireGone(t, pool)
}

func TestDatabaseFailsTheTestWithoutAServer(t *testing.T) {
	t.Setenv("DATABASE_URL", "host="+t.TempDir()+" password=hunter2")
	failures := ordinaryFailures(t, func(t testing.TB) { payoncetest.Database(t) })
	require.Len(t, failures, 1)
	require.Contains(t, failures[0], "DATABASE_URL: create a database: cannot connect")
	require.NotContains(t, failures[0], "hunter2")
}
