package webhook

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/payonce/payonce/internal/db"
	"github.com/payonce/payonce/internal/tasks"
	"github.com/payonce/payonce/internal/watchdog"
)

const (
	// evictSQL ends the lapsed attempts that hold this event or its account.
	evictSQL = `
WITH evicted AS (
	UPDATE payonce.processed_events SET status = 'failed', owner = NULL, lease_until = NULL, account_lock = NULL
	WHERE (source = $1 AND event_id = $2 OR account_lock = $3) AND lease_until < now()
	RETURNING source, event_id, attempts
)
INSERT INTO payonce.event_history (source, event_id, kind, outcome, attempt)
SELECT source, event_id, 'attempt', 'abandoned', attempts FROM evicted`

	// windowSQL is Config.RerunWindow. It is NULL if there is no limit.
	windowSQL = `$4::bigint * interval '1 microsecond'`

	// heldSQL is true if the event must wait for an operator: Handle has run, and the window that
	// began with the first delivery has closed. A replay that was requested after that opens
	// another window of the same length.
	heldSQL = `coalesce(attempts > 0 AND received_at + ` + windowSQL + ` <= now() AND NOT EXISTS (
	SELECT FROM payonce.event_history h WHERE h.source = $1 AND h.event_id = $2 AND h.kind = 'replay'
		AND h.happened_at >= greatest(e.received_at + ` + windowSQL + `, now() - ` + windowSQL + `)), false)`

	// leaseSQL starts an attempt under a new owner token. The account is locked by writing its hash
	// to account_lock, which has a unique index, so the lock ends with the lease.
	leaseSQL = `
UPDATE payonce.processed_events e SET status = 'running', owner = $3, attempts = attempts + 1, account_lock = $5,
	lease_until = now() + $6::bigint * interval '1 microsecond'
WHERE source = $1 AND event_id = $2 AND status IN ('pending', 'failed') AND NOT ` + heldSQL + `
	AND NOT EXISTS (SELECT FROM payonce.processed_events WHERE account_lock = $5)`

	// leaseStateSQL follows the claim and the ending. Reading by token, instead of counting updated
	// rows, also recognizes an earlier try that committed although its reply was lost.
	leaseStateSQL = `
SELECT status, attempts, coalesce(owner = $3, false), ` + heldSQL + `
FROM payonce.processed_events e WHERE source = $1 AND event_id = $2`

	// ownedSQL is the fence: an attempt that was replaced matches no row.
	ownedSQL = ` WHERE source = $1 AND event_id = $2 AND owner = $3 AND status = 'running'`
	renewSQL = `UPDATE payonce.processed_events SET lease_until = now() + $4::bigint * interval '1 microsecond'` + ownedSQL
	endSQL   = `UPDATE payonce.processed_events SET lease_until = NULL, account_lock = NULL, `
	// finishSQL and releaseSQL end an attempt that succeeded and one that failed.
	finishSQL = endSQL + `status = 'done', replay_at = NULL, finished_at = now(),
	expires_at = now() + $4::bigint * interval '1 microsecond'` + ownedSQL
	releaseSQL = endSQL + `status = 'failed'` + ownedSQL

	uniqueViolation = "23505"
)

var (
	errLeaseLost = errors.New("webhook: the attempt lost its lease")
	errHeld      = errors.New("webhook: Handle has run before, and Config.RerunWindow has closed; ask the provider what it did, then replay the event")
)

// lease is one attempt's claim on an event, and what the database last said of that event.
type lease struct {
	event  Event
	token  []byte
	since  time.Time
	window pgtype.Int8 // Config.RerunWindow in microseconds

	status                Status
	attempt               int
	owned, held, tookOver bool
}

func (l *lease) args(more ...any) []any {
	return append([]any{l.event.Source, l.event.ID, l.token}, more...)
}

func (l *lease) queueReadState(b *pgx.Batch) {
	b.Queue(leaseStateSQL, l.args(l.window)...).QueryRow(db.Into(&l.status, &l.attempt, &l.owned, &l.held))
}

