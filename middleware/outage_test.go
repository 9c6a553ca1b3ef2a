package middleware_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/gin-gonic/gin"
	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/payonce/payonce/internal/testsupport/apitest"
	"github.com/payonce/payonce/internal/testsupport/servers"
	"github.com/payonce/payonce/internal/testsupport/testenv"
	"github.com/payonce/payonce/records"
)

var faults = map[string]func(*testenv.Proxy){"down": (*testenv.Proxy).Cut, "silent": (*testenv.Proxy).Silence}

// client has go-redis's defaults, under which it ignores deadlines.
func client(t *testing.T, addr string) *redis.Client {
	rdb := redis.NewClient(&redis.Options{Addr: addr})
	t.Cleanup(func() { _ = rdb.Close() })
	return rdb
}

func TestAHandlerKeepsItsKeyAcrossSeveralLeases(t *testing.T) {
	for _, fault := range []string{"none", "Redis flushed", "Redis stopped", "no Redis", "pool exhausted"} {
		t.Run(fault, func(t *testing.T) {
			w, gate := apitest.New(t), apitest.NewGate(t)
			server := testenv.OwnRedis(t)
			rdb := client(t, server.Addr())
			opts := options{Config: config{Lease: apitest.Lease, Rerun: true, Wait: 3 * apitest.Lease}, NoRedis: true}
			if fault != "no Redis" {
				opts.Redis = rdb
			}
			owner, rival := w.Start(opts, gate.Before(apitest.Created)), w.Start(opts, apitest.Created)
			running := owner.Go(request{Key: "k"})
			ctx := gate.Entered()

			var undo []func()
			switch fault {
			case "Redis flushed":
				require.NoError(t, rdb.FlushAll(ctx).Err())
			case "Redis stopped":
				server.Kill()
			case "pool exhausted":
				for range owner.Pool.Config().MaxConns {
					conn, err := owner.Pool.Acquire(ctx)
					require.NoError(t, err)
					undo = append(undo, conn.Release)
					defer conn.Release()
				}
			}
			rival.Pay("k").RequireRefusal(t, 409, "idempotency_key_in_use")
			require.NoError(t, ctx.Err())
			require.Equal(t, records.Running, w.Record("k").State)
			if fault == "Redis flushed" {
				require.EqualValues(t, 1, rdb.Exists(ctx, w.KeyLock("k")).Val(), "the lock was retaken")
			}

			for _, release := range undo {
				release()
			}
			gate.Open()
			first := running().RequireFresh(t, 201)
			rival.Pay("k").RequireReplayOf(t, first)
			if strings.HasPrefix(fault, "Redis") {
				assert.True(t, owner.Event(0).LockLost)
			}
			w.RequireRuns(1)
		})
	}
}

func TestAHandlerKeepsItsKeyAcrossASentinelFailover(t *testing.T) {
	w, gate := apitest.New(t), apitest.NewGate(t)
	sentinel, err := servers.StartSentinel(t.Context())
	require.NoError(t, err)
	t.Cleanup(sentinel.Stop)
	rdb := sentinel.Client()
	t.Cleanup(func() { _ = rdb.Close() })
	opts := options{Config: config{Lease: 2 * apitest.Lease, Rerun: true, Wait: time.Minute}, Redis: rdb}
	owner, rival := w.Start(opts, gate.Before(apitest.Created)), w.Start(opts, apitest.Created)
	running := owner.Go(request{Key: "k"})
	ctx := gate.Entered()
	duplicate := rival.Go(request{Key: "k"})

	require.NoError(t, sentinel.Failover(t.Context()))
	rival.Pay("other").RequireFresh(t, 201)
	require.NoError(t, rdb.Del(ctx, w.KeyLock("k")).Err()) // as if the replica had lagged
	apitest.Eventually(t, "the lock on the new master", func() bool { return rdb.Exists(ctx, w.KeyLock("k")).Val() == 1 })
	require.NoError(t, ctx.Err())
	gate.Open()
	first := running().RequireFresh(t, 201)
	duplicate().RequireReplayOf(t, first)
	w.RequireRuns(2)
}

func TestWithoutRedisNewKeysAndReplaysAreStillServed(t *testing.T) {
	for name, fault := range faults {
		t.Run(name, func(t *testing.T) {
			w := apitest.New(t)
			proxy := testenv.NewProxy(t, testenv.OwnRedis(t).Addr())
			api := w.Start(options{Redis: client(t, proxy.Addr())}, apitest.Created)
			before := api.Pay("before").RequireFresh(t, 201)

			fault(proxy)
			during := api.Pay("during").RequireFresh(t, 201)
			api.Pay("before").RequireReplayOf(t, before)
			api.Pay("during").RequireReplayOf(t, during)
			assert.True(t, api.Event(1).RedisBypassed)
			assert.False(t, api.Event(2).RedisBypassed, "a replay never touches Redis")
			assert.Contains(t, api.Log(), "Redis is not answering")
			w.RequireRuns(2)

			proxy.Heal()
			n := 3
			apitest.Eventually(t, "the lock to be used again", func() bool {
				n++
				api.Pay(fmt.Sprint(n)).RequireFresh(t, 201)
				return !api.Event(n).RedisBypassed
			})
		})
	}
}

