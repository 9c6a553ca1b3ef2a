package release_test

import (
	"context"
	"net/http"
	"testing"
	"time"

	"github.com/gin-gonic/gin"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payonce/payonce/attempt"
	"github.com/payonce/payonce/httpguard"
	"github.com/payonce/payonce/internal/private"
	"github.com/payonce/payonce/internal/schedule"
	"github.com/payonce/payonce/internal/testsupport/apitest"
	"github.com/payonce/payonce/middleware"
	"github.com/payonce/payonce/records"
	"github.com/payonce/payonce/resume"
)

func canceledKeys(t *testing.T, f fleet) {
	status := f.StartRouter(apitest.Options{NoRedis: true}, func(cfg httpguard.Config) http.Handler {
		handler, err := httpguard.Status(cfg)
		require.NoError(t, err)
		return handler
	})
	cancel := func(key string) string {
		return status.Do(apitest.Request{Method: http.MethodDelete, Key: key}).RequireFresh(t, 200).Body
	}
	f.Start(apitest.Options{NoRedis: true}, func(c *gin.Context) {
		assert.NoError(t, attempt.Release(c))
		c.Status(429)
	}).Pay("released").RequireFresh(t, 429)

	for _, key := range []string{"new", "released"} {
		require.JSONEq(t, `{"state":"canceled"}`, cancel(key))
		f.old.Pay(key).RequireRefusal(t, 422, "idempotency_key_reused")
		f.today.Pay(key).RequireRefusal(t, 410, "idempotency_key_canceled")
	}
	require.Zero(t, f.calls())

	f.old.Do(timesOut).RequireFresh(t, 502)
	require.JSONEq(t, `{"state":"pending"}`, cancel("k"))
	f.old.Pay("k").RequireFresh(t, 201)
	require.Contains(t, cancel("k"), `"finished"`)
}

// startOnce serves the peer's step as a StepOnce. Its search finds a call only for a request with the
// header Search.
func (f fleet) startOnce(beforeCall func(context.Context) error) *apitest.API {
	return f.Start(apitest.Options{Config: middleware.Config{Rerun: true, Lease: 2 * time.Second}, NoRedis: true}, func(c *gin.Context) {
		transfer, err := attempt.StepOnce(c, "send", attempt.Once[string]{
			Do: func(ctx context.Context, key string) (string, error) {
				if err := beforeCall(ctx); err != nil {
					return "", err
				}
				return f.send(ctx, c, key)
			},
			Find: func(ctx context.Context, key string) (_ string, found bool, err error) {
				err = f.Pool.QueryRow(ctx, `SELECT count(*) > 0 FROM effects WHERE downstream_key = $1`, key).Scan(&found)
				return key, found && c.GetHeader("Search") != "", err
			},
		})
		answer(c, transfer, err)
	})
}

var searchable = apitest.Request{Key: "k", Header: http.Header{"Search": {"has caught up"}}}

func reachable(context.Context) error { return nil }

func noTakeoverFromStepOnce(t *testing.T, f fleet) {
	today := f.startOnce(reachable)
	for range 2 { // the second attempt only asks, and must not open the record up again
		failed := today.Do(timesOut).RequireFresh(t, 502)
		f.old.Pay("k").RequireReplayOf(t, failed).RequireNotFinal(t)
	}
	paid := today.Do(searchable).RequireFresh(t, 201)
	f.old.Pay("k").RequireReplayOf(t, paid)
	require.Equal(t, 1, f.calls())
}

func noTakeoverFromDeadStepOnce(t *testing.T, f fleet) {
	gate := apitest.NewGate(t)
	dying := f.startOnce(func(ctx context.Context) error {
		gate.Pass(ctx)
		return context.Canceled
	})
	dying.Go(apitest.Request{Key: "k"})
	gate.Entered()
	dying.Store.Close()
	f.AwaitState("k", records.Unknown)
	require.True(t, f.Record("k").Rerunnable, "today's code still could")

	f.old.Pay("k").RequireRefusal(t, 500, "idempotency_outcome_unknown")
	require.Zero(t, f.calls())
}

