package throwaway

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAURLThatWouldPutItsPasswordInAnErrorIsRefusedBeforeConnecting(t *testing.T) {
	for _, url := range []string{
		"postgresql+asyncpg://user:hunter2@localhost/db?ssl=off",
		`"postgres://user:hunter2@localhost/db?sslmode=disable"`,
		"postgres://user:12/hunter2@localhost/db",
	} {
		_, err := newDatabase(&admin{url: url})
		assert.ErrorIs(t, err, errMalformed, url)
	}
	// Parsers differ on which @ ends the password. Either answer will do, if the host is never a part of it.
	if config, err := parse("postgres://user:p@hunter2@localhost/db"); err == nil {
		assert.Equal(t, "localhost", config.ConnConfig.Host)
	}
}

func FuzzAnAcceptedStringNamesTheNewDatabase(f *testing.F) {
	for _, seed := range []string{"postgres://u:p@h/db?dbname=x", "dbname=x password=", "database=x", `password=a\`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, connString string) {
		d, err := newDatabase(&admin{url: connString})
		if err != nil {
			return
		}
		config, err := parse(d.URL())
		require.NoError(t, err)
		require.Equal(t, d.Name(), config.ConnConfig.Database)
	})
}
