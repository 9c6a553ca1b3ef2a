//go:build unix

package testdb_test

import (
	"context"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payonce/payonce/internal/testdb"
	"github.com/payonce/payonce/internal/testsupport/servers"
	"github.com/payonce/payonce/internal/throwaway"
)

func create(t *testing.T) *testdb.Database {
	t.Helper()
	database, err := testdb.Create(t.Context())
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, database.Drop(context.Background())) })
	return database
}

func urlOf(database *testdb.Database) string { return database.Config().ConnString() }

func nameOf(database *testdb.Database) string { return database.Config().ConnConfig.Database }

func connect(t *testing.T, url string) *pgx.Conn {
	t.Helper()
	config, err := pgxpool.ParseConfig(url)
	require.NoError(t, err)
	conn, err := pgx.ConnectConfig(t.Context(), config.ConnConfig)
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close(context.Background()) })
	return conn
}

func exec(t *testing.T, url, sql string) {
	t.Helper()
	require.NoError(t, throwaway.Exec(t.Context(), url, sql))
}

func query(t *testing.T, url, sql string) (value string) {
	t.Helper()
	conn := connect(t, url)
	defer conn.Close(t.Context())
	require.NoError(t, conn.QueryRow(t.Context(), "SELECT ("+sql+")::text").Scan(&value))
	return value
}

// checkCloning is run on each kind of server and role.
func checkCloning(t *testing.T) {
	template := create(t)
	exec(t, urlOf(template), strings.ReplaceAll(`
		CREATE TABLE wallets AS SELECT 7 AS balance;
		ALTER DATABASE $db SET search_path = "$user", "Odd, name", public;
		ALTER DATABASE $db SET default_transaction_isolation = 'repeatable read';
		ALTER DATABASE $db SET application_name = 'it''s a=b';
		ALTER DATABASE $db SET DateStyle = ISO, DMY;
		ALTER ROLE CURRENT_USER IN DATABASE $db SET work_mem = '777kB'`, "$db", nameOf(template)))

	clones, errs := make([]*testdb.Database, 6), make([]error, 6)
	var cloning sync.WaitGroup
	for i := range clones {
		cloning.Go(func() { clones[i], errs[i] = template.Clone(t.Context()) })
	}
	cloning.Wait()
	for i, clone := range clones {
		require.NoError(t, errs[i])
		url := urlOf(clone)
		require.Equal(t, nameOf(clone), query(t, url, "current_database()"))
		require.Equal(t, "7", query(t, url, "SELECT sum(balance) FROM wallets"))
		require.Equal(t, `"$user", "Odd, name", public|repeatable read|it's a=b|ISO, DMY|777kB`, query(t, url, `
			SELECT string_agg(current_setting(name), '|')
			FROM unnest('{search_path,transaction_isolation,application_name,DateStyle,work_mem}'::text[]) AS name`))

		session := connect(t, url)
		_, err := session.Exec(t.Context(), "INSERT INTO wallets VALUES (1); COMMIT; BEGIN; LOCK wallets")
		require.NoError(t, err)
		require.NoError(t, clone.Drop(t.Context()))
		require.Error(t, session.Ping(t.Context()))
		require.ErrorContains(t, throwaway.Exec(t.Context(), url, "SELECT"), "does not exist")
		require.NoError(t, clone.Drop(t.Context()))
	}
}

func TestClonesHaveTheRowsAndSettingsOfTheirTemplate(t *testing.T) {
	t.Parallel()
	checkCloning(t)
}

func TestACloneOutlivesItsTemplate(t *testing.T) {
	t.Parallel()
	template := create(t)
	clone, err := template.Clone(t.Context())
	require.NoError(t, err)
	require.NoError(t, template.Drop(t.Context()))
	require.Equal(t, nameOf(clone), query(t, urlOf(clone), "current_database()"))
	require.NoError(t, clone.Drop(t.Context()))
}

func TestCloningATemplateInUseSaysWhatToDo(t *testing.T) {
	t.Parallel()
	template := create(t)
	session := connect(t, urlOf(template))
	_, err := template.Clone(t.Context())
	require.ErrorContains(t, err, "close every connection")
	require.NoError(t, session.Ping(t.Context()))
}

