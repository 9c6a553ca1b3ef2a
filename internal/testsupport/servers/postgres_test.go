package servers

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/payonce/payonce/internal/throwaway"
)

func queryText(t *testing.T, url, query string) string {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), url)
	require.NoError(t, err)
	defer conn.Close(t.Context())
	var value string
	require.NoError(t, conn.QueryRow(t.Context(), query).Scan(&value))
	return value
}

func TestPostgresKeepsItsCommitsAndSettingsAcrossACrash(t *testing.T) {
	t.Parallel()
	server, err := StartPostgres(t.Context(), PostgresConfig{Durable: true, Settings: map[string]string{"max_connections": "42"}})
	require.NoError(t, err)
	defer server.Stop()
	url := server.URL()
	require.NoError(t, throwaway.Exec(t.Context(), url, "CREATE TABLE kept AS SELECT 'yes' AS value"))

	server.Crash()
	require.NoError(t, server.Restart(t.Context()))

	log, err := os.ReadFile(filepath.Join(server.process.dir.Path, "log"))
	require.NoError(t, err)
	require.Contains(t, string(log), "automatic recovery in progress")
	require.Equal(t, "yes", queryText(t, url, "SELECT value FROM kept"))
	require.Equal(t, "on", queryText(t, url, "SHOW fsync"))
	require.Equal(t, "42", queryText(t, url, "SHOW max_connections"))

	server.Stop()
	require.NoDirExists(t, server.process.dir.Path)
	require.ErrorContains(t, server.Restart(t.Context()), "stopped for good")
}

func TestOpenDatabaseLeavesWhatItFindsAtDatabaseURL(t *testing.T) {
	t.Setenv("DATABASE_URL", "")
	theirs, err := OpenDatabase(t.Context(), PostgresConfig{})
	require.NoError(t, err)
	defer theirs.Close()
	require.NoError(t, throwaway.Exec(t.Context(), theirs.URL(), "CREATE TABLE kept AS SELECT 'yes' AS value"))

	server := theirs.private
	for _, serverURL := range []string{
		theirs.URL(),
		server.URL() + "&dbname=" + theirs.Name(),
		"host=127.0.0.1 user=postgres port=" + server.process.port + " dbname=" + theirs.Name(),
	} {
		t.Setenv("DATABASE_URL", serverURL)
		ours, err := OpenDatabase(t.Context(), PostgresConfig{})
		require.NoError(t, err)
		require.Equal(t, ours.Name(), queryText(t, ours.URL(), "SELECT current_database()"))
		require.NoError(t, ours.Close())
	}
	require.Equal(t, "yes", queryText(t, theirs.URL(), "SELECT value FROM kept"))
	require.Equal(t, theirs.Name(), queryText(t, theirs.URL(), "SELECT string_agg(datname, ',') FROM pg_database WHERE datname LIKE 'payonce%'"))
}

func TestABadURLIsReportedWithoutItsPassword(t *testing.T) {
	t.Setenv("DATABASE_URL", "postgres://user:secret%zz@/db")
	t.Setenv("REDIS_URL", "redis://user:secret%zz@/0")
	_, err := OpenDatabase(t.Context(), PostgresConfig{})
	require.ErrorContains(t, err, "DATABASE_URL")
	require.NotContains(t, err.Error(), "secret")
	_, _, err = OpenRedis(t.Context())
	require.ErrorContains(t, err, "REDIS_URL")
	require.NotContains(t, err.Error(), "secret")
}
