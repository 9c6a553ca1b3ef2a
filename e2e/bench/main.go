// Bench measures payonce beside the alternatives, on private Postgres and Redis servers, and
// prints Markdown. Run it with -h for its flags and scenarios.
//
// This process sends the load. Each API under test, and the proxy that delays Postgres, is a
// child process. A wrong reply or a wrong number of handler runs ends the run with an error. A
// missed target is only reported.
//
// To add a scenario, add a line to [scenarios]. One that needs another kind of server adds a
// line to [contenders], and one that needs other requests implements [script]. [rig.compare]
// then does the rounds, the accounting and the tables.
package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"
)

type scenario struct {
	name, title string
	run         func(*rig, context.Context) error
}

func scenarios() []scenario {
	return []scenario{
		{"new", "New keys", race{atLeast: 3}.run},
		{"replay", "Replays", race{replays: true, atLeast: 2.5}.run},
		{"new-delay", "New keys, 2 ms to Postgres", race{delay: 2 * time.Millisecond, atLeast: 4}.run},
		{"replay-delay", "Replays, 2 ms to Postgres", race{replays: true, delay: 2 * time.Millisecond, atLeast: 5}.run},
		{"single", "One client, new keys", (*rig).single},
		{"resume", "New keys, with and without Resume", (*rig).resuming},
		{"whole", "A whole payout", whole{targets: loadTargets}.run},
		{"whole-delay", "A whole payout, 2 ms to Postgres", whole{delay: 2 * time.Millisecond}.run},
		{"whole-single", "One client, a whole payout", whole{clients: 1, targets: singleTargets}.run},
		{"whole-single-delay", "One client, a whole payout, 2 ms to Postgres", whole{clients: 1, delay: 2 * time.Millisecond}.run},
		{"whole-provider", "2,000 clients, a whole payout, a provider that takes 200 ms", whole{clients: 2000, provider: 200 * time.Millisecond}.run},
		{"due", "Finding due records", (*rig).due},
		{"parallel", "Parallel steps", (*rig).parallel},
		{"large", "A large table, while pruning", (*rig).large},
		{"pruning", "Records that expire as fast as they are made", (*rig).pruning},
		{"vacuumed", "A table vacuumed while empty, then grown", (*rig).vacuumed},
		{"console", "The console's pages, in a large database", (*rig).console},
		{"waiters", "Duplicates waiting on one key", (*rig).waiters},
		{"body", "Fingerprinting a large JSON body", (*rig).body},
		{"overload-waiters", "Overload: waiting duplicates of 1 MiB", waitingDuplicates().run},
		{"overload-replays", "Overload: slow replays of 8 MiB", slowReplays().run},
		{"overload-gzip", "Overload: gzip bodies of 2 KB that expand to 1 MiB", compressedBodies().run},
		{"overload-events", "Overload: webhooks of 25 MB", largeEvents().run},
		{"storage", "Bytes stored per record", (*rig).storage},
		{"webhooks", "Receiving webhooks", (*rig).webhooks},
		{"outbox", "The outbox", (*rig).outbox},
		{"busy-account", "Bystanders of a flood of events for one account", (*rig).busyAccount},
		{"dead-endpoint", "Bystanders of a backlog for one dead endpoint", (*rig).deadEndpoint},
		{"soak", "Sustained full load", (*rig).soak},
	}
}

func main() {
	serveIfChild()
	opts, err := parseOptions(os.Args[1:], os.Stderr)
	if err != nil {
		os.Exit(usageStatus(err))
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err = run(ctx, opts, os.Stdout)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, opts options, out io.Writer) error {
	r, err := newRig(ctx, opts, out)
	if err != nil {
		return err
	}
	defer r.close()
	if err := r.describe(ctx); err != nil {
		return err
	}
	for _, s := range opts.scenarios {
		start := time.Now()
		if err := r.play(ctx, s); err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
		fmt.Fprintf(os.Stderr, "bench: %s took %.0f s\n", s.name, time.Since(start).Seconds())
	}
	r.report.summary()
	if opts.chart == "" {
		return nil
	}
	return writeChart(opts.chart, r.panels)
}
