package webhook

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payonce/payonce/internal/budget"
	"github.com/payonce/payonce/internal/db"
)

// deliver handles one verified event, or queues it if the receiver has an outbox. It first assumes
// that the event is new, as most are, and looks it up only if that turns out wrong.
func (r *Receiver) deliver(ctx context.Context, j *job) result {
	res, first := r.deliverFirst(ctx, j)
	if first {
		return res
	}
	res = r.deliverAgain(ctx, j)
	if res.outcome != OutcomeUnavailable {
		r.addHistory(ctx, j, KindDelivery, res)
	}
	return res
}

// deliverFirst treats the event as new, and reports false if it is not.
func (r *Receiver) deliverFirst(ctx context.Context, j *job) (res result, first bool) {
	if r.cfg.Outbox == nil && r.cfg.HandleTx != nil {
		res = r.attemptTx(ctx, j, claimNewSQL)
		return res, res.outcome != OutcomeInFlight
	}
	stored, err := r.store(ctx, j)
	switch {
	case err != nil:
		return internalFailure(err), true
	case !stored:
		return result{}, false
	case r.cfg.Outbox != nil:
		return result{outcome: OutcomeQueued}, true
	}
	return r.attemptLeased(ctx, j), true
}

func (r *Receiver) deliverAgain(ctx context.Context, j *job) result {
	known, err := r.load(ctx, j.ID, j.hold)
	if errors.Is(err, ErrNotFound) {
		return result{outcome: OutcomeInFlight} // the first delivery has not committed
	}
	if err != nil {
		return internalFailure(err)
	}
	var res result
	changed := !bytes.Equal(known.digest[:], j.digest[:])
	if !changed && !known.hasPayload { // The same bytes are here already.
		known.Payload, known.hasPayload = j.Payload, true
	}
	if changed && r.cfg.RefuseChanged {
		res.outcome = OutcomeChanged
	} else {
		res = r.resume(ctx, known)
	}
	res.changed = changed
	return res
}

// resume queues or runs a stored event again, for a redelivery or a replay.
func (r *Receiver) resume(ctx context.Context, e *storedEvent) result {
	if r.cfg.Outbox != nil && e.status != StatusDone {
		return r.requeue(ctx, e)
	}
	return r.attempt(ctx, e)
}

// attempt runs the handler on the stored payload, unless the event is done or another attempt has
// it.
func (r *Receiver) attempt(ctx context.Context, e *storedEvent) result {
	switch e.status {
	case StatusDone:
		return result{outcome: OutcomeDuplicate}
	case StatusRunning:
		return result{outcome: OutcomeInFlight}
	}
	if err := r.loadPayload(ctx, e); err != nil {
		return internalFailure(err)
	}
	if r.cfg.Handle != nil {
		return r.attemptLeased(ctx, &e.job)
	}
	return r.attemptTx(ctx, &e.job, claimStoredSQL)
}

// storeSQL looks before it inserts, since ON CONFLICT would wait for a handler's transaction.
const storeSQL = `
INSERT INTO payonce.processed_events (source, event_id, event_type, payload_hash, payload, status, ticket, queued_at)
SELECT $1::text, $2::text, $3, $4, $5, 'pending', $6::integer, CASE WHEN $6 > 0 THEN now() END
WHERE NOT EXISTS (SELECT FROM payonce.processed_events WHERE source = $1 AND event_id = $2)
ON CONFLICT DO NOTHING
RETURNING ticket`

// store saves a new event as pending, and with an outbox queues it too.
func (r *Receiver) store(ctx context.Context, j *job) (stored bool, err error) {
	if r.cfg.Outbox != nil {
		return r.enqueue(ctx, j.ID, storeSQL, j.row(1)...)
	}
	err = r.write(ctx, func(b *pgx.Batch) { b.Queue(storeSQL, j.row(0)...).Exec(db.Affected(&stored)) })
	return stored, err
}

// storedEvent is an event as the database has it. A done or a large one comes without its payload.
type storedEvent struct {
	job
	status       Status
	hasPayload   bool
	payloadBytes int64
	// ticket counts the event's outbox messages. Each message carries its number, and a worker
	// drops any but the newest.
	ticket int
	// recentlyQueued says that its newest outbox message is too young to have been given up on.
	recentlyQueued bool
}

// loadSQL gets a payload's length without reading the payload.
const loadSQL = `
SELECT ` + statusSQL + `, ticket, coalesce(queued_at > now() - interval '1 minute', false),
	now() - received_at, event_type, payload_hash, octet_length(payload),
	CASE WHEN status <> 'done' AND octet_length(payload) <= ` + maxUncountedSQL + ` THEN payload END
FROM payonce.processed_events WHERE source = $1 AND event_id = $2`

// load reads a stored event, and sees only what would survive a failover. A provider never resends
// an event that it was told is done, so that answer must not rest on a row that can be lost.
func (r *Receiver) load(ctx context.Context, id string, hold *budget.Hold) (*storedEvent, error) {
	e := &storedEvent{job: job{Event: Event{Source: r.cfg.Source, ID: id}, hold: hold, started: time.Now()}}
	// The row has the payload, and no statement replaces it, so the claim need not send it back.
	e.sealedPayload = []byte{}
	var stored []byte
	err := readEvent(ctx, r.write, loadSQL, e.Event,
		&e.status, &e.ticket, &e.recentlyQueued, &e.age, &e.Type, &e.sealedDigest, &e.payloadBytes, &stored)
	if err != nil {
		return nil, err
	}
	digest, err := e.open(r.cfg.Keyring, columnHash, e.sealedDigest)
	copy(e.digest[:], digest)
	e.hasPayload = stored != nil
	if err == nil && e.hasPayload {
		e.Payload, err = e.open(r.cfg.Keyring, columnPayload, stored)
	}
	return e, err
}

// catchPanic turns a panic into an error, so that it ends one attempt and not a worker's process.
func catchPanic(fn func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = fmt.Errorf("panic: %v\n%s", value, debug.Stack())
		}
	}()
	return fn()
}

// write runs statements for new work, and retries them, so they must be safe to repeat. It goes
// through the gate, which holds it back while commits are stalled.
func (r *Receiver) write(ctx context.Context, queue func(*pgx.Batch)) error {
	return db.Retry(ctx, func(ctx context.Context) error { return db.Write(ctx, r.gate, queue) })
}

// writeResult is write for the result of a handler that has already run. It bypasses the gate,
// because storing the result is worth a try even while commits are stalled.
func (r *Receiver) writeResult(ctx context.Context, queue func(*pgx.Batch)) error {
	return db.Retry(ctx, func(ctx context.Context) error { return db.Write(ctx, db.Fallback{r.cfg.Pool, r.spare}, queue) })
}
