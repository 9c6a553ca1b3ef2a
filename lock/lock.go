package lock

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/bsm/redislock"

	"github.com/payonce/payonce/internal/private"
	"github.com/payonce/payonce/internal/tasks"
	"github.com/payonce/payonce/internal/watchdog"
)

// Options describe one hold of a lock.
type Options struct {
	// TTL is how long the lock outlives a holder that died. It is renewed every third of
	// that. Default 15 s.
	TTL time.Duration
	// Wait is how long to wait for another holder. Default: not at all. Waiters are not
	// served in order.
	Wait time.Duration
	// Retake takes a lost lock again when it is free. Someone else may have held it in
	// between, so use it only where something else guards the work.
	Retake bool
	// OnLost is called, on another goroutine and perhaps more than once, when the lock has
	// vanished or has gone unrenewed for a whole TTL. It must not block.
	OnLost func()
}

// Lock is a held lock, which a watchdog renews until Release.
type Lock struct {
	lockPart

	locker   *Redis
	held     *redislock.Lock
	opts     Options
	watchdog *watchdog.Watchdog

	lost     atomic.Bool
	released atomic.Bool
}

// Obtain takes the named lock. It fails with [ErrHeld], [ErrUnavailable] or ctx's error.
// ctx bounds only the taking: the lock is held until Release.
func (r *Redis) Obtain(ctx context.Context, name string, opts Options) (*Lock, error) {
	opts.TTL = cmp.Or(opts.TTL, 15*time.Second)
	if opts.TTL < time.Millisecond {
		return nil, fmt.Errorf("lock: Options.TTL is %v; it must be at least 1ms", opts.TTL)
	}
	if r.down.Load() {
		return nil, ErrUnavailable
	}
	// All tokens must have the same length, because redislock compares only as many bytes of the
	// stored value as the token has.
	key, token := r.prefix+name, rand.Text()
	held, since, err := r.await(ctx, key, token, opts)
	if err != nil {
		if !errors.Is(err, ErrHeld) {
			r.releaseLater(key, token, opts.TTL)
		}
		return nil, err
	}
	l := &Lock{locker: r, held: held, opts: opts}
	l.lockPart = private.New(privateLock{l})
	l.watchdog = watchdog.Start(watchdog.Config{Tasks: r.tasks, TTL: opts.TTL, Since: since, Renew: l.renew, OnLoss: l.onLoss})
	return l, nil
}

// Do runs fn under the named lock. If the lock is lost, fn's context is cancelled with the
// cause [ErrLost], and Do's error includes ErrLost even if fn returned nil.
func (r *Redis) Do(ctx context.Context, name string, opts Options, fn func(ctx context.Context) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	onLost := opts.OnLost
	opts.OnLost = func() {
		cancel(ErrLost)
		if onLost != nil {
			onLost()
		}
	}
	l, err := r.Obtain(ctx, name, opts)
	if err != nil {
		return err
	}
	defer l.Release()
	err = fn(ctx)
	if !l.Held() || errors.Is(context.Cause(ctx), ErrLost) {
		return errors.Join(err, ErrLost)
	}
	return err
}

// await tries for the lock until Options.Wait is over. It polls, because pub/sub drops messages
// across a reconnect. It also returns the time at which the successful try was sent, from which the
// watchdog counts the TTL.
func (r *Redis) await(ctx context.Context, key, token string, opts Options) (*redislock.Lock, time.Time, error) {
	sent := time.Now()
	deadline := sent.Add(opts.Wait)
	held, err := r.try(ctx, key, token, opts.TTL)
	if !errors.Is(err, ErrHeld) {
		return held, sent, err
	}
	defer r.waiters.Add(-1)
	if r.waiters.Add(1) > maxWaiters {
		return nil, sent, err
	}
	for try := 0; errors.Is(err, ErrHeld) && time.Now().Before(deadline); try++ {
		if !tasks.Sleep(ctx, min(tasks.Backoff(try, 2*time.Millisecond, 50*time.Millisecond), time.Until(deadline))) {
			return nil, sent, fmt.Errorf("%w: %w", ErrHeld, ctx.Err())
		}
		sent = time.Now()
		held, err = r.try(ctx, key, token, opts.TTL)
	}
	return held, sent, err
}

// Held reports whether the lock was renewed within its TTL and has not been seen to vanish.
func (l *Lock) Held() bool {
	return !l.released.Load() && !l.lost.Load() && l.watchdog.Held()
}

// Confirm is Held, checked with Redis now. It costs a round trip.
func (l *Lock) Confirm(ctx context.Context) bool {
	return l.Held() && l.held.Refresh(ctx, l.opts.TTL, nil) == nil
}

// Release frees the lock, taking at most Config.Timeout. If Redis does not answer, the lock is
// freed when it does, or by its TTL. Further calls do nothing.
func (l *Lock) Release() {
	if l.released.Swap(true) {
		return
	}
	l.watchdog.Stop()
	l.free()
}

func (l *Lock) free() {
	if !l.locker.down.Load() {
		// "Not held" is no failure: go-redis may send a release twice, and the second finds the
		// lock gone.
		err := l.held.Release(context.Background())
		if err == nil || errors.Is(err, redislock.ErrLockNotHeld) {
			return
		}
		l.locker.markDown(err)
	}
	l.locker.releaseLater(l.held.Key(), l.held.Token(), l.opts.TTL)
}

// renew is the watchdog's Renew. A lock that has vanished is first reported as lapsed. The next
// call then takes it again if Options.Retake is set, and otherwise stops the watchdog.
func (l *Lock) renew(ctx context.Context) error {
	if l.lost.Load() {
		if !l.opts.Retake {
			return watchdog.ErrLost
		}
		if _, err := l.locker.try(ctx, l.held.Key(), l.held.Token(), l.opts.TTL); err != nil {
			return err
		}
		l.lost.Store(false)
		return nil
	}
	err := l.held.Refresh(ctx, l.opts.TTL, nil)
	if errors.Is(err, redislock.ErrNotObtained) {
		return watchdog.ErrLapsed
	}
	return err
}

func (l *Lock) onLoss(error) {
	if !l.lost.Swap(true) && l.opts.OnLost != nil {
		l.opts.OnLost()
	}
}
