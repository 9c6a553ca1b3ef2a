package chaos

import (
	"context"

	"github.com/payonce/payonce/e2e/chaos/cluster"
	"github.com/payonce/payonce/e2e/chaos/faults"
)

// Workload is an API, with the load that drives it and the check of the outcome.
type Workload struct {
	Name string
	// NoRedis leaves out the faults of Redis, which would hit nothing.
	NoRedis bool
	// Recoveries are counts that the API processes keep. While one is zero, a few more processes
	// are killed and frozen.
	Recoveries []string
	// Serve runs in each API process.
	Serve cluster.App
	// Start runs in the harness. It makes its tables and its outside world, and then calls
	// c.Launch with Name.
	Start func(ctx context.Context, c *cluster.Cluster, seed uint64) (Job, error)
}

// Job is one run of a workload. Do and Settle are called concurrently.
type Job interface {
	// Faults are the workload's own kinds, which join those of the infrastructure.
	Faults() []faults.Kind
	// Do carries out the ith operation under faults, beginning at the given node.
	Do(ctx context.Context, i, node int)
	// Settle follows up the ith operation once all faults are mended.
	Settle(ctx context.Context, i, node int)
	// Check judges the run, after the last Settle. With an error it returns the violations found so far.
	Check(ctx context.Context) (Findings, error)
	Close()
}

// Rester is a [Job] whose processes must finish its work by themselves.
type Rester interface {
	// Rest waits for that, and notes the outcome. It is called once all faults are mended, and before
	// the first Settle, which would do the work for them.
	Rest(ctx context.Context) error
}

// Findings are a job's account of its run.
type Findings struct {
	Violations []string
	// Counts say what happened. The API processes' own counts are added to them.
	Counts map[string]int
	// Required names the counts that must not be zero, or the faults did not bite.
	Required []string
}

// Main returns at once in the harness. In an API process it serves, and never returns.
func Main(workloads ...Workload) {
	apps := map[string]cluster.App{}
	for _, w := range workloads {
		apps[w.Name] = w.Serve
	}
	cluster.Main(apps)
}
