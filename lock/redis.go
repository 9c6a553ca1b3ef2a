package lock

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/bsm/redislock"
	"github.com/redis/go-redis/v9"

	"github.com/payonce/payonce/internal/batch"
	"github.com/payonce/payonce/internal/tasks"
)

const (
	probeInterval = 100 * time.Millisecond
	maxWaiters    = 10_000
	maxOrphans    = 1024
)

var (
	// ErrHeld means that someone else held the lock for the whole wait.
	ErrHeld = errors.New("lock: held by another")
	// ErrUnavailable means that Redis did not answer in time, now or a moment ago.
	ErrUnavailable = errors.New("lock: Redis is unavailable")
	// ErrLost means that a lock expired or vanished while it was in use.
	ErrLost = errors.New("lock: lost")

	errUnanswered = errors.New("the pipeline failed before this command was answered")
)

// Config tunes a [Redis]. The zero value suits most.
type Config struct {
	// Prefix starts every Redis key. Default "payonce:". Deployments that share a Redis but
	// not a database need different ones.
	Prefix string
	// Timeout bounds each call to Redis, whatever the client's own settings. Default 500 ms:
	// far above a healthy round trip, and little to add to a payment.
	Timeout time.Duration
	// Logger is told when Redis stops and starts answering. Default slog.Default().
	Logger *slog.Logger
}

// Redis hands out locks. It is safe for concurrent use.
type Redis struct {
	prefix string
	logger *slog.Logger
	tasks  *tasks.Group
	pipe   *pipeline
	client *redislock.Client

	down    atomic.Bool
	waiters atomic.Int32
	orphans atomic.Int32

	releases *releaseQueue // a pointer, so that Redis stays comparable
}

// NewRedis returns a locker on a single server, a Sentinel set or a cluster. It does not
// connect, so a process can start while Redis is down.
func NewRedis(client redis.UniversalClient, cfg Config) *Redis {
	if client == nil {
		panic("lock.NewRedis: the client is nil; pass one from redis.NewClient")
	}
	if cfg.Timeout <= 0 {
		cfg.Timeout = 500 * time.Millisecond
	}
	group := tasks.NewGroup()
	pipe := newPipeline(client, group, cfg.Timeout)
	return &Redis{
		prefix: cmp.Or(cfg.Prefix, "payonce:"),
		logger: cmp.Or(cfg.Logger, slog.Default()),
		tasks:  group,
		pipe:   pipe,
		client: redislock.New(pipe),

		releases: new(releaseQueue),
	}
}

// Close stops all renewals and waits for calls under way and for releases in the background, which
// the client's own time-outs bound. Locks still held run out by themselves. The client stays open.
func (r *Redis) Close() { r.tasks.Close() }

// try makes one attempt at a lock.
func (r *Redis) try(ctx context.Context, key, token string, ttl time.Duration) (*redislock.Lock, error) {
	if r.down.Load() {
		return nil, ErrUnavailable
	}
	held, err := r.client.Obtain(r.pipe.bounded(ctx), key, ttl, &redislock.Options{Token: token})
	switch {
	case err == nil:
		return held, nil
	case errors.Is(err, redislock.ErrNotObtained):
		return nil, ErrHeld
	case ctx.Err() != nil:
		return nil, fmt.Errorf("lock: %w", ctx.Err())
	}
	r.markDown(err)
	return nil, fmt.Errorf("%w: %w", ErrUnavailable, err)
}

// markDown opens a circuit breaker: calls fail at once until a background probe succeeds, so only
// the requests already under way wait for the time-out. A full queue in this process says nothing
// about Redis, and is ignored.
func (r *Redis) markDown(cause error) {
	if errors.Is(cause, batch.ErrRefused) || r.down.Swap(true) {
		return
	}
	r.tasks.Go(func(ctx context.Context) {
		r.logger.Warn("payonce: Redis is not answering", "error", cause)
		for tasks.Sleep(ctx, probeInterval) {
			// A real lock, because a full or read-only Redis still answers PING.
			if _, err := r.client.Obtain(ctx, r.prefix+"probe:"+rand.Text(), time.Second, nil); err == nil {
				r.down.Store(false)
				r.logger.Info("payonce: Redis is answering again")
				return
			}
		}
	})
}

// releaseLater frees an orphan, a lock that a failed call may have left behind, once Redis answers.
// The TTL would free it too, so this only shortens the next holder's wait, and is skipped when
// there are too many.
func (r *Redis) releaseLater(key, token string, ttl time.Duration) {
	if r.orphans.Add(1) > maxOrphans {
		r.orphans.Add(-1)
		return
	}
	started := r.tasks.Go(func(ctx context.Context) {
		defer r.orphans.Add(-1)
		ctx, cancel := context.WithTimeout(ctx, ttl)
		defer cancel()
		for tasks.Sleep(ctx, probeInterval) {
			// redislock is reentrant by token, so this finds the lock if it is ours.
			held, err := r.try(ctx, key, token, time.Second)
			if err == nil {
				_ = held.Release(ctx) // else it is gone in a second
			}
			if !errors.Is(err, ErrUnavailable) {
				return
			}
		}
	})
	if !started {
		r.orphans.Add(-1)
	}
}
