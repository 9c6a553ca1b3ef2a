package webhook_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/require"

	"github.com/payonce/payonce/lock"
	"github.com/payonce/payonce/webhook"
)

const (
	sharedPoolSize = 16
	lockWaiters    = `pg_stat_activity WHERE datname = current_database() AND wait_event = 'advisory'`
)

// sharedPool is the application's pool, which its receivers use too.
func (r *rig) sharedPool() *pgxpool.Pool {
	cfg := r.pool.Config()
	cfg.MaxConns = sharedPoolSize
	pool, err := pgxpool.NewWithConfig(r.t.Context(), cfg)
	require.NoError(r.t, err)
	r.t.Cleanup(pool.Close)
	return pool
}

// byAccount reads the account from an id such as "alice/7", and counts its calls.
func byAccount(pool *pgxpool.Pool, calls *atomic.Int64) func(*webhook.Config) {
	return func(c *webhook.Config) {
		c.Pool = pool
		c.Account = func(e webhook.Event) string {
			calls.Add(1)
			account, _, _ := strings.Cut(e.ID, "/")
			return account
		}
	}
}

// lockAccounts takes the accounts' locks as the application would, until unlock is called.
func (r *rig) lockAccounts(accounts ...string) (unlock func()) {
	tx, err := r.pool.BeginTx(r.t.Context(), pgx.TxOptions{IsoLevel: pgx.ReadCommitted})
	require.NoError(r.t, err)
	for _, account := range accounts {
		require.NoError(r.t, lock.Tx(r.t.Context(), tx, account))
	}
	return func() { _ = tx.Rollback(context.Background()) }
}

func TestAFloodForOneAccountLeavesThePoolAndTheWorkersToOthers(t *testing.T) {
	eachMode(t, func(t *testing.T, r *rig) {
		flood := 300
		if r.queued {
			flood = 12 // three times the rig's workers
		}
		pool, g := r.sharedPool(), newGate()
		defer g.open()
		var arrived atomic.Int64
		receiver := r.start(func(ctx context.Context, e webhook.Event) error {
			if e.ID == "hot/first" {
				return g.work(ctx, e)
			}
			return nil
		}, byAccount(pool, &arrived), func(c *webhook.Config) { c.Wait = time.Hour })
		require.Equal(t, 200, post(receiver, "hot/done", "{}").Code)
		r.await(webhook.StatusDone, 1)
		answers := []<-chan int{postLater(receiver, "hot/first")}
		receive(t, g.entered)
		for n := range flood {
			answers = append(answers, postLater(receiver, fmt.Sprint("hot/", n)))
		}
		r.until("the flood", func() bool { return arrived.Load() >= int64(flood+2) })
		r.until("a quiet pool", func() bool { return pool.Stat().AcquiredConns() <= 1 })
		require.Zero(t, r.count(lockWaiters))

		before := pool.Stat().AcquireCount()
		require.Equal(t, 200, post(receiver, "cold/1", "{}").Code)
		r.await(webhook.StatusDone, 2)
		require.Equal(t, 200, post(receiver, "hot/done", "{}").Code, "a duplicate does not wait for the account")
		require.Equal(t, r.unprocessed(409), post(receiver, "hot/first", "{}").Code)
		if !r.queued {
			require.LessOrEqual(t, pool.Stat().AcquireCount()-before, int64(flood+50), "waiting events do not poll")
		}

		g.open()
		for _, answer := range answers {
			require.Equal(t, 200, receive(t, answer))
		}
		r.until("every effect", func() bool { return r.count("effects") == flood+3 })
	})
}

func TestReceiversOnOnePoolWaitForLocksOnAQuarterOfIt(t *testing.T) {
	t.Parallel()
	const sources, each = 4, 10
	r := newRig(t, mode{tx: true})
	pool := r.sharedPool()
	var accounts []string
	for n := range sources * each {
		accounts = append(accounts, fmt.Sprint("account-", n))
	}
	unlock := r.lockAccounts(accounts...)
	defer unlock()

	var arrived atomic.Int64
	var receivers []http.Handler
	for n := range sources {
		receivers = append(receivers, r.start(succeed, byAccount(pool, &arrived), func(c *webhook.Config) { c.Source = fmt.Sprint("tenant-", n) }))
	}
	var answers []<-chan int
	for n, account := range accounts {
		answers = append(answers, postLater(receivers[n%sources], account+"/1"))
	}
	r.until("the flood", func() bool { return arrived.Load() >= sources*each && r.count(lockWaiters) >= sharedPoolSize/4 })
	require.Equal(t, 200, post(receivers[0], "free/1", "{}").Code)
	require.Equal(t, sharedPoolSize/4, r.count(lockWaiters))
	require.Equal(t, 1, r.count("effects"), "the application's lock keeps the handlers out")

	unlock()
	for _, answer := range answers {
		require.Equal(t, 200, receive(t, answer))
	}
	require.Equal(t, sources*each+1, r.count("effects"))
}

