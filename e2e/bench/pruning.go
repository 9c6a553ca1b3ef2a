package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/gin-gonic/gin"
	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"

	"github.com/payonce/payonce/attempt"
	"github.com/payonce/payonce/internal/tasks"
	"github.com/payonce/payonce/middleware"
	"github.com/payonce/payonce/migrations"
	"github.com/payonce/payonce/records"
)

const (
	// expiry is the retention, and the pruning interval too, so that a short run reaches a steady state.
	expiry = 500 * time.Millisecond
	// pruningRounds is the length of the pruned run, in rounds. It is not split up, because pruning
	// would catch up in the breaks.
	pruningRounds  = 10
	backlogSamples = 30
)

// expiring is payonce with records that expire almost at once.
type expiring struct{ steps, pruned bool }

func (e expiring) build(s *service, ctx context.Context) (_ serveFunc, err error) {
	if err := migrations.Up(ctx, s.pool); err != nil {
		return nil, err
	}
	cfg := records.Config{PruneInterval: -1}
	if e.pruned {
		cfg.PruneInterval = expiry
	}
	if s.store, err = records.Open(ctx, s.pool, cfg); err != nil {
		return nil, err
	}
	guard, err := middleware.New(middleware.Config{
		Store: s.store, Locker: s.locker(), Scope: func(*gin.Context) string { return scope }, Retention: expiry, Rerun: e.steps,
	})
	if err != nil {
		return nil, err
	}
	if e.steps {
		return s.gin(guard, leaveThreeSteps), nil
	}
	return s.gin(guard), nil
}

// leaveThreeSteps does no work in its steps, so that records come as fast as they can. The call is a
// StepOnce, which also leaves a mark to sweep.
func leaveThreeSteps(c *gin.Context) {
	ctx := c.Request.Context()
	book := func(context.Context, pgx.Tx) (bool, error) { return true, nil }
	send := func(_ context.Context, key string) (string, error) { return key, nil }
	_, reserveErr := attempt.StepTx(ctx, "reserve", pgx.TxOptions{}, book)
	_, sendErr := attempt.StepOnce(ctx, "send", attempt.Once[string]{Do: send})
	_, settleErr := attempt.StepTx(ctx, "settle", pgx.TxOptions{}, book)
	if err := errors.Join(reserveErr, sendErr, settleErr); err != nil {
		c.Abort()
		c.String(http.StatusBadGateway, "%v", err)
	}
}

func (r *rig) pruning(ctx context.Context) error {
	r.report.text("Records expire after %v, and one process prunes as often. It is under full load for %v without a break. "+
		"The API that never prunes runs before and after it, for one round each time.", expiry, pruningRounds*r.round)
	for _, pair := range [][2]string{{"kept", "pruned"}, {"kept-steps", "pruned-steps"}} {
		if len(r.only) > 0 && !slices.Contains(r.only, pair[1]) {
			continue
		}
		if err := r.comparePruning(ctx, pair[0], pair[1]); err != nil {
			return err
		}
	}
	return nil
}

func (r *rig) comparePruning(ctx context.Context, keptName, prunedName string) error {
	kept, err := r.start(ctx, keptName, r.postgres.Addr())
	if err != nil {
		return err
	}
	pruned, err := r.start(ctx, prunedName, r.postgres.Addr())
	if err != nil {
		return err
	}
	length := pruningRounds * r.round
	before, err := r.measure(ctx, kept, r.clients, r.round, newKeys(kept))
	if err != nil {
		return err
	}
	m, samples, err := r.watchBacklog(ctx, pruned, length)
	if err != nil {
		return err
	}
	pruned.stop()
	after, err := r.measure(ctx, kept, r.clients, r.round, newKeys(kept))
	if err != nil {
		return err
	}

	control := &entrant{api: kept, rounds: []round{before, after}}
	r.report.comparison([]*entrant{control, {api: pruned, rounds: []round{m}}})
	var rows [][]string
	var peak backlog
	for i, part := range slices.Collect(slices.Chunk(samples, backlogSamples/5)) {
		peak = backlog{}
		for _, sample := range part {
			peak = backlog{max(peak.records, sample.records), max(peak.marks, sample.marks)}
		}
		rows = append(rows, []string{fmt.Sprint(length * time.Duration(i+1) / 5), figure(peak.records), figure(peak.marks)})
	}
	r.report.table([]string{"Until", "Most expired records", "Most marks"}, rows)
	r.report.text("%s records were made in all.", figure(float64(m.requests)))
	r.report.atMost(pruned.label+": the last fifth's largest backlog, in seconds of new keys", peak.records/m.throughput(), 3, "")
	r.report.atLeast(pruned.label+": throughput over that without pruning", m.throughput()/control.median(round.throughput), 0.8)
	return nil
}

// backlog is what waits to be deleted. The marks include those of the requests in flight.
type backlog struct{ records, marks float64 }

const backlogSQL = `SELECT count(*), (SELECT count(*) FROM payonce.idempotency_marks) FROM ` + recordsTable + ` WHERE expires_at < now()`

// watchBacklog runs one long round of new keys, and samples the backlog at even intervals.
func (r *rig) watchBacklog(ctx context.Context, a *api, length time.Duration) (m round, samples []backlog, err error) {
	samples = make([]backlog, backlogSamples)
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		m, err = r.measure(ctx, a, r.clients, length, newKeys(a))
		return err
	})
	group.Go(func() error {
		return withConn(ctx, a.databaseURL, func(conn *pgx.Conn) error {
			start := time.Now()
			for i := range samples {
				tasks.Sleep(ctx, time.Until(start.Add(length*time.Duration(i+1)/backlogSamples))) // if ctx ends, the query says so
				if err := conn.QueryRow(ctx, backlogSQL).Scan(&samples[i].records, &samples[i].marks); err != nil {
					return err
				}
			}
			return nil
		})
	})
	err = group.Wait()
	return m, samples, err
}
