package faults

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/payonce/payonce/e2e/chaos/cluster"
	"github.com/payonce/payonce/internal/tasks"
)

func TestOnlyRequestsOnANodeThatIsAtWorkCountAsHit(t *testing.T) {
	t.Parallel()
	var stuck, working cluster.Node
	stuck.InFlight.Store(100)
	stuck.Succeeded.Store(5)
	working.InFlight.Store(7)
	load := tasks.NewGroup()
	defer load.Close()
	load.Go(func(ctx context.Context) {
		for tasks.Sleep(ctx, time.Millisecond) {
			working.Succeeded.Add(1)
		}
	})
	require.Zero(t, awaitWork(t.Context(), 20*time.Millisecond, &stuck))
	require.Equal(t, 7, awaitWork(t.Context(), time.Minute, &stuck, &working))
}
