package webhook

import (
	"context"
	"slices"
	"sync"
	"time"
)

// maxQueuedPerAccount bounds the events that wait for one account in one receiver.
const maxQueuedPerAccount = 1024

// accountQueues lets one event of each account go on to the database, and keeps the others waiting
// in memory, in order of arrival. It only saves connections: the database's lock still decides.
type accountQueues struct {
	mu     sync.Mutex
	byName map[string]*accountQueue // only those in use
}

type accountQueue struct {
	turns    []*turn       // the first is under way
	since    time.Time     // when the first began
	lastTook time.Duration // how long the one before it took
}

// turn is one event's place in its account's queue.
type turn struct {
	eventID string
	ready   chan struct{} // closed when it is the first
	leave   func()        // may be called again
}

// join adds an event to its account's queue, or returns the outcome that refuses it. If maxDelay is
// not zero, an event that is likely to wait for longer is refused at once.
func (a *accountQueues) join(account, eventID string, maxDelay time.Duration) (*turn, Outcome) {
	a.mu.Lock()
	defer a.mu.Unlock()
	t := &turn{eventID: eventID, ready: make(chan struct{})}
	q := a.byName[account]
	switch {
	case q == nil:
		q = &accountQueue{since: time.Now()}
		a.byName[account] = q
		close(t.ready)
	case slices.ContainsFunc(q.turns, func(other *turn) bool { return other.eventID == eventID }):
		return nil, OutcomeInFlight
	case len(q.turns) >= maxQueuedPerAccount, maxDelay > 0 && q.likelyDelay() > maxDelay:
		return nil, OutcomeAccountBusy
	}
	q.turns = append(q.turns, t)
	t.leave = sync.OnceFunc(func() { a.remove(account, t) })
	return t, ""
}

func (q *accountQueue) likelyDelay() time.Duration {
	return time.Duration(len(q.turns)) * max(q.lastTook, time.Since(q.since))
}

func (a *accountQueues) remove(account string, t *turn) {
	a.mu.Lock()
	defer a.mu.Unlock()
	q := a.byName[account]
	i := slices.Index(q.turns, t)
	q.turns = slices.Delete(q.turns, i, i+1)
	switch {
	case len(q.turns) == 0:
		delete(a.byName, account)
	case i == 0:
		q.lastTook, q.since = time.Since(q.since), time.Now()
		close(q.turns[0].ready)
	}
}

// wait reports whether the turn came within d.
func (t *turn) wait(ctx context.Context, d time.Duration) bool {
	select {
	case <-t.ready:
		return true
	default:
	}
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-t.ready:
		return true
	case <-ctx.Done():
		return false
	case <-timer.C:
		return false
	}
}
