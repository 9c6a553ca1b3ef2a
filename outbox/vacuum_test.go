package outbox_test

import (
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/require"

	"github.com/payonce/payonce/internal/private"
	"github.com/payonce/payonce/internal/testsupport/testenv"
	"github.com/payonce/payonce/outbox"
)

// It has its own server, since any test's open transaction would count.
func TestVacuumLagSeesAnotherRolesSnapshotWithoutPrivileges(t *testing.T) {
	t.Parallel()
	const writes = 200
	admin := testenv.Pool(t, ownPostgres(t).URL())
	require.NoError(t, outbox.Migrate(t.Context(), admin))
	exec(t, admin, `CREATE ROLE app LOGIN; GRANT USAGE ON SCHEMA payonce TO app; GRANT SELECT ON ALL TABLES IN SCHEMA payonce TO app`)
	cfg := admin.Config()
	cfg.ConnConfig.User = "app"
	pool, err := pgxpool.NewWithConfig(t.Context(), cfg)
	require.NoError(t, err)
	t.Cleanup(pool.Close)
	box := open(t, pool, outbox.Config{})
	lag := func() int64 {
		n, err := private.Of(box).VacuumLag(t.Context())
		require.NoError(t, err)
		return n
	}

	for _, holder := range []string{`SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; SELECT 1`, `SELECT pg_current_xact_id()`} {
		require.NoError(t, pgx.BeginFunc(t.Context(), admin, func(tx pgx.Tx) error {
			_, err := tx.Exec(t.Context(), holder)
			for range writes {
				exec(t, admin, `SELECT pg_current_xact_id()`)
			}
			require.GreaterOrEqual(t, lag(), int64(writes), holder)
			return err
		}))
		require.Less(t, lag(), int64(writes), holder)
	}
}
