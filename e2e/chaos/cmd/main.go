// Command cmd runs workloads under faults, over several seeds, and fails unless every run passes.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/payonce/payonce/e2e/chaos"
	"github.com/payonce/payonce/e2e/chaos/payments"
	"github.com/payonce/payonce/e2e/chaos/payouts"
	"github.com/payonce/payonce/e2e/chaos/webhooks"
)

// plan is a workload and the size of its runs.
type plan struct {
	chaos.Workload
	seeds, operations, faults, clients int
	// control means that it must fail, and so runs only when named.
	control bool
}

func main() {
	plans := []plan{
		{Workload: payouts.Workload(), seeds: 4, operations: 25_000, faults: 80, clients: 192},
		{Workload: webhooks.Workload(), seeds: 1, operations: 20_000, faults: 60, clients: 96},
		{Workload: payments.Workload(), seeds: 1, operations: 2_000, faults: 48, clients: 48},
		{Workload: payouts.Unguarded(), seeds: 1, operations: 1_000, faults: 16, clients: 192, control: true},
		{Workload: payouts.Unresumed(), seeds: 1, operations: 1_000, faults: 16, clients: 48, control: true},
	}
	var workloads []chaos.Workload
	for _, p := range plans {
		workloads = append(workloads, p.Workload)
	}
	chaos.Main(workloads...)
	if err := run(plans); err != nil {
		fmt.Fprintln(os.Stderr, "FAIL:", err)
		os.Exit(1)
	}
	fmt.Println("PASS")
}

func run(plans []plan) error {
	var names []string
	for _, p := range plans {
		names = append(names, p.Name)
	}
	const own = " (default: the workload's own)"
	var cfg chaos.Config
	name := flag.String("workload", "", "one of "+strings.Join(names, ", ")+" (default: all but the last two, which must fail)")
	seeds := flag.Int("seeds", 0, "how many runs, each with the next seed and new servers"+own)
	timeout := flag.Duration("timeout", 20*time.Minute, "the longest that one run may take")
	parallel := flag.Int("parallel", 1, "how many runs may be under load at once")
	reports := flag.String("reports", "", "keep each run's report in this `directory`, and skip the seeds that have one; needs -workload")
	sum := flag.Bool("sum", false, "run nothing, and add up the directory of -reports")
	flag.Uint64Var(&cfg.Seed, "seed", 1, "the first seed")
	flag.IntVar(&cfg.Operations, "operations", 0, "the least number of operations in each run"+own)
	flag.IntVar(&cfg.Faults, "faults", 0, "the least number of faults that hit something in each run"+own)
	flag.IntVar(&cfg.Clients, "clients", 0, "operations under way at once"+own)
	flag.DurationVar(&cfg.Lease, "lease", 500*time.Millisecond, "the lease; faults and time-outs scale with it")
	flag.BoolVar(&cfg.Verbose, "v", false, "show the API processes' logs")
	flag.BoolVar(&cfg.Hurry, "hurry", false, "age the records of dead processes, instead of waiting five minutes to reconcile them")
	flag.Func("kinds", "only these faults, separated by commas; needs -workload", func(list string) error {
		cfg.Kinds = strings.Split(list, ",")
		return nil
	})
	flag.Parse()
	plans = slices.DeleteFunc(plans, func(p plan) bool { return p.Name != *name && (*name != "" || p.control) })
	switch {
	case len(plans) == 0:
		return fmt.Errorf("no workload is named %q; choose from %v", *name, names)
	case *seeds < 0:
		return errors.New("-seeds must not be negative")
	case cfg.Kinds != nil && *name == "":
		return errors.New("-kinds needs -workload, since each workload has its own kinds")
	case *parallel < 1:
		return errors.New("-parallel must be at least 1")
	case *reports != "" && *name == "":
		return errors.New("-reports needs -workload, since a directory holds runs of one size")
	case *sum && *reports == "":
		return errors.New("-sum needs -reports")
	case flag.NArg() > 0:
		return fmt.Errorf("unexpected argument %q; see -help", flag.Arg(0))
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	var failures []error
	for _, p := range plans {
		sized := cfg
		sized.Operations, sized.Faults, sized.Clients = cmp.Or(cfg.Operations, p.operations), cmp.Or(cfg.Faults, p.faults), cmp.Or(cfg.Clients, p.clients)
		r := runner{workload: p.Workload, cfg: sized, parallel: *parallel, timeout: *timeout}
		list := make([]uint64, cmp.Or(*seeds, p.seeds))
		for i := range list {
			list[i] = cfg.Seed + uint64(i)
		}
		switch {
		case *sum:
			return r.printSum(*reports, list)
		case *reports != "":
			return r.runAndKeep(ctx, *reports, list)
		}
		failures = append(failures, r.runAndPrint(ctx, list))
		if ctx.Err() != nil {
			break
		}
	}
	return errors.Join(failures...)
}
