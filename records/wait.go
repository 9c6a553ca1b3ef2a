package records

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/payonce/payonce/hashing"
	"github.com/payonce/payonce/internal/batch"
	"github.com/payonce/payonce/internal/db"
)

// pollInterval is the longest that a waiter takes to notice that another process has completed its
// record. Unlike LISTEN, polling needs no connection of its own, works behind PgBouncer and cannot
// miss a message.
const pollInterval = 50 * time.Millisecond

// Wait blocks until the request's record is no longer running, and returns it. It holds no
// connection: one watcher reads all the awaited records of this process together.
//
// It returns [ErrInUse] when ctx ends or too many are waiting, and [ErrNotFound] if there is
// no record.
func (s *Store) Wait(ctx context.Context, req Request) (Found, error) {
	if ctx.Err() != nil {
		return Found{}, ErrInUse
	}
	id := watchID{req.KeyHash, req.Fingerprint}
	w := s.watcher.join(id, req.Scope)
	if w == nil {
		return Found{}, ErrInUse
	}
	defer s.watcher.leave(id, req.Scope, w)
	select {
	case <-w.done:
		return s.collect(ctx, id.key, w)
	case <-ctx.Done():
		return Found{}, ErrInUse
	}
}

// collect gives one waiter the result of its watch. A large response is read once for all of them, by the
// first that has room for it. Were it read by the watcher, every other record's waiters would wait too.
func (s *Store) collect(ctx context.Context, key hashing.KeyHash, w *watch) (Found, error) {
	found, err := w.found, w.err
	if err != nil || w.answer == nil {
		return found, err
	}
	if err := holdResponse(ctx, w.answer); err != nil || !w.answer.large() {
		return found, err
	}
	w.readOnce.Do(func() { w.large, w.readErr = s.largeResponse(context.WithoutCancel(ctx), key, w.answer) })
	found.Response = w.large
	return found, w.readErr
}

// watcher polls the records that this process's duplicates are waiting for, all in one query.
type watcher struct {
	store      *Store
	maxWaiters int
	wakeup     chan struct{}

	mu      sync.Mutex
	watches map[watchID]*watch
	waiters int
	byScope map[string]int
	polling bool
}

type watchID struct {
	key         hashing.KeyHash
	fingerprint hashing.Fingerprint
}

// watch is shared by the waiters on one record. Its result is set before done is closed.
type watch struct {
	waiters int
	done    chan struct{}
	watchResult

	readOnce sync.Once
	large    *Response
	readErr  error
}

type watchResult struct {
	found  Found
	answer *lookupRow // nil unless the record has a response for these waiters
	err    error
}

func (w *watcher) init(s *Store, maxWaiters int) {
	w.store, w.maxWaiters = s, maxWaiters
	w.wakeup = make(chan struct{}, 1)
	w.watches, w.byScope = map[watchID]*watch{}, map[string]int{}
}

// join adds a waiter, and starts polling if it is the first. It returns nil if there are too many
// waiters, or the store is closed.
func (w *watcher) join(id watchID, scope string) *watch {
	w.mu.Lock()
	defer w.mu.Unlock()
	// The last hundredth is kept from the scope that has most of the places, so that others can still wait.
	if w.waiters >= w.maxWaiters || (w.waiters >= w.maxWaiters-w.maxWaiters/100 && w.byScope[scope] > w.maxWaiters/2) {
		return nil
	}
	if !w.polling && !w.store.tasks.Go(w.poll) {
		return nil
	}
	w.polling = true
	if w.watches[id] == nil {
		w.watches[id] = &watch{done: make(chan struct{})}
	}
	w.waiters++
	w.byScope[scope]++
	w.watches[id].waiters++
	return w.watches[id]
}

func (w *watcher) leave(id watchID, scope string, left *watch) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.waiters--
	if w.byScope[scope]--; w.byScope[scope] == 0 {
		delete(w.byScope, scope)
	}
	left.waiters--
	if left.waiters == 0 && w.watches[id] == left {
		delete(w.watches, id)
	}
}

// wake makes the watcher read now, instead of at the next poll, if anyone waits for this record.
func (w *watcher) wake(req Request) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.watches[watchID{req.KeyHash, req.Fingerprint}] != nil {
		select {
		case w.wakeup <- struct{}{}:
		default:
		}
	}
}

// poll runs while anyone waits. After Close its reads fail, and the waiters get that error.
func (w *watcher) poll(ctx context.Context) {
	for {
		select {
		case <-time.After(pollInterval):
		case <-w.wakeup:
		case <-ctx.Done():
		}
		w.mu.Lock()
		ids := slices.Collect(maps.Keys(w.watches))
		w.polling = len(ids) > 0
		w.mu.Unlock()
		if len(ids) == 0 {
			return
		}
		for chunk := range slices.Chunk(ids, batch.MaxRows) {
			if err := w.check(ctx, chunk); err != nil {
				for _, id := range ids {
					w.notify(id, watchResult{err: fmt.Errorf("records: wait: %w", err)})
				}
				break
			}
		}
	}
}

func (w *watcher) check(ctx context.Context, ids []watchID) error {
	var rows []lookupRow
	err := db.Retry(ctx, func(ctx context.Context) (err error) {
		rows, err = w.store.read(ctx, column(ids, func(id watchID) []byte { return id.key[:] }))
		return err
	})
	if err != nil {
		return err
	}
	for i, id := range ids {
		row := &rows[i]
		switch {
		case !row.state.Valid:
			w.notify(id, watchResult{err: ErrNotFound})
		case State(row.state.String) != Running:
			found, answers, err := w.store.decode(id.key, id.fingerprint, row)
			result := watchResult{found: found, err: err}
			if answers {
				result.answer = new(*row) // a copy, so that a slow waiter does not keep the other rows
			}
			w.notify(id, result)
		}
	}
	return nil
}

// notify gives a record's waiters their result, and stops watching it.
func (w *watcher) notify(id watchID, result watchResult) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if waiting := w.watches[id]; waiting != nil {
		delete(w.watches, id)
		waiting.watchResult = result
		close(waiting.done)
	}
}
