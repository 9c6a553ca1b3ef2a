package webhook

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payonce/payonce/internal/db"
)

// errNotHandled rolls back a transaction whose handler was not called.
var errNotHandled = errors.New("the event or its account is taken")

// A claim writes the event as done before the handler runs, in the handler's transaction, so the
// two commit or roll back together. The advisory lock makes a concurrent delivery fail at once.
// With ON CONFLICT alone it would wait for the handler, and hold a connection meanwhile.
//
// Both claims are inserts, which reach the row through its key under any plan, and take no
// predicate locks at SERIALIZABLE.
const (
	claimSQL = `
INSERT INTO payonce.processed_events AS e
	(source, event_id, event_type, payload_hash, payload, status, attempts, finished_at, expires_at)
SELECT $1, $2, $3, $4, $5, 'done', 1, now(), now() + $6::bigint * interval '1 microsecond'
WHERE pg_try_advisory_xact_lock($7)
ON CONFLICT (source, event_id) DO `
	claimNewSQL    = claimSQL + `NOTHING RETURNING attempts`
	claimStoredSQL = claimSQL + `UPDATE SET status = 'done', attempts = e.attempts + 1, finished_at = now(),
	expires_at = excluded.expires_at, owner = NULL, lease_until = NULL, account_lock = NULL, replay_at = NULL
WHERE e.status IN ('pending', 'failed') OR e.lease_until < now()
RETURNING attempts`
)

// failSQL stores an event whose transaction rolled back, since the rollback took the claim's row
// with it. It changes nothing if another attempt has begun since, or if the transaction did commit
// and only its reply was lost.
const failSQL = `
INSERT INTO payonce.processed_events AS e (source, event_id, event_type, payload_hash, payload, status, attempts, received_at)
SELECT $1, $2, $3, $4, $5, $6, $7, now() - $8::bigint * interval '1 microsecond'
WHERE pg_try_advisory_xact_lock($9)
ON CONFLICT (source, event_id) DO UPDATE SET status = excluded.status, attempts = greatest(e.attempts, excluded.attempts)
WHERE e.status IN ('pending', 'failed') AND excluded.status = 'failed'`

// attemptTx runs HandleTx once its account is free, and stores a failure. It returns
// OutcomeInFlight whenever the claim fails, even if that is because the event is done.
func (r *Receiver) attemptTx(ctx context.Context, j *job, claim string) result {
	assumedNew := claim == claimNewSQL
	account, res := r.awaitAccount(ctx, j, assumedNew)
	if res.outcome == "" {
		res = r.retryConflicts(ctx, j, claim, account)
		for res.outcome == OutcomeAccountBusy && r.pollAccount(ctx, account) {
			res = r.retryConflicts(ctx, j, claim, account)
		}
		account.leave()
	}
	var err error
	switch {
	case res.outcome == OutcomeAccountBusy && assumedNew:
		err = r.storeBusy(ctx, j)
	case res.outcome == OutcomeFailed:
		err = r.writeResult(context.WithoutCancel(ctx), func(b *pgx.Batch) {
			queueUnfinished(b, j, StatusFailed, res.attempt)
			r.queueHistory(b, j.Event, KindAttempt, 0, res)
		})
	}
	if err != nil {
		res.err = errors.Join(res.err, fmt.Errorf("record the failure: %w", err))
	}
	return res
}

func queueUnfinished(b *pgx.Batch, j *job, status Status, attempt int) {
	b.Queue(failSQL, j.row(string(status), attempt, time.Since(j.started).Microseconds(), j.lockID())...)
}

// retryConflicts runs the transaction, and again after a serialization failure or a deadlock.
func (r *Receiver) retryConflicts(ctx context.Context, j *job, claim string, account accountWait) (res result) {
	release, ok := r.takeWorkerSlot(ctx)
	if !ok {
		return internalFailure(errNoConnection)
	}
	defer release()
	retries, cancel := context.WithTimeout(ctx, r.cfg.Wait)
	defer cancel()
	_ = db.RetryConflicts(retries, func() error { // res has the error
		res = r.transact(ctx, j, claim, account)
		return res.err
	})
	return res
}

func (r *Receiver) transact(ctx context.Context, j *job, claim string, account accountWait) result {
	var claimed []int // the attempt's number, if the claim succeeded
	t := db.Tx{
		Options: pgx.TxOptions{IsoLevel: r.cfg.Isolation}, Idle: r.cfg.HandlerTimeout + r.cfg.Lease,
		BeginTimeout: db.Budget, CommitTimeout: db.Budget,
		First: func(b *pgx.Batch) {
			if r.cfg.Account != nil {
				r.queueLockTimeout(b)
			}
			b.Queue(claim, j.row(r.cfg.Retention.Microseconds(), j.lockID())...).Query(db.Collect(&claimed, pgx.RowTo[int]))
		},
	}
	res := result{outcome: OutcomeUnavailable} // unless the transaction begins
	err := db.Transact(ctx, r.gate, t, func(tx pgx.Tx) error {
		if len(claimed) == 0 {
			res = result{outcome: OutcomeInFlight}
			return errNotHandled
		}
		res = r.handleTx(ctx, tx, j.Event, claimed[0], account)
		if res.outcome != OutcomeProcessed {
			return cmp.Or(res.err, errNotHandled)
		}
		return nil
	})
	switch {
	case err == nil, errors.Is(err, errNotHandled):
		return res
	// After a commit that timed out, storing the failure would only double the wait.
	case res.outcome == OutcomeUnavailable, res.outcome == OutcomeProcessed && errors.Is(err, context.DeadlineExceeded):
		return result{outcome: OutcomeUnavailable, attempt: res.attempt, err: err}
	}
	return result{outcome: OutcomeFailed, attempt: res.attempt, err: err}
}

// handleTx takes the event's account and calls the handler.
func (r *Receiver) handleTx(ctx context.Context, tx pgx.Tx, event Event, attempt int, account accountWait) result {
	if account.name != "" {
		err := r.lockAccount(ctx, tx, account)
		if errors.Is(err, errAccountBusy) {
			return result{outcome: OutcomeAccountBusy}
		}
		if err != nil {
			return internalFailure(err)
		}
	}
	err := account.err
	if err == nil {
		handlerCtx, cancel := context.WithTimeout(ctx, r.cfg.HandlerTimeout)
		defer cancel()
		err = catchPanic(func() error { return r.cfg.HandleTx(handlerCtx, tx, event) })
	}
	if err != nil {
		return result{outcome: OutcomeFailed, attempt: attempt, err: err}
	}
	return result{outcome: OutcomeProcessed, attempt: attempt}
}
