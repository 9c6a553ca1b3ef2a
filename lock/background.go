package lock

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/payonce/payonce/internal/batch"
	"github.com/payonce/payonce/internal/private"
	"github.com/payonce/payonce/internal/tasks"
)

// gatherFor is how long background releases collect before they are sent. Nobody waits for them, so
// unlike other calls they can wait for a batch to fill.
const gatherFor = 10 * time.Millisecond

// releaseScript does what redislock's release does. That one can only be sent by a goroutine that
// waits for it.
const releaseScript = `if redis.call("get", KEYS[1]) == ARGV[1] then redis.call("del", KEYS[1]) end return 1`

// releaseQueue holds the locks that are to be freed in the background.
type releaseQueue struct {
	mu      sync.Mutex
	locks   []*Lock
	sending bool
}

// privateLock adds the method that only payonce's own packages call, through private.Of.
type privateLock struct{ *Lock }

type lockPart = private.Part[privateLock]

// ReleaseInBackground is [Lock.Release] without the wait, for a lock that nobody needs next. It is
// freed some 10 ms later, together with others, and [Redis.Close] waits for that.
func (l privateLock) ReleaseInBackground() {
	if l.released.Swap(true) {
		return
	}
	l.watchdog.Stop()
	if !l.locker.queueRelease(l.Lock) {
		l.free()
	}
}

// queueRelease reports false if the queue is full, or the locker is closed.
func (r *Redis) queueRelease(l *Lock) bool {
	q := r.releases
	q.mu.Lock()
	defer q.mu.Unlock()
	q.sending = q.sending || r.tasks.Go(r.sendReleases)
	if !q.sending || len(q.locks) >= batch.MaxQueue || r.tasks.Closed() {
		return false
	}
	q.locks = append(q.locks, l)
	return true
}

// take empties the queue. If it was empty it retires the sender under the same lock, so that nothing is
// queued for a sender that is about to exit.
func (q *releaseQueue) take() (locks []*Lock) {
	q.mu.Lock()
	defer q.mu.Unlock()
	locks, q.locks = q.locks, nil
	q.sending = len(locks) > 0
	return locks
}

// sendReleases runs until the queue is empty. Close cuts its pauses short, but not its work.
func (r *Redis) sendReleases(ctx context.Context) {
	for {
		tasks.Sleep(ctx, gatherFor)
		locks := r.releases.take()
		if len(locks) == 0 {
			return
		}
		for some := range slices.Chunk(locks, batch.MaxRows) {
			r.freeAll(context.WithoutCancel(ctx), some)
		}
	}
}

// freeAll frees locks in one round trip. Each has a command of its own, since in a cluster they lie on
// different servers.
func (r *Redis) freeAll(ctx context.Context, locks []*Lock) {
	if !r.down.Load() {
		ctx, cancel := context.WithTimeout(ctx, r.pipe.scripts.Timeout)
		defer cancel()
		pipe := r.pipe.Pipeline()
		for _, l := range locks {
			pipe.Eval(ctx, releaseScript, []string{l.held.Key()}, l.held.Token())
		}
		_, err := pipe.Exec(ctx)
		if err == nil {
			return
		}
		r.markDown(err)
	}
	for _, l := range locks {
		r.releaseLater(l.held.Key(), l.held.Token(), l.opts.TTL)
	}
}
