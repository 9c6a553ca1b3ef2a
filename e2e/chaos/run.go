package chaos

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/payonce/payonce/e2e/chaos/cluster"
	"github.com/payonce/payonce/e2e/chaos/faults"
)

const (
	// maxEncores bounds the extra faults of a kind that has hit nothing yet.
	maxEncores = 5
	// maxTopUps bounds the rounds of faults that make up for those that hit nothing.
	maxTopUps = 20
)

// Config describes one run.
type Config struct {
	cluster.Config
	Seed uint64
	// Operations and Faults are minimums: the load goes on until the last fault is mended. A fault
	// that hits nothing is made up for by another.
	Operations, Faults int
	// Clients is the number of operations under way at once.
	Clients int
	// Kinds limits the faults to those named. Default: all.
	Kinds []string
	// OnRest, if set, is called when a [Rester] begins to wait, which leaves the machine idle.
	OnRest func()
}

// Run runs the workload on a cluster of its own. An error means that the run could not be
// carried out; [Report.Err] says whether it passed.
func Run(ctx context.Context, w Workload, cfg Config) (Report, error) {
	if cfg.Operations < 1 || cfg.Faults < 1 || cfg.Clients < cluster.Size || cfg.Lease < 100*time.Millisecond {
		return Report{}, fmt.Errorf("a run needs at least 1 operation, 1 fault, %d clients and a lease of 100ms", cluster.Size)
	}
	began := time.Now()
	c, err := cluster.Start(ctx, cfg.Config)
	if err != nil {
		return Report{}, err
	}
	defer c.Close()
	job, err := w.Start(ctx, c, cfg.Seed)
	if err != nil {
		return Report{}, fmt.Errorf("start %s: %w", w.Name, err)
	}
	defer job.Close()

	report := Report{Phases: map[string]time.Duration{"start": time.Since(began)}}
	err = carryOut(ctx, c, w, job, cfg, &report)
	if crashes := c.Err(); crashes != nil {
		report.Violations = append(report.Violations, crashes.Error())
	}
	if err != nil {
		// A run that has failed must not pass for one that was merely cut short, and may be made again.
		if len(report.Violations) == 0 {
			return Report{}, err
		}
		report.Violations = append(report.Violations, "the run then broke off: "+err.Error())
	}
	report.Took = time.Since(began)
	report.Add(Report{Findings: Findings{Counts: c.Counts()}})
	return report, nil
}

// carryOut takes a job through its phases, and fills in the report as it goes.
func carryOut(ctx context.Context, c *cluster.Cluster, w Workload, job Job, cfg Config, report *Report) error {
	phases := []struct {
		name string
		run  func() error
	}{
		{"load", func() (err error) {
			if report.Operations, report.Faults, err = load(ctx, c, w, job, cfg); err != nil {
				return err
			}
			return c.AwaitReady(ctx)
		}},
		{"rest", func() error { return rest(ctx, job, cfg) }},
		{"ask again", func() error {
			askAgain(ctx, job, cfg.Clients, report.Operations)
			return nil // even if ctx has ended, Check hands over the violations that were found at rest
		}},
		{"check", func() (err error) {
			report.Findings, err = job.Check(ctx)
			return err
		}},
	}
	for _, phase := range phases {
		began := time.Now()
		if err := phase.run(); err != nil {
			return fmt.Errorf("in the phase %q: %w", phase.name, err)
		}
		report.Phases[phase.name] = time.Since(began)
	}
	return nil
}

func rest(ctx context.Context, job Job, cfg Config) error {
	rester, ok := job.(Rester)
	if !ok {
		return nil
	}
	if cfg.OnRest != nil {
		cfg.OnRest()
	}
	return rester.Rest(ctx)
}

func askAgain(ctx context.Context, job Job, clients, operations int) {
	var next atomic.Int64
	asClients(ctx, clients, func(node int) bool {
		i := int(next.Add(1)) - 1
		if i < operations {
			job.Settle(ctx, i, node)
		}
		return i < operations
	})
}

// load runs operations and faults side by side, until there have been enough of both.
func load(ctx context.Context, c *cluster.Cluster, w Workload, job Job, cfg Config) (int, map[string]faults.Tally, error) {
	kinds := slices.DeleteFunc(append(faults.Infrastructure(c), job.Faults()...), func(k faults.Kind) bool {
		return w.NoRedis && strings.HasPrefix(k.Target, "redis")
	})
	kinds, err := choose(kinds, cfg.Kinds)
	if err != nil {
		return 0, nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var started atomic.Int64
	var mended atomic.Bool
	var clients sync.WaitGroup
	clients.Go(func() {
		asClients(ctx, cfg.Clients, func(node int) bool {
			job.Do(ctx, int(started.Add(1))-1, node)
			return !mended.Load() || int(started.Load()) < cfg.Operations
		})
	})
	injector := faults.Injector{Progress: func() int { return int(started.Load()) }}
	err = injector.Run(ctx, faults.Plan(cfg.Seed, kinds, cfg.Faults, cfg.Operations))
	for encore := uint64(1); encore <= maxEncores && err == nil; encore++ {
		unseen := slices.ContainsFunc(w.Recoveries, func(name string) bool { return c.Counts()[name] == 0 })
		idle := slices.DeleteFunc(slices.Clone(kinds), func(k faults.Kind) bool {
			return injector.Tallies()[k.Name].Bit > 0 && (!unseen || k.Target != "process")
		})
		err = injector.Run(ctx, faults.Plan(cfg.Seed+encore, idle, len(idle), 0))
	}
	for topUp := uint64(1); topUp <= maxTopUps && err == nil; topUp++ {
		missed := max(cfg.Faults-faults.Total(injector.Tallies()).Bit, 0)
		err = injector.Run(ctx, faults.Plan(cfg.Seed+topUp<<32, kinds, missed, 0))
	}
	if mended.Store(true); err != nil {
		cancel()
	}
	clients.Wait()
	return int(started.Load()), injector.Tallies(), err
}

// asClients calls work from each client until it returns false. A client keeps to one node, so
// a node that hangs does not collect them all.
func asClients(ctx context.Context, clients int, work func(node int) bool) {
	var all sync.WaitGroup
	for client := range clients {
		all.Go(func() {
			for ctx.Err() == nil && work(client%cluster.Size) {
			}
		})
	}
	all.Wait()
}

func choose(kinds []faults.Kind, names []string) ([]faults.Kind, error) {
	if len(names) == 0 {
		return kinds, nil
	}
	var known []string
	for _, kind := range kinds {
		known = append(known, kind.Name)
	}
	var chosen []faults.Kind
	for _, name := range names {
		i := slices.Index(known, name)
		if i < 0 {
			return nil, fmt.Errorf("no fault is named %q; choose from %v", name, known)
		}
		chosen = append(chosen, kinds[i])
	}
	return chosen, nil
}
