package main

import (
	"context"
	"fmt"
	"path/filepath"
	"time"
)

// round is one measurement of one API.
type round struct {
	requests      int
	elapsed       time.Duration
	p50, p99      time.Duration
	before, after usage
}

func (r round) throughput() float64 { return float64(r.requests) / r.elapsed.Seconds() }
func (r round) p50ms() float64      { return milliseconds(r.p50) }
func (r round) p99ms() float64      { return milliseconds(r.p99) }

func (r round) postgresTrips() float64 {
	return perRequest(func(u usage) int64 { return u.PostgresTrips })(r)
}

// perRequest turns a meter into its rise over a round, per request.
func perRequest[N int64 | uint64 | float64](meter func(usage) N) func(round) float64 {
	return func(r round) float64 { return float64(meter(r.after)-meter(r.before)) / float64(r.requests) }
}

// measure runs one round, and fails unless the handler ran exactly as often as it should have.
func (r *rig) measure(ctx context.Context, a *api, clients int, length time.Duration, work workload) (m round, err error) {
	f, err := connect(ctx, a.addr, clients, work)
	if err != nil {
		return m, err
	}
	defer f.close()
	if m.before, err = r.usage(ctx, a); err != nil {
		return m, err
	}
	l, err := f.drive(ctx, length)
	if err != nil {
		return m, fmt.Errorf("%s: %w", a.label, err)
	}
	if a.queued {
		answered := time.Now()
		if err := a.awaitRuns(m.before.Runs + int64(l.runs)); err != nil {
			return m, err
		}
		l.elapsed += time.Since(answered)
	}
	if m.after, err = r.usage(ctx, a); err != nil {
		return m, err
	}
	if runs := m.after.Runs - m.before.Runs; runs != int64(l.runs) {
		return m, fmt.Errorf("%s: the handler ran %d times, and should have run %d times", a.label, runs, l.runs)
	}
	m.requests, m.elapsed = len(l.latencies), l.elapsed
	m.p50, m.p99 = percentile(l.latencies, 50), percentile(l.latencies, 99)
	return m, nil
}

func (a *api) awaitRuns(total int64) error {
	return await("the queue to drain", func() (bool, error) {
		c, err := a.counters()
		return c.Runs >= total, err
	})
}

// seed sends n new keys, and returns them with their replies' ids.
func (r *rig) seed(ctx context.Context, a *api, n int) ([]payout, error) {
	payouts := make([]payout, n)
	for i := range payouts {
		payouts[i] = newPayout()
	}
	m, err := r.measure(ctx, a, r.clients, 5*time.Minute, each(a, payouts, r.clients))
	if err == nil && m.requests != n {
		err = fmt.Errorf("%s: only %d of %d new keys were answered in five minutes", a.label, m.requests, n)
	}
	return payouts, err
}

// entrant is one row of a comparison.
type entrant struct {
	*api
	work workload
	// before and after, if set, run around each round, off the clock.
	before, after func() error

	rounds []round
}

func (e *entrant) median(figure func(round) float64) float64 { return median(e.rounds, figure) }

// compare warms each entrant up, gives them their rounds in turn, and prints the tables. The
// order rotates, so that no entrant always runs first or last.
func (r *rig) compare(ctx context.Context, clients int, length time.Duration, entrants ...*entrant) error {
	if _, err := r.admin.Exec(ctx, "CHECKPOINT"); err != nil {
		return err
	}
	for _, e := range entrants {
		if _, err := r.turn(ctx, e, clients, length/2); err != nil {
			return err
		}
		if err := r.profile(e.api, "API.StartProfile"); err != nil {
			return err
		}
	}
	for n := range r.rounds {
		for i := range entrants {
			e := entrants[(n+i)%len(entrants)]
			m, err := r.turn(ctx, e, clients, length)
			if err != nil {
				return err
			}
			e.rounds = append(e.rounds, m)
		}
	}
	for _, e := range entrants {
		if err := r.profile(e.api, "API.StopProfile"); err != nil {
			return err
		}
	}
	r.report.comparison(entrants)
	return nil
}

func (r *rig) turn(ctx context.Context, e *entrant, clients int, length time.Duration) (round, error) {
	if e.before != nil {
		if err := e.before(); err != nil {
			return round{}, err
		}
	}
	m, err := r.measure(ctx, e.api, clients, length, e.work)
	if err == nil && e.after != nil {
		err = e.after()
	}
	return m, err
}

func (r *rig) profile(a *api, method string) error {
	if r.profiles == "" {
		return nil
	}
	return a.call(method, filepath.Join(r.profiles, r.scenario.name+"."+a.name), nil)
}
