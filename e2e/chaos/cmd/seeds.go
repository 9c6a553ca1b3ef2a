package main

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/payonce/payonce/e2e/chaos"
)

// runner runs one workload at one size.
type runner struct {
	workload chaos.Workload
	cfg      chaos.Config
	// parallel is the number of runs that may be under load at once.
	parallel int
	timeout  time.Duration
}

// run starts each seed when another has ended or has begun to rest, so that their long waits overlap.
// It hands every outcome to ended, one at a time, and a run that fails stops no other.
func (r runner) run(ctx context.Context, seeds []uint64, ended func(seed uint64, report chaos.Report, err error) error) error {
	var (
		runs     sync.WaitGroup
		mu       sync.Mutex
		failures []error
	)
	loaded := make(chan struct{}, r.parallel)
	for _, seed := range seeds {
		// Every run gives its place up when ctx ends.
		if loaded <- struct{}{}; ctx.Err() != nil {
			break
		}
		cfg := r.cfg
		cfg.Seed, cfg.OnRest = seed, sync.OnceFunc(func() { <-loaded })
		runs.Go(func() {
			defer cfg.OnRest()
			ctx, cancel := context.WithTimeout(ctx, r.timeout)
			defer cancel()
			report, err := chaos.Run(ctx, r.workload, cfg)

			mu.Lock()
			defer mu.Unlock()
			label := fmt.Sprintf("%s, seed %d", r.workload.Name, seed)
			if err == nil {
				fmt.Printf("%s: %s\n", label, report.Summary())
			} else {
				fmt.Printf("%s: broke off: %v\n", label, err)
			}
			if err := ended(seed, report, err); err != nil {
				failures = append(failures, fmt.Errorf("%s: %w", label, err))
			}
		})
	}
	runs.Wait()
	return errors.Join(append(failures, ctx.Err())...)
}

// runAndPrint runs the seeds, and prints their total.
func (r runner) runAndPrint(ctx context.Context, seeds []uint64) error {
	began := time.Now()
	var total chaos.Report
	err := r.run(ctx, seeds, func(_ uint64, report chaos.Report, err error) error {
		if err != nil {
			return err
		}
		total.Add(report)
		return report.Err()
	})
	total.Took = time.Since(began)
	fmt.Printf("\n%v\n\n", total)
	return err
}