func stepOnceAfterFirstRelease(t *testing.T, f fleet) {
	today := f.startOnce(reachable)
	f.old.Do(timesOut).RequireFresh(t, 502)
	for range 2 { // by the second, the first release is no longer the record's last owner
		today.Pay("k").RequireFresh(t, 502).RequireNotFinal(t)
		f.prune()
	}
	paid := today.Do(searchable).RequireFresh(t, 201)
	require.Equal(t, f.Record("k").DownstreamKey("send"), paid.Body)
	require.Equal(t, 1, f.calls())
}

// startSaving serves the peer's step with a row in each table that the first release does not know.
func (f fleet) startSaving() *apitest.API {
	scope := func(c *gin.Context) string {
		if scope, resumed := resume.Caller(c.Request.Context()); resumed {
			return scope
		}
		return c.GetHeader("User")
	}
	return f.Start(apitest.Options{
		Config: middleware.Config{Rerun: true, Resume: true, Scope: scope}, Records: records.Config{Keyring: keyring(f.T), PruneInterval: -1}, NoRedis: true,
	}, func(c *gin.Context) {
		assert.NoError(f.T, attempt.AddResourceID(c, "po_1"))
		transfer, err := attempt.Step(c, "send", func(ctx context.Context, key string) (string, error) { return f.send(ctx, c, key) })
		answer(c, transfer, err)
	})
}

// newRows counts marks, saved requests and further ids.
func (f fleet) newRows() [3]int {
	return [3]int{f.marks(), f.Int(`SELECT count(*) FROM payonce.idempotency_resumes`), f.Int(`SELECT count(*) FROM payonce.idempotency_resource_ids`)}
}

// resumable counts the records that a resumer would try, once every pause has passed.
func (f fleet) resumable() int {
	due, err := private.Of(f.Store).Due(f.T.Context(), schedule.Query{Resume: []string{"POST /pay"}, Backoff: time.Microsecond})
	require.NoError(f.T, err)
	return len(due)
}

func resumedAfterFirstRelease(t *testing.T, f fleet) {
	today := f.startSaving()
	today.Do(timesOut).RequireFresh(t, 502)
	f.old.Do(timesOut).RequireFresh(t, 502)
	resumer, err := resume.Start(today.Store, today.Router, resume.Config{
		Routes: []string{"POST /pay"}, Interval: 20 * time.Millisecond, Backoff: time.Millisecond, Logger: today.Logger,
	})
	require.NoError(t, err)
	defer resumer.Close()
	f.AwaitState("k", records.Finished)
	require.Equal(t, []int{3, 1}, []int{f.calls(), f.Int(`SELECT count(DISTINCT downstream_key) FROM effects`)})
	require.Zero(t, f.newRows()[1])
}

func clearedUpAfterFinishing(t *testing.T, f fleet) {
	f.startSaving().Do(timesOut).RequireFresh(t, 502)
	f.prune()
	require.Equal(t, [3]int{1, 1, 1}, f.newRows(), "an unfinished record keeps them all")
	require.Equal(t, 1, f.resumable())

	f.old.Pay("k").RequireFresh(t, 201)
	require.Equal(t, [3]int{1, 1, 1}, f.newRows())
	require.Zero(t, f.resumable())
	f.Exec(`UPDATE payonce.idempotency_resource_ids SET sweep_after = now()`)
	f.prune()
	require.Equal(t, [3]int{0, 0, 1}, f.newRows(), "the id lasts as long as its record")
	require.Equal(t, []string{"po_1"}, f.Record("k").MoreResourceIDs)
}

func clearedUpAfterPruning(t *testing.T, f fleet) {
	f.startSaving().Do(timesOut).RequireFresh(t, 502)
	f.old.Pay("k").RequireFresh(t, 201)
	f.Exec(`UPDATE payonce.idempotency_records SET expires_at = now() WHERE state = 'finished'`)
	f.Exec(`UPDATE payonce.idempotency_resource_ids SET sweep_after = now()`)
	require.Equal(t, "1", f.old.Do(apitest.Request{Path: "/prune"}).Body)
	require.Equal(t, [3]int{1, 1, 1}, f.newRows())

	// The key's next record inherits none of them, even before the sweep.
	f.old.Do(timesOut).RequireFresh(t, 502)
	next := f.Record("k")
	require.False(t, next.Resumable)
	require.Empty(t, next.Begun)
	require.Empty(t, next.MoreResourceIDs)
	require.Zero(t, f.resumable())
	f.prune()
	require.Zero(t, f.newRows())
}