// attemptLeased runs Handle: claim, work, mark done.
func (r *Receiver) attemptLeased(ctx context.Context, j *job) result {
	account, refusal := r.awaitAccount(ctx, j, false)
	if refusal.outcome != "" {
		return refusal
	}
	defer account.leave()
	l, err := r.claimLease(ctx, j.Event, account)
	switch {
	case err != nil:
		return internalFailure(err)
	case l.status == StatusDone:
		return result{outcome: OutcomeDuplicate}
	case l.status != StatusRunning && l.held:
		return result{outcome: OutcomeHeld, err: errHeld}
	case l.status != StatusRunning:
		return result{outcome: OutcomeAccountBusy}
	case !l.owned:
		return result{outcome: OutcomeInFlight}
	}

	ctx, cancelAttempt := context.WithCancelCause(ctx)
	defer cancelAttempt(nil)
	leaseWatchdog := watchdog.Start(watchdog.Config{
		Tasks: r.tasks, TTL: r.cfg.Lease, Since: l.since,
		Renew: func(ctx context.Context) error { return r.renew(ctx, l) },
		OnLoss: func(error) {
			cancelAttempt(errLeaseLost)
			account.leave()
		},
	})
	defer leaseWatchdog.Stop()
	// A handler that ignores its deadline must not hold the event for ever.
	stopRenewing := time.AfterFunc(r.cfg.HandlerTimeout+r.cfg.Lease, leaseWatchdog.Stop)
	defer stopRenewing.Stop()

	endCtx := context.WithoutCancel(ctx)
	if account.err != nil {
		return r.endLease(endCtx, l, account.err)
	}
	if !leaseWatchdog.Held() {
		return r.endLease(endCtx, l, errLeaseLost)
	}
	handlerCtx, cancel := context.WithTimeout(ctx, r.cfg.HandlerTimeout)
	defer cancel()
	err = catchPanic(func() error { return r.cfg.Handle(handlerCtx, j.Event) })
	return r.endLease(endCtx, l, err)
}

// claimLease tries to start an attempt, and returns the event's state whether or not it did. It
// polls a busy account until its deadline, and holds no connection between tries.
func (r *Receiver) claimLease(ctx context.Context, event Event, account accountWait) (*lease, error) {
	var accountLock *int64
	if account.name != "" {
		sum := sha256.Sum256([]byte("payonce account:" + account.name))
		accountLock = new(int64(binary.BigEndian.Uint64(sum[:])))
	}
	l := &lease{event: event, token: []byte(rand.Text())}
	l.window = pgtype.Int8{Int64: r.cfg.RerunWindow.Microseconds(), Valid: r.cfg.RerunWindow > 0}
	claim := func() error { return r.tryLease(ctx, l, accountLock) }
	err := claim()
	for try := 0; err == nil && l.accountBusy() && time.Now().Before(account.deadline); try++ {
		if !tasks.Sleep(ctx, accountBackoff(try)) {
			break
		}
		err = r.whileBusy(ctx, account.deadline, claim)
	}
	if errors.Is(err, errNoConnection) { // The account was busy at the last try.
		return l, nil
	}
	return l, err
}

func (l *lease) accountBusy() bool {
	return l.status != StatusDone && l.status != StatusRunning && !l.held
}

// tryLease makes one try at the claim, and reads the event's state into l.
func (r *Receiver) tryLease(ctx context.Context, l *lease, accountLock *int64) error {
	var evicted bool
	l.since = time.Now()
	err := r.write(ctx, func(b *pgx.Batch) {
		b.Queue(evictSQL, l.event.Source, l.event.ID, accountLock).Exec(db.Affected(&evicted))
		queueTrim(b, l.event, KindAttempt, false)
		b.Queue(leaseSQL, l.args(l.window, accountLock, r.cfg.Lease.Microseconds())...)
		l.queueReadState(b)
	})
	if db.Code(err) == uniqueViolation { // another event took the account at the same moment
		l.status = StatusPending
		return nil
	}
	if evicted && err == nil {
		l.tookOver = true
	}
	return err
}

func (r *Receiver) renew(ctx context.Context, l *lease) error {
	var renewed bool
	err := db.Write(ctx, r.sparePool(), func(b *pgx.Batch) {
		b.Queue(renewSQL, l.args(r.cfg.Lease.Microseconds())...).Exec(db.Affected(&renewed))
	})
	if err == nil && !renewed {
		return watchdog.ErrLost
	}
	return err
}

// endLease stores how the handler ended. An attempt that was replaced changes nothing.
func (r *Receiver) endLease(ctx context.Context, l *lease, failure error) result {
	res := result{outcome: OutcomeProcessed, attempt: l.attempt, tookOver: l.tookOver, err: failure}
	if failure != nil {
		res.outcome = OutcomeFailed
	}
	err := r.writeResult(ctx, func(b *pgx.Batch) {
		if failure == nil {
			b.Queue(finishSQL, l.args(r.cfg.Retention.Microseconds())...)
		} else {
			b.Queue(releaseSQL, l.args()...)
			r.queueHistory(b, l.event, KindAttempt, 0, res)
		}
		l.queueReadState(b)
	})
	if err != nil {
		res.outcome, res.err = OutcomeUnavailable, errors.Join(failure, fmt.Errorf("store the attempt's end: %w", err))
		return res
	}
	if failure != nil || l.owned {
		return res
	}
	// The handler succeeded, but the attempt was replaced, so the event's state decides the answer.
	res.outcome, res.err = OutcomeInFlight, errLeaseLost
	if l.status == StatusDone {
		res.outcome = OutcomeDuplicate
	}
	return res
}
