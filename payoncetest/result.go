package payoncetest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payonce/payonce/hashing"
	"github.com/payonce/payonce/payoncetest/internal/outcome"
)

// result is all that the rules need to know of a run, so that its database can go.
type result struct {
	scenario
	story    []string
	traces   []trace // one for each request
	answers  []answer
	arrivals []arrival
	tables   outcome.Tables
	// hangs says that a request never got its answer.
	hangs    bool
	checkErr error

	// These are gathered in clean runs only.
	stepResults map[string][]byte
	// uncut counts the application's connections that a crash would not cut.
	uncut int
}

// final returns the answer at which the client stopped retrying.
func (r *result) final() (answer, bool) {
	if i := slices.IndexFunc(r.answers, answer.final); i >= 0 {
		return r.answers[i], true
	}
	return answer{}, false
}

func (r *result) effects() []arrival {
	return slices.DeleteFunc(slices.Clone(r.arrivals), func(a arrival) bool { return !a.effect })
}

// struck reports whether each of the scenario's faults found its point.
func (r *result) struck() bool {
	return r.traces[0].struck && (r.again.kind == noFault || r.traces[1].struck)
}

// stalled reports whether a request that had to succeed at once may have failed only because the machine was
// slow. payonce gives up on a database that takes seconds to answer. The other scenarios retry anyway.
func (r *result) stalled() bool {
	mustSucceed := r.fault.kind == noFault || r.fault.kind == conflicts
	return mustSucceed && len(r.answers) > 0 && !r.answers[0].final() && r.traces[0].took >= time.Second
}

// execute plays a scenario. An error is about the test's means, and not about the handler.
func (e *explorer) execute(s scenario) (*result, error) {
	const maxTries = 3
	for try := 1; ; try++ {
		got, err := e.executeOnce(s)
		if err != nil || !got.stalled() || try == maxTries {
			return got, err
		}
	}
}

func (e *explorer) executeOnce(s scenario) (_ *result, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), 5*patience)
	defer cancel()
	r := &run{scenario: s, explorer: e}
	defer func() { err = errors.Join(err, r.close()) }()

	err = r.play(ctx)
	got := &result{scenario: s, answers: r.answers, hangs: errors.Is(err, errHangs)}
	for _, x := range r.exchanges {
		got.traces = append(got.traces, x.trace())
	}
	switch {
	case got.hangs:
		r.abandon()
	case err != nil:
		return nil, err
	default:
		if err := r.gather(ctx, got); err != nil {
			return nil, fmt.Errorf("read how a run has ended: %w", err)
		}
	}
	got.story = r.story.read()
	return got, nil
}

func (r *run) gather(ctx context.Context, got *result) error {
	r.providers.catchUp() // the first attempt may have been the last
	pool := r.process().Pool
	tables, err := snapshot(ctx, pool)
	if err != nil {
		return err
	}
	got.arrivals = r.providers.arrivals()
	for _, effect := range got.effects() {
		tables[effectsTable] = append(tables[effectsTable], effectRow(effect.call))
	}
	final, ended := got.final()
	if ended {
		tables[responseTable] = []outcome.Row{responseRow(final)}
	}
	got.tables = tables.Without(r.explorer.ignores)

	if r.fault.kind == noFault {
		if err := r.gatherClean(ctx, got); err != nil {
			return err
		}
	}
	if check := r.explorer.test.Check; check != nil && ended {
		end := End{Pool: pool, Status: final.status, Body: final.body, providers: &r.providers}
		got.checkErr = contain(func() error { return check(ctx, end) })
	}
	return nil
}

// uncutSQL leaves out a session that is still starting, since it may not show its name yet.
const uncutSQL = `SELECT count(*) FROM pg_stat_activity
WHERE datname = current_database() AND backend_type = 'client backend' AND state <> 'starting' AND application_name <> '` + applicationName + `'`

func (r *run) gatherClean(ctx context.Context, got *result) error {
	p := r.process()
	if err := p.Pool.QueryRow(ctx, uncutSQL).Scan(&got.uncut); err != nil {
		return err
	}
	rows, _ := p.Pool.Query(ctx, `SELECT key_hash, name FROM payonce.idempotency_steps`)
	steps, err := pgx.CollectRows(rows, pgx.RowToStructByPos[struct {
		Key  []byte
		Name string
	}])
	got.stepResults = map[string][]byte{}
	for _, step := range steps {
		// An application that opens a store of its own may seal results with a key that this one lacks.
		got.stepResults[step.Name], _ = p.Store.StepResult(ctx, hashing.KeyHash(step.Key), step.Name)
	}
	return err
}
