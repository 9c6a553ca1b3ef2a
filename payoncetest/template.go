package payoncetest

import (
	"context"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/payonce/payonce/internal/testdb"
	"github.com/payonce/payonce/migrations"
)

func newTemplate(t *testing.T, setup func(context.Context, *pgxpool.Pool) error) *testdb.Database {
	d, err := testdb.Create(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { d.Drop(context.Background()) })
	pool, _ := pgxpool.NewWithConfig(t.Context(), d.Config())
	defer pool.Close()
	if err := migrations.Up(t.Context(), pool); err != nil {
		t.Fatal(err)
	}
	if err := setup(t.Context(), pool); err != nil {
		t.Fatal(err)
	}
	return d
}
