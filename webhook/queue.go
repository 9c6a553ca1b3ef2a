package webhook

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payonce/payonce/internal/db"
	"github.com/payonce/payonce/outbox"
)

// queueIdle ends the transaction that adds a message, if its process freezes.
const queueIdle = 5 * time.Second

// requeueSQL gives the event its next ticket. It does nothing if another delivery has requeued the
// event since it was read, or a transaction is working on it.
const requeueSQL = `
UPDATE payonce.processed_events SET ticket = ticket + 1, queued_at = now(),
	status = CASE status WHEN 'failed' THEN 'pending' ELSE status END
WHERE source = $1 AND event_id = $2 AND EXISTS (
	SELECT FROM payonce.processed_events WHERE source = $1 AND event_id = $2 AND ticket = $3 AND status <> 'done'
	FOR UPDATE SKIP LOCKED)
RETURNING ticket`

const (
	// busyPause is how long a message waits when its event is taken, or the receiver has no room.
	busyPause = time.Second
	// maxAccountPause stays under 5 seconds. River ends longer pauses in bunches, and the account
	// would stand idle between them.
	maxAccountPause = 4500 * time.Millisecond
)

// accountPause is how long a message waits when its account is busy. It is random, so that a flood
// comes back spread out, and it grows with the message's age.
func accountPause(age time.Duration) time.Duration {
	return rand.N(min(max(age, busyPause), maxAccountPause))
}

func (r *Receiver) topic() string { return "payonce.webhook." + r.cfg.Source }

// enqueue runs a statement that may return a ticket, and commits it with an outbox message.
// The message is "ticket:event id"; the payload stays in the event's row.
func (r *Receiver) enqueue(ctx context.Context, id, sql string, args ...any) (queued bool, err error) {
	t := db.Tx{Options: pgx.TxOptions{IsoLevel: pgx.ReadCommitted}, Idle: queueIdle, First: db.QueueSettings}
	err = db.Retry(ctx, func(ctx context.Context) error {
		return db.Transact(ctx, r.gate, t, func(tx pgx.Tx) error {
			var ticket int
			if err := tx.QueryRow(ctx, sql, args...).Scan(&ticket); err != nil {
				return err
			}
			_, err := r.cfg.Outbox.Add(ctx, tx, outbox.Message{Topic: r.topic(), Payload: fmt.Appendf(nil, "%d:%s", ticket, id)})
			return err
		})
	}, outbox.ErrInvalid)
	if errors.Is(err, pgx.ErrNoRows) {
		return false, nil
	}
	return err == nil, err
}

// requeue gives an unfinished event a new message, since its last one may be dead or dropped.
// The new ticket retires the old message, so redeliveries do not multiply the retries.
func (r *Receiver) requeue(ctx context.Context, e *storedEvent) result {
	if e.recentlyQueued && e.status != StatusFailed {
		return result{outcome: OutcomeQueued}
	}
	queued, err := r.enqueue(ctx, e.ID, requeueSQL, e.Source, e.ID, e.ticket)
	switch {
	case err != nil:
		return internalFailure(err)
	case !queued && e.ticket == 0: // an inline receiver has it, and it was never queued
		return result{outcome: OutcomeInFlight}
	}
	return result{outcome: OutcomeQueued}
}

// handleQueued is the outbox's handler. It makes one attempt at the event that the message names.
func (r *Receiver) handleQueued(ctx context.Context, d outbox.Delivery) error {
	if r.closed.Load() {
		return outbox.Postpone(busyPause)
	}
	number, id, _ := strings.Cut(string(d.Payload), ":")
	ticket, err := strconv.Atoi(number)
	if err != nil || !isName(id, maxIDBytes) {
		return outbox.Permanent(errors.New("webhook: the message names no event"))
	}
	release, ok := r.takeWorkerSlot(ctx)
	if !ok {
		return outbox.Postpone(busyPause)
	}
	started := time.Now()
	hold := r.budget.Hold("event:" + id)
	defer hold.Release()
	e, err := r.load(ctx, id, &hold)
	release()                        // The event may now have to wait for its account, and must not keep a slot meanwhile.
	if errors.Is(err, ErrNotFound) { // The event finished long ago, and was pruned.
		return nil
	}
	if err == nil && ticket < e.ticket { // A newer message has replaced this one.
		return nil
	}
	var res result
	if err != nil {
		res = internalFailure(err)
	} else {
		e.background = true
		res = r.attempt(ctx, e)
	}
	if res.noRoom() {
		return outbox.Postpone(busyPause)
	}
	r.report(ctx, KindAttempt, id, started, res)
	switch res.outcome {
	case OutcomeProcessed, OutcomeDuplicate:
		return nil
	case OutcomeHeld: // the event stays listed as stuck, and a replay adds a new message
		r.addHistory(ctx, &job{Event: Event{Source: r.cfg.Source, ID: id}, started: started}, KindAttempt, res)
		return nil
	case OutcomeInFlight:
		return outbox.Postpone(busyPause)
	case OutcomeAccountBusy:
		return outbox.Postpone(accountPause(time.Since(d.CreatedAt)))
	}
	return workError{id: id, result: res}
}

// takeWorkerSlot waits until a queued HandleTx may use the pool. The workers outnumber its
// connections, and must leave some for new deliveries. In other modes it succeeds at once.
func (r *Receiver) takeWorkerSlot(ctx context.Context) (release func(), ok bool) {
	if r.txSlots == nil {
		return func() {}, true
	}
	ctx, cancel := context.WithTimeout(ctx, r.cfg.Wait)
	defer cancel()
	return func() { <-r.txSlots }, takeSlot(ctx, r.txSlots)
}

// takeSlot waits for a slot until ctx ends. A free slot wins over a context that has ended.
func takeSlot(ctx context.Context, slots chan<- struct{}) bool {
	select {
	case slots <- struct{}{}:
		return true
	default:
	}
	select {
	case slots <- struct{}{}:
		return true
	case <-ctx.Done():
		return false
	}
}

// workError is what the outbox gets for a failed attempt. It wraps the handler's error, so that
// outbox.Permanent and outbox.RetryAfter work, but hides its text, which may quote the payload and
// which the outbox may store unencrypted.
type workError struct {
	id     string
	result result
}

func (e workError) Error() string {
	return fmt.Sprintf("webhook: event %q: %s; see its history and the log", e.id, e.result.outcome)
}

func (e workError) Unwrap() error { return e.result.err }