func TestConfigIsAFreshCopy(t *testing.T) {
	t.Parallel()
	database := create(t)
	changed := database.Config()
	changed.ConnConfig.Database, changed.ConnConfig.RuntimeParams["changed"] = "other", "yes"
	require.NotEqual(t, "other", nameOf(database))
	require.NotContains(t, database.Config().ConnConfig.RuntimeParams, "changed")
}

func TestOnTheServerAtDatabaseURL(t *testing.T) {
	server, err := servers.StartPostgres(t.Context(), servers.PostgresConfig{Durable: true})
	require.NoError(t, err)
	defer server.Stop()
	exec(t, server.URL(), "CREATE ROLE maker LOGIN CREATEDB; CREATE ROLE guest LOGIN")
	host, port, _ := strings.Cut(server.Addr(), ":")
	keywords := "host=" + host + " port=" + port + " dbname=postgres "
	makerURL := "postgres://maker:hunter2@" + server.Addr() + "/postgres"

	t.Run("a role with only CREATEDB can clone", func(t *testing.T) {
		t.Setenv("DATABASE_URL", makerURL)
		checkCloning(t)
	})
	t.Run("every form names the new database", func(t *testing.T) {
		for _, url := range []string{
			" \t" + makerURL + "\r\n",
			makerURL + "?dbname=postgres&pool_max_conns=3",
			keywords + "user=maker\n",
			keywords + "user=maker password=",
			keywords + "user=maker password='a b='",
		} {
			t.Setenv("DATABASE_URL", url)
			database, err := testdb.Create(t.Context())
			require.NoError(t, err, url)
			require.Regexp(t, "^payonce_[a-z0-9]+ maker$", query(t, urlOf(database), "current_database() || ' ' || current_user"), url)
			require.NoError(t, database.Drop(t.Context()))
		}
	})
	t.Run("cloning survives the end of its idle sessions", func(t *testing.T) {
		t.Setenv("DATABASE_URL", makerURL)
		clone, err := create(t).Clone(t.Context())
		require.NoError(t, err)
		require.NotEqual(t, "0", query(t, server.URL(), "SELECT count(pg_terminate_backend(pid, 30000)) FROM pg_stat_activity WHERE usename = 'maker'"))
		require.NoError(t, clone.Drop(t.Context()))
	})
	t.Run("a mistake is explained without the password", func(t *testing.T) {
		for url, want := range map[string]string{
			"postgres://guest:hunter2@" + server.Addr() + "/postgres":   `ALTER ROLE "guest" CREATEDB`,
			"postgres://nobody:hunter2@" + server.Addr() + "/postgres":  "cannot connect",
			"password=hunter2 host=" + t.TempDir():                      "cannot connect",
			makerURL + "?sslmode=verify-full&sslrootcert=/no/such/file": "/no/such/file",
			makerURL + "?sslmode=odd":                                   "not a valid connection string",
			"postgres://maker:hunter2%zz@" + server.Addr():              "not a valid connection string",
			"mysql://maker:hunter2@" + server.Addr():                    "not a valid connection string",
			keywords + "password = 'hunter2":                            "not a valid connection string",
			keywords + `user=maker password=hunter2\`:                   "not a valid connection string",
		} {
			t.Setenv("DATABASE_URL", url)
			_, err := testdb.Create(t.Context())
			require.ErrorContains(t, err, "DATABASE_URL", url)
			assert.ErrorContains(t, err, want, url)
			assert.NotContains(t, err.Error(), "hunter2", url)
		}
	})

	require.Equal(t, "postgres template0 template1", query(t, server.URL(), "SELECT string_agg(datname, ' ' ORDER BY datname) FROM pg_database"))
	watcher := connect(t, server.URL())
	require.Eventually(t, func() bool {
		var left bool
		err := watcher.QueryRow(t.Context(), "SELECT EXISTS (SELECT FROM pg_stat_activity WHERE usename = 'maker')").Scan(&left)
		return err == nil && !left
	}, 30*time.Second, 10*time.Millisecond, "a session was left open")
}
