package payoncetest

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/payonce/payonce/hashing"
	"github.com/payonce/payonce/internal/engine"
	"github.com/payonce/payonce/internal/private"
	"github.com/payonce/payonce/internal/schedule"
	"github.com/payonce/payonce/records"
)

// This file plays those who come after a fault: time, the resumer and the operator.

// lapseSQL ends the leases of a process that has stopped, and any turn that it had at resuming.
const lapseSQL = `
UPDATE payonce.idempotency_resumes SET held_until = NULL;
UPDATE payonce.idempotency_records SET lease_until = now() WHERE state = 'running';
DELETE FROM payonce.idempotency_leases;`

// unsettled returns the request's record if it is unfinished, and those of any requests that its handler made.
func (r *run) unsettled(ctx context.Context) (found []records.Record, err error) {
	rows, _ := r.process().Pool.Query(ctx, `SELECT key_hash FROM payonce.idempotency_records WHERE expires_at IS NULL ORDER BY created_at`)
	keys, err := pgx.CollectRows(rows, pgx.RowTo[[]byte])
	if err != nil {
		return nil, fmt.Errorf("find the unfinished records: %w", err)
	}
	for _, key := range keys {
		record, err := r.process().Store.Get(ctx, hashing.KeyHash(key))
		if err != nil {
			return nil, err
		}
		found = append(found, record)
	}
	return found, nil
}

// resumeUntilDone does what package resume would, without its pauses.
func (r *run) resumeUntilDone(ctx context.Context) error {
	for tries := 0; ; tries++ {
		unsettled, err := r.unsettled(ctx)
		if err != nil || len(unsettled) == 0 || !unsettled[0].Resumable {
			return err
		}
		if tries == maxRetries {
			r.resumerFailed = true
			return nil
		}
		if err := r.resume(ctx, unsettled[0]); err != nil {
			return err
		}
		if err := r.playOperator(ctx); err != nil {
			return err
		}
	}
}

func (r *run) resume(ctx context.Context, record records.Record) error {
	due := schedule.Due{KeyHash: record.KeyHash, Resumable: true, Attempts: record.Attempts, Tries: record.Tries, UpdatedAt: record.UpdatedAt}
	try, err := private.Of(r.process().Store).Try(ctx, due, func() {})
	if errors.Is(err, records.ErrChanged) {
		return nil
	}
	if err != nil {
		return err
	}
	defer try.End(ctx) //nolint:errcheck // the next try would fail too
	saved, err := try.Request()
	if err != nil {
		return err
	}
	resumption := &engine.Resumption{KeyHash: due.KeyHash, Attempts: due.Attempts, Saved: saved, OnGuard: func() {}}
	request, err := resumption.Request(context.Background())
	if err != nil {
		return err
	}
	_, err = r.send(ctx, "the resumer sends the saved request", request, fault{})
	return err
}

const passDeadlinesSQL = `UPDATE payonce.idempotency_marks SET deadline = now() WHERE kind = 'step' AND deadline IS NOT NULL`

// playOperator says "it never happened" of each StepOnce whose call has reached no provider. No search can show
// that, so it takes a person, and it is no fault of the handler.
func (r *run) playOperator(ctx context.Context) error {
	unsettled, err := r.unsettled(ctx)
	if err != nil {
		return err
	}
	for _, record := range unsettled {
		for _, begun := range record.Begun {
			if !begun.Once || !begun.InDoubt || !record.Rerunnable || r.mayHaveArrived(begun.Name, record.DownstreamKey(begun.Name)) {
				continue
			}
			if err := r.sayNeverHappened(ctx, record.KeyHash, begun.Name); err != nil {
				return fmt.Errorf("settle step %q as an operator: %w", begun.Name, err)
			}
		}
	}
	return nil
}

// mayHaveArrived counts a call whose step is not known, unless it has another step's key.
func (r *run) mayHaveArrived(name, key string) bool {
	return slices.ContainsFunc(r.providers.arrivals(), func(a arrival) bool {
		c := a.call
		return c.changes && (c.mentions(key) || c.stepUnknown || (c.step != nil && c.step.name == name))
	})
}

func (r *run) sayNeverHappened(ctx context.Context, key hashing.KeyHash, name string) error {
	p := r.process()
	if _, err := p.Pool.Exec(ctx, passDeadlinesSQL); err != nil {
		return err
	}
	seen, err := p.Store.Get(ctx, key)
	if err != nil || seen.State == records.Running {
		return err
	}
	err = p.Store.ResolveStep(ctx, seen, records.StepResolution{Step: name, NeverHappened: true, By: "payoncetest", Reason: "no provider got the call"})
	if errors.Is(err, records.ErrChanged) {
		return nil
	}
	if err != nil {
		return err
	}
	r.story.add("an operator finds that the call of step %q never happened", name)
	return nil
}
