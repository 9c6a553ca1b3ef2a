package records_test

import (
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/require"

	"github.com/payonce/payonce/internal/testsupport/servers"
	"github.com/payonce/payonce/internal/testsupport/testenv"
	"github.com/payonce/payonce/migrations"
	"github.com/payonce/payonce/records"
)

func TestOpenNamesTheTablesThatAnUpgradeLeftUngranted(t *testing.T) {
	t.Parallel()
	postgres, err := servers.StartPostgres(t.Context(), servers.PostgresConfig{}) // a role belongs to a whole server
	require.NoError(t, err)
	t.Cleanup(postgres.Stop)
	admin := testenv.Pool(t, postgres.URL())
	require.NoError(t, migrations.Up(t.Context(), admin))
	_, err = admin.Exec(t.Context(), `CREATE ROLE app LOGIN; GRANT USAGE ON SCHEMA payonce TO app;
		GRANT ALL ON ALL TABLES IN SCHEMA payonce TO app; REVOKE ALL ON payonce.idempotency_resumes FROM app`)
	require.NoError(t, err)

	pool := testenv.Pool(t, postgres.URL(), func(cfg *pgxpool.Config) { cfg.ConnConfig.User = "app" })
	_, err = records.Open(t.Context(), pool, records.Config{})
	require.ErrorContains(t, err, "cannot read payonce.idempotency_resumes;")
}
