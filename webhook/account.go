package webhook

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payonce/payonce/internal/db"
)

const (
	// backgroundWait is how long a worker or a replay waits for an account. They have other accounts'
	// events to get on with, and this one will come up again. It is a little over the outbox's poll
	// interval, so that the events that do wait keep the account busy until the next are fetched.
	backgroundWait = 250 * time.Millisecond
	// patienceDivisor lets a stored event wait in Postgres for a tenth of its age, if that is longer. Each try
	// starts at the back of the lock's queue, so a short wait would never get a lock that is always in demand.
	patienceDivisor = 10
	// lookUpAfter is how long a delivery waits for its account before it checks that it is not a
	// duplicate, which needs no account. Most waits are shorter, and are spared the query.
	lookUpAfter = 50 * time.Millisecond
)

var errNoConnection = errors.New("webhook: the receiver's share of the pool is in use")

// accountWait is what an attempt knows about its event's account.
type accountWait struct {
	name     string    // empty if there is nothing to lock
	err      error     // a panic in Config.Account, which fails the attempt
	deadline time.Time // when to stop waiting for it
	leave    func()    // lets the account's next event go on; may be called again
	// lockDeadline is when to stop waiting in Postgres. It may be later, since permits keep such waits few.
	lockDeadline time.Time
}

// awaitAccount waits, without a connection, until the receiver's earlier events of the same account
// have ended. Unless the result has an outcome, the caller goes on to lock the account in the
// database, and must call leave. assumedNew says that nobody has looked the event up yet.
func (r *Receiver) awaitAccount(ctx context.Context, j *job, assumedNew bool) (accountWait, result) {
	limit, maxDelay := r.cfg.Wait, time.Duration(0)
	if j.background {
		limit = min(limit, backgroundWait)
		maxDelay = limit
	}
	account := accountWait{deadline: time.Now().Add(limit), leave: func() {}}
	account.lockDeadline = time.Now().Add(min(max(limit, j.age/patienceDivisor), r.cfg.Wait))
	account.name, account.err = r.account(j.Event)
	if account.name == "" {
		return account, result{}
	}
	// While commits are stalled, events must fail together, and not one after another.
	if err := r.passGate(ctx); err != nil {
		return account, internalFailure(err)
	}
	// The events that wait for one account must not take all the memory either.
	if !j.hold.Move("account:" + account.name) {
		return account, result{outcome: OutcomeAccountBusy}
	}
	t, refusal := r.accounts.join(account.name, j.ID, maxDelay)
	if refusal != "" {
		return account, result{outcome: refusal}
	}
	var res result
	switch {
	case assumedNew && !t.wait(ctx, min(limit, lookUpAfter)) && r.isStored(ctx, j.Event, account.deadline):
		res.outcome = OutcomeInFlight
	case !t.wait(ctx, time.Until(account.deadline)):
		res.outcome = OutcomeAccountBusy
	case r.gate.Shut():
		res = internalFailure(db.ErrShut)
	}
	if res.outcome != "" {
		t.leave()
		return account, res
	}
	// The database takes the account from a handler that ignores its deadline, so the queue must too.
	overdue := time.AfterFunc(r.cfg.HandlerTimeout+r.cfg.Lease, t.leave)
	account.leave = func() {
		overdue.Stop()
		t.leave()
	}
	return account, result{}
}

// account returns the name to lock for the event, or "".
func (r *Receiver) account(event Event) (name string, err error) {
	if r.cfg.Account == nil {
		return "", nil
	}
	err = catchPanic(func() error {
		name = r.cfg.Account(event)
		return nil
	})
	return name, err
}

func (r *Receiver) passGate(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, db.Budget)
	defer cancel()
	return r.gate.Pass(ctx)
}

const isStoredSQL = `SELECT FROM payonce.processed_events WHERE source = $1 AND event_id = $2`

// isStored is only a hint, and false after an error. No answer rests on it.
func (r *Receiver) isStored(ctx context.Context, event Event, deadline time.Time) bool {
	return r.whileBusy(ctx, deadline, func() error {
		ctx, cancel := context.WithTimeout(ctx, db.RoundTripTimeout)
		defer cancel()
		return readEvent(ctx, r.inbox.read, isStoredSQL, event)
	}) == nil
}

// whileBusy runs a query for an event whose account is busy. Such events come in floods, so only a
// few of their queries use the pool at once, and the others wait for that until the deadline.
func (r *Receiver) whileBusy(ctx context.Context, deadline time.Time, query func() error) error {
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	if !takeSlot(ctx, r.busySlots) {
		return errNoConnection
	}
	defer func() { <-r.busySlots }()
	return query()
}

// storeBusy keeps a new event whose account stayed busy, so that it is listed if it is never resent.
func (r *Receiver) storeBusy(ctx context.Context, j *job) error {
	return r.whileBusy(ctx, time.Now().Add(db.Budget), func() error {
		return r.writeResult(ctx, func(b *pgx.Batch) { queueUnfinished(b, j, StatusPending, 0) })
	})
}
