package testdb_test

import (
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/require"

	"github.com/payonce/payonce/internal/testdb"
	"github.com/payonce/payonce/migrations"
)

// BenchmarkCloneAndDrop does what a crash test does for each point: it clones a migrated database, and
// drops the clone while a session is still in it.
func BenchmarkCloneAndDrop(b *testing.B) {
	ctx := b.Context()
	template, err := testdb.Create(ctx)
	require.NoError(b, err)
	defer func() { require.NoError(b, template.Drop(ctx)) }()
	pool, err := pgxpool.NewWithConfig(ctx, template.Config())
	require.NoError(b, err)
	require.NoError(b, migrations.Up(ctx, pool))
	pool.Close()

	var cloning, dropping time.Duration
	for b.Loop() {
		start := time.Now()
		clone, err := template.Clone(ctx)
		require.NoError(b, err)
		cloning += time.Since(start)

		pool, err := pgxpool.NewWithConfig(ctx, clone.Config())
		require.NoError(b, err)
		require.NoError(b, migrations.Check(ctx, pool))

		start = time.Now()
		require.NoError(b, clone.Drop(ctx))
		dropping += time.Since(start)
		pool.Close()
	}
	b.ReportMetric(cloning.Seconds()*1000/float64(b.N), "ms/clone")
	b.ReportMetric(dropping.Seconds()*1000/float64(b.N), "ms/drop")
}