func TestAReplayForALockedAccountDelaysNoOtherAndIsTriedAgain(t *testing.T) {
	t.Parallel()
	r := newRig(t, mode{tx: true})
	var broken atomic.Bool
	broken.Store(true)
	receiver := r.start(func(context.Context, webhook.Event) error {
		if broken.Load() {
			return context.Canceled
		}
		return nil
	}, byAccount(r.sharedPool(), new(atomic.Int64)), func(c *webhook.Config) { c.Wait = time.Hour })
	for _, id := range []string{"hot/1", "hot/2", "cold/1"} {
		require.Equal(t, 503, post(receiver, id, "{}").Code)
	}
	broken.Store(false)
	unlock := r.lockAccounts("hot")
	defer unlock()
	for _, id := range []string{"hot/1", "hot/2", "cold/1"} {
		_, err := r.inbox.Replay(t.Context(), webhook.Filter{ID: id})
		require.NoError(t, err)
	}
	r.await(webhook.StatusDone, 1)
	unlock()
	r.await(webhook.StatusDone, 3)
}

func TestAHandlerThatNeverReturnsDoesNotKeepItsAccount(t *testing.T) {
	t.Parallel()
	for _, m := range []mode{{tx: true}, {}} {
		r, g := newRig(t, m), newGate()
		defer g.open()
		receiver := r.start(func(ctx context.Context, e webhook.Event) error {
			if e.ID == "hot/1" {
				return g.work(ctx, e)
			}
			return nil
		}, byAccount(r.sharedPool(), new(atomic.Int64)), func(c *webhook.Config) { c.HandlerTimeout, c.Lease = time.Second, time.Second })
		stuck := postLater(receiver, "hot/1")
		receive(t, g.entered)
		require.Equal(t, 200, post(receiver, "hot/2", "{}").Code)
		g.open()
		receive(t, stuck)
	}
}

func TestAnOldQueuedEventKeepsItsPlaceAtALockThatIsNeverFree(t *testing.T) {
	t.Parallel()
	r := newRig(t, mode{tx: true, queued: true})
	r.exec(`ALTER TABLE payonce.processed_events ALTER received_at SET DEFAULT now() - interval '1 hour'`)
	receiver := r.start(succeed, byAccount(r.sharedPool(), new(atomic.Int64)))
	unlock := r.lockAccounts("hot")
	defer unlock()
	const flood = 8 // twice the rig's workers
	for n := range flood {
		require.Equal(t, 200, post(receiver, fmt.Sprint("hot/", n), "{}").Code)
	}
	// If it left the lock's queue sooner, an application that holds the lock for a second at a time could keep it out for ever.
	r.until("a patient waiter", func() bool { return r.count(lockWaiters+` AND query_start < now() - interval '1 second'`) == 1 })
	require.Equal(t, 200, post(receiver, "cold/1", "{}").Code)
	r.await(webhook.StatusDone, 1)
	unlock()
	r.await(webhook.StatusDone, flood+1)
}

func TestAnOldEventsReplayKeepsItsPlaceAtALockThatIsNeverFree(t *testing.T) {
	t.Parallel()
	r := newRig(t, mode{tx: true})
	var tries atomic.Int32
	receiver := r.start(func(context.Context, webhook.Event) error {
		if tries.Add(1) == 1 {
			return context.Canceled
		}
		return nil
	}, byAccount(r.sharedPool(), new(atomic.Int64)))
	require.Equal(t, 503, post(receiver, "hot/1", "{}").Code)
	r.exec(`UPDATE payonce.processed_events SET received_at = now() - interval '1 hour'`)
	unlock := r.lockAccounts("hot")
	defer unlock()
	_, err := r.inbox.Replay(t.Context(), webhook.Filter{ID: "hot/1"})
	require.NoError(t, err)
	r.until("a patient waiter", func() bool { return r.count(lockWaiters+` AND query_start < now() - interval '1 second'`) == 1 })
	unlock()
	r.await(webhook.StatusDone, 1)
}