func TestWithoutPostgresNoHandlerRunsAndTheKeyStaysUsable(t *testing.T) {
	for name, fault := range faults {
		t.Run(name, func(t *testing.T) {
			w := apitest.New(t)
			url, proxy := testenv.ProxyURL(t, w.URL)
			api := w.Start(options{URL: url}, apitest.Created)
			api.Pay("old").RequireFresh(t, 201)

			fault(proxy)
			old, fresh := api.Go(request{Key: "old"}), api.Go(request{Key: "new"})
			for _, reply := range []apitest.Reply{old(), fresh()} {
				reply.RequireRefusal(t, 503, "idempotency_store_unavailable").RequireRetry(t, "true")
				assert.NotContains(t, reply.Body, "127.0.0.1")
			}
			w.RequireRuns(1)

			proxy.Heal()
			apitest.Eventually(t, "the retry to run", func() bool { return api.Pay("new").Status == 201 })
			w.RequireRuns(2)
		})
	}
}

func TestACommitWhoseReplyIsLostStillRunsOnceAndAnswers(t *testing.T) {
	// The route travels only with the claim, and the body only with the completion.
	for commit, marker := range map[string]string{"claim": "POST /pay", "completion": "the handler's own"} {
		t.Run(commit, func(t *testing.T) {
			w := apitest.New(t)
			url, proxy := testenv.ProxyURL(t, w.URL)
			api := w.Start(options{URL: url}, answering(201))
			dropped := proxy.DropReplyTo(onTheWire(marker))
			first := api.Pay("k").RequireFresh(t, 201)
			apitest.Receive(t, dropped)
			assert.False(t, api.Event(0).Unsaved)
			api.Pay("k").RequireReplayOf(t, first)
			w.RequireRuns(1)
		})
	}
}

// onTheWire is how text appears in a statement's arguments: the exec mode sends bytea as hex.
func onTheWire(text string) []byte {
	if testenv.Topology("pgbouncer") && !strings.HasPrefix(text, "POST") {
		return fmt.Appendf(nil, "%x", text)
	}
	return []byte(text)
}

func TestAResponseThatCannotBeStoredIsSentAndSavedLater(t *testing.T) {
	w := apitest.New(t)
	url, proxy := testenv.ProxyURL(t, w.URL)
	api := w.Start(options{URL: url}, func(c *gin.Context) { proxy.Cut(); apitest.Created(c) })
	first := api.Pay("k").RequireFresh(t, 201)
	assert.Empty(t, first.Header.Get("Idempotency-Key-Expires"), "nothing is certain yet")
	assert.True(t, api.Event(0).Unsaved)
	require.Equal(t, records.Running, w.Record("k").State)

	proxy.Heal()
	w.Start(options{}, apitest.Created).Pay("k").RequireReplayOf(t, first)
	w.RequireRuns(1)
}

func TestAnAttemptThatCanProveNothingIsCancelledAndKeepsItsAnswerBack(t *testing.T) {
	w := apitest.New(t)
	url, proxy := testenv.ProxyURL(t, w.URL)
	api := w.Start(options{URL: url, NoRedis: true, Config: config{Lease: apitest.Lease}}, func(c *gin.Context) {
		proxy.Cut()
		<-c.Request.Context().Done()
		assert.ErrorContains(t, context.Cause(c.Request.Context()), "neither its lease nor its lock")
		c.String(201, "paid")
	})
	api.Pay("k").RequireRefusal(t, 503, "idempotency_store_unavailable")
	w.AwaitState("k", records.Unknown)

	proxy.Heal()
	w.AwaitState("k", records.Finished)
	api.Pay("k").RequireReplayOf(t, apitest.Reply{Status: 201, Body: "paid"})
	w.RequireRuns(1)
}

func TestNoHandlerRunsWhileAnotherHoldsTheKeysLock(t *testing.T) {
	w := apitest.New(t)
	rdb := testenv.Redis(t)
	api := w.Start(options{Redis: rdb, Config: config{Wait: 50 * time.Millisecond}}, apitest.Created)
	require.NoError(t, rdb.Set(t.Context(), w.KeyLock("k"), "another", time.Minute).Err())
	api.Pay("k").RequireRefusal(t, 409, "idempotency_key_in_use")
	require.Equal(t, records.Released, w.Record("k").State)
	w.RequireRuns(0)

	require.NoError(t, rdb.Del(t.Context(), w.KeyLock("k")).Err())
	api.Pay("k").RequireFresh(t, 201)
	w.RequireRuns(1)
}

func TestNoGoroutineOutlivesClose(t *testing.T) {
	w, gate := apitest.Serial(t), apitest.NewGate(t)
	url, proxy := testenv.ProxyURL(t, w.URL)
	server := testenv.OwnRedis(t)
	opts := options{URL: url, Redis: client(t, server.Addr()), Config: config{Lease: apitest.Lease, Wait: apitest.Lease}}
	opts.Records.PruneInterval = time.Millisecond
	api := w.Start(opts, gate.Before(apitest.Created))

	// Set every kind of background work going: renewals, a watcher, a probe, an unsaved response.
	running := api.Go(request{Key: "k"})
	gate.Entered()
	api.Pay("k")
	server.Kill()
	proxy.Cut()
	gate.Open()
	running()
	require.True(t, api.Event(1).Unsaved)
	const background = "tasks.(*Group).Go.func"
	require.Contains(t, stacks(), background)

	api.Close()
	api.Store.Close()
	api.Locker.Close()
	assert.NotContains(t, stacks(), background)
}

// stacks describes all other goroutines, after giving those that are ending a moment to.
func stacks() string { return fmt.Sprint(goleak.Find()) }
