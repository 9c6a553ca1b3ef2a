package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"

	"github.com/payonce/payonce/webhook"
)

const (
	sharedPoolSize = 16
	accountWork    = 20 * time.Millisecond
	otherAccount   = `{"account":"other"}`
)

// sharedPool serves guarded payouts and a receiver from one pool.
func (s *service) sharedPool(ctx context.Context) (serveFunc, error) {
	if _, err := s.payonceWithRedis(ctx); err != nil {
		return nil, err
	}
	provider, err := webhook.Standard(eventSecret)
	if err != nil {
		return nil, err
	}
	receiver, err := webhook.NewReceiver(webhook.Config{
		Pool: s.pool, Source: "bench", Provider: provider, Logger: slog.New(slog.DiscardHandler),
		Account: func(event webhook.Event) string {
			if bytes.Equal(event.Payload, []byte(otherAccount)) {
				return "other"
			}
			return "busy"
		},
		HandleTx: func(ctx context.Context, tx pgx.Tx, event webhook.Event) error {
			time.Sleep(accountWork)
			return credit(ctx, tx, event.ID)
		},
	})
	if err != nil {
		return nil, err
	}
	mux := http.NewServeMux()
	mux.Handle(eventRoute, receiver)
	mux.Handle(route, s.router)
	_, err = s.pool.Exec(ctx, eventTablesSQL)
	return (&http.Server{Handler: mux}).Serve, err
}

func (r *rig) busyAccount(ctx context.Context) error {
	r.report.text("The deliveries come at once, and each handler takes %v. They share a pool of %d with two bystanders, "+
		"a client that sends payouts and one that sends another account's events, which are timed until the last delivery is answered. "+
		"A delivery that is not processed is told to retry.", accountWork, sharedPoolSize)
	var rows [][]string
	var verdicts []func()
	for _, deliveries := range []int{300, 3000} {
		a, err := r.start(ctx, "shared-pool", r.postgres.Addr())
		if err != nil {
			return err
		}
		f, err := floodAccount(ctx, a, deliveries, r.round)
		if err != nil {
			return err
		}
		a.stop()
		for i, b := range []bystanderTimes{f.payouts, f.events} {
			name := fmt.Sprintf("%s, beside %s deliveries", []string{"Payouts", "Another account"}[i], count(deliveries))
			rows = append(rows, append(append([]string{name}, b.cells()...), count(f.processed)))
			verdicts = append(verdicts, func() { b.judge(r.report, name) })
		}
	}
	r.report.table(append(append([]string{""}, bystanderColumns...), "Deliveries processed"), rows)
	for _, verdict := range verdicts {
		verdict()
	}
	return nil
}

type accountFlood struct {
	payouts, events bystanderTimes
	processed       int // of the flood's deliveries
}

// floodAccount times the bystanders alone for the quiet time, and then during a flood. It checks that
// every event that was accepted left one credit.
func floodAccount(ctx context.Context, a *api, deliveries int, quiet time.Duration) (f accountFlood, err error) {
	flood, err := connect(ctx, a.addr, deliveries, func(client int) script { return &patient{script: newEvents(client), stop: always} })
	if err != nil {
		return f, err
	}
	defer flood.close()
	before, err := standBy(ctx, a, func() error { time.Sleep(quiet); return nil })
	if err != nil {
		return f, err
	}
	during, err := standBy(ctx, a, func() error {
		l, err := flood.drive(ctx, replyGrace)
		f.processed = l.runs
		return err
	})
	if err != nil {
		return f, err
	}
	for i, b := range []*bystanderTimes{&f.payouts, &f.events} {
		*b = bystanderTimes{quiet: before[i].latencies, loaded: during[i].latencies, refused: len(during[i].latencies) - during[i].runs}
	}
	var credits int
	if err := a.query(ctx, "SELECT count(*) FROM credits", &credits); err != nil {
		return f, err
	}
	if accepted := f.processed + before[1].runs + during[1].runs; credits != accepted {
		return f, fmt.Errorf("%d accepted events left %d credits", accepted, credits)
	}
	return f, nil
}

// standBy keeps two clients going until meanwhile returns. The first sends payouts, and the second
// another account's events.
func standBy(ctx context.Context, a *api, meanwhile func() error) (fleet, error) {
	var over atomic.Bool
	events := newEvents(0).(*eventScript)
	events.body = []byte(otherAccount)
	scripts := []script{newKeys(a)(0), events}
	clients, err := connect(ctx, a.addr, len(scripts), func(i int) script { return &patient{script: scripts[i], stop: over.Load} })
	if err != nil {
		return nil, err
	}
	defer clients.close()
	var group errgroup.Group
	group.Go(func() error {
		defer over.Store(true)
		return meanwhile()
	})
	_, err = clients.drive(ctx, 2*replyGrace)
	return clients, errors.Join(err, group.Wait())
}

// patient sends one request, and more until it is told to stop. It takes "try later" for a reply.
type patient struct {
	script
	stop    func() bool
	started bool
}

func always() bool { return true }

func (p *patient) next() []byte {
	if p.started && p.stop() {
		return nil
	}
	p.started = true
	return p.script.next()
}

func (p *patient) check(status int, body []byte) (runs int, err error) {
	if status == http.StatusConflict || status == http.StatusServiceUnavailable {
		return 0, nil
	}
	return p.script.check(status, body)
}
