package servers

import (
	"context"

	"github.com/payonce/payonce/internal/throwaway"
)

// Database is an empty database with a random name, made for one user.
type Database struct {
	*throwaway.Database
	// private is the server that was started for this database alone, if any.
	private *Postgres
}

// CreateDatabase makes a database on the server that serverURL connects to,
// and touches no other. The role needs CREATEDB.
func CreateDatabase(ctx context.Context, serverURL string) (*Database, error) {
	database, err := throwaway.CreateDatabase(ctx, serverURL)
	if err != nil {
		return nil, err
	}
	return &Database{Database: database}, nil
}

// Close drops the database, ending any session in it. If OpenDatabase started
// a server for it, Close stops that.
func (d *Database) Close() error {
	if d.private != nil {
		d.private.Stop()
		return nil
	}
	return d.Drop(context.Background())
}
