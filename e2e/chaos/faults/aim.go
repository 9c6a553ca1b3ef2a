package faults

import (
	"context"
	"time"

	"github.com/payonce/payonce/e2e/chaos/cluster"
	"github.com/payonce/payonce/internal/tasks"
)

// awaitWork waits until some of the nodes are at work, and returns their requests in flight, or 0 if
// time runs out. A node is at work if it has answered a request with a success since the wait began.
// One that is starting, is frozen or has no database runs no handlers, so hitting it counts for nothing.
func awaitWork(ctx context.Context, limit time.Duration, nodes ...*cluster.Node) (requests int) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	before := make([]int64, len(nodes))
	for i, node := range nodes {
		before[i] = node.Succeeded.Load()
	}
	for requests == 0 && tasks.Sleep(ctx, 2*time.Millisecond) {
		for i, node := range nodes {
			if node.Succeeded.Load() > before[i] {
				requests += int(node.InFlight.Load())
			}
		}
	}
	return requests
}
