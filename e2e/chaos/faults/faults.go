// Package faults plans faults from a seed and injects them into a cluster under load.
package faults

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/payonce/payonce/e2e/chaos/cluster"
	"github.com/payonce/payonce/internal/tasks"
)

// maxAtOnce lets faults overlap, and leaves enough working for the next one to hit.
const maxAtOnce = 3

// Kind is one way to fail.
type Kind struct {
	Name string
	// Target is what it breaks, of one node if PerNode. Faults on one target take turns.
	Target  string
	PerNode bool
	// A fault lasts between Shortest and Longest.
	Shortest, Longest time.Duration
	// Inject breaks the target, waits, and mends it. It returns how many requests, connections,
	// messages or locks were hit.
	Inject func(ctx context.Context, f Fault) (hits int, err error)
}

// Fault is one planned failure.
type Fault struct {
	Kind Kind
	// At is the number of operations that start before it.
	At    int
	Node  int
	Lasts time.Duration
	// Roll is a random number for the kind's own use.
	Roll int
}

func (f Fault) wait(ctx context.Context) { tasks.Sleep(ctx, f.Lasts) }

func (f Fault) target() string {
	if f.Kind.PerNode {
		return fmt.Sprint(f.Kind.Target, f.Node)
	}
	return f.Kind.Target
}

// Plan spreads count faults over the operations, in bursts so that they overlap. Kinds are
// dealt like cards, so none comes again before all have come.
func Plan(seed uint64, kinds []Kind, count, operations int) []Fault {
	rng := rand.New(rand.NewPCG(seed, 0))
	var plan []Fault
	for at := 0; len(plan) < count && len(kinds) > 0; {
		for _, k := range rng.Perm(len(kinds)) {
			if len(plan) == 0 || rng.IntN(2) == 0 {
				at = (len(plan) + 1) * operations / (count + 1)
			}
			kind := kinds[k]
			plan = append(plan, Fault{
				Kind: kind, At: at, Node: rng.IntN(cluster.Size), Roll: rng.Int(),
				Lasts: kind.Shortest + time.Duration(rng.Int64N(int64(kind.Longest-kind.Shortest)+1)),
			})
		}
	}
	return plan[:min(count, len(plan))]
}

// Tally is what the faults of one kind did.
type Tally struct {
	// Injected counts faults, Bit those that hit something, and Hits what they hit.
	Injected, Bit, Hits int
	// Took is the time from taking aim to being mended.
	Took time.Duration
}

// Add returns the sum of two tallies.
func (t Tally) Add(u Tally) Tally {
	return Tally{t.Injected + u.Injected, t.Bit + u.Bit, t.Hits + u.Hits, t.Took + u.Took}
}

// Total adds up the tallies of all kinds.
func Total(tallies map[string]Tally) (all Tally) {
	for _, tally := range tallies {
		all = all.Add(tally)
	}
	return all
}

// Injector carries out plans.
type Injector struct {
	// Progress returns the number of operations started.
	Progress func() int

	mu      sync.Mutex
	tallies map[string]Tally
}

// Run injects the faults in order, and returns when all are mended.
func (in *Injector) Run(ctx context.Context, plan []Fault) error {
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(maxAtOnce)
	mended := map[string]chan struct{}{}
	for _, f := range plan {
		for in.Progress() < f.At && tasks.Sleep(groupCtx, 5*time.Millisecond) {
		}
		if previous, ok := mended[f.target()]; ok {
			<-previous
		}
		if groupCtx.Err() != nil {
			break
		}
		done := make(chan struct{})
		mended[f.target()] = done
		group.Go(func() error {
			defer close(done)
			return in.inject(groupCtx, f)
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return context.Cause(ctx)
}

func (in *Injector) inject(ctx context.Context, f Fault) error {
	began := time.Now()
	hits, err := f.Kind.Inject(ctx, f)
	if err != nil {
		return fmt.Errorf("inject %s: %w", f.Kind.Name, err)
	}
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.tallies == nil {
		in.tallies = map[string]Tally{}
	}
	in.tallies[f.Kind.Name] = in.tallies[f.Kind.Name].Add(Tally{Injected: 1, Bit: min(hits, 1), Hits: hits, Took: time.Since(began)})
	return nil
}

// Tallies returns the tally of each kind that was injected.
func (in *Injector) Tallies() map[string]Tally {
	in.mu.Lock()
	defer in.mu.Unlock()
	return maps.Clone(in.tallies)
}
