package main

import (
	"context"
	"fmt"
	"time"
)

// The contenders of the whole payout.
const (
	wholeUnguarded = "whole-unguarded"
	wholeDBOS      = "whole-dbos"
	wholePayonce   = "whole-payonce"
	wholeResume    = "whole-resume"
)

// whole compares ways of making a whole payout: reserve, send, settle.
type whole struct {
	// clients overrides -clients.
	clients int
	// delay is added to each round trip to Postgres, and provider is how long a call to the provider takes.
	delay, provider time.Duration
	// targets is nil for a scenario that has none.
	targets func(*report, []*entrant)
}

func (w whole) run(r *rig, ctx context.Context) (err error) {
	postgresAddr := r.postgres.Addr()
	if w.delay > 0 {
		if _, postgresAddr, err = r.delayPostgres(ctx, w.delay); err != nil {
			return err
		}
	}
	entrants, err := r.enter(ctx, postgresAddr, wholeUnguarded, wholeDBOS, wholePayonce, wholeResume)
	if err != nil {
		return err
	}
	for _, e := range entrants {
		if err := e.call("API.SetProviderTime", w.provider, nil); err != nil {
			return err
		}
		e.after = func() error { return e.checkBooks(ctx) }
	}
	clients, length := r.clients, r.round
	if w.clients > 0 {
		clients = w.clients
	}
	if w.provider > 0 {
		length *= 3
		r.report.text("Rounds are three times the usual length, since all the clients start at once.")
	}
	if err := r.compare(ctx, clients, length, entrants...); err != nil {
		return err
	}
	r.report.text("After every round, each payout had one settled ledger row and one call to the provider.")
	for _, pair := range [][2]string{{wholePayonce, wholeDBOS}, {wholePayonce, wholeUnguarded}, {wholeResume, wholePayonce}} {
		if ratio, ok := over(entrants, pair[0], pair[1], round.throughput); ok {
			r.report.text("Throughput of %s over that of %s: %s×.", pair[0], pair[1], figure(ratio))
		}
	}
	if w.targets != nil {
		w.targets(r.report, entrants)
	}
	return nil
}

func loadTargets(r *report, entrants []*entrant) {
	r.throughputAtLeast("Throughput over DBOS's", entrants, wholePayonce, wholeDBOS, 3)
	r.throughputAtLeast("Throughput over that with no guard", entrants, wholePayonce, wholeUnguarded, 0.5)
	r.throughputAtLeast("Throughput with Resume, over that without", entrants, wholeResume, wholePayonce, 0.9)
	for _, e := range entrants {
		if e.name == wholePayonce {
			r.atMost("Postgres round trips", e.median(round.postgresTrips), 4.5, "")
		}
	}
}

func singleTargets(r *report, entrants []*entrant) {
	r.throughputAtLeast("Throughput over DBOS's", entrants, wholePayonce, wholeDBOS, 1.7)
}

const booksSQL = `SELECT count(*), count(DISTINCT reference), count(DISTINCT transfer) FROM ledger`

// checkBooks fails unless every payout so far was reserved, sent and settled exactly once.
func (a *api) checkBooks(ctx context.Context) error {
	c, err := a.counters()
	if err != nil {
		return err
	}
	var rows, references, transfers int64
	if err := a.query(ctx, booksSQL, &rows, &references, &transfers); err != nil {
		return err
	}
	if rows != c.Runs || references != c.Runs || transfers != c.Runs || c.Calls != c.Runs {
		return fmt.Errorf("%s: %d payouts made %d calls to the provider, and %d ledger rows with %d references and %d transfers",
			a.label, c.Runs, c.Calls, rows, references, transfers)
	}
	return nil
}
