// Package testdb gives package payoncetest its databases: on the server at DATABASE_URL, or else on a
// throwaway server from the installed programs.
//
// There is one throwaway server for a test binary. It starts on first use, needs no TestMain and no
// goroutine, listens only on a socket in a private directory, and goes when the binary does.
package testdb

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/payonce/payonce/internal/throwaway"
)

// Database is a database with a random name. Its methods are safe to call concurrently.
type Database struct{ database *throwaway.Database }

// Create makes an empty database, and touches no other.
func Create(ctx context.Context) (*Database, error) {
	source, serverURL := "DATABASE_URL", strings.TrimSpace(os.Getenv("DATABASE_URL"))
	if serverURL == "" {
		var err error
		if serverURL, err = throwawayURL(ctx); err != nil {
			return nil, fmt.Errorf("no Postgres to test on: set DATABASE_URL to a server where the role may create databases, "+
				"or install Postgres's programs for a throwaway server: %w", err)
		}
		source = "the throwaway server"
	}
	database, err := throwaway.CreateDatabase(ctx, serverURL)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", source, err)
	}
	return &Database{database}, nil
}

// Clone copies the database, with what ALTER DATABASE … SET has set. Close every connection to it first.
func (d *Database) Clone(ctx context.Context) (*Database, error) {
	clone, err := d.database.Clone(ctx)
	if err != nil {
		return nil, err
	}
	return &Database{clone}, nil
}

// Config returns a configuration that the caller may change. Its ConnString names this database too.
func (d *Database) Config() *pgxpool.Config { return d.database.Config() }

// Drop drops the database, ending any session in it. It may be called again. In a test's clean-up,
// t.Context() has ended already, so pass another.
func (d *Database) Drop(ctx context.Context) error { return d.database.Drop(ctx) }
