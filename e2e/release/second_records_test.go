package release_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/gin-gonic/gin"
	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payonce/payonce/attempt"
	"github.com/payonce/payonce/hashing"
	"github.com/payonce/payonce/httpguard"
	"github.com/payonce/payonce/internal/testsupport/apitest"
	"github.com/payonce/payonce/middleware"
	"github.com/payonce/payonce/records"
	"github.com/payonce/payonce/resume"
)

// bank is what lies outside the handler of startPayer. The zero value of an error is success.
type bank struct {
	send      func(ctx context.Context, key string) error
	settleErr error
}

func failsWith(err error) bank { return bank{send: func(context.Context, string) error { return err }} }

// startPayer serves a resumable payout. The query's "by" picks how it calls the bank, and the answer
// repeats the request, so both show that a saved request has come back whole.
func startPayer(w *apitest.World, cfg middleware.Config, b bank) *apitest.API {
	cfg.Rerun, cfg.Resume, cfg.Retention, cfg.RerunWindow = true, true, ages, ages
	cfg.Scope = func(c *gin.Context) string {
		if scope, resumed := resume.Caller(c.Request.Context()); resumed {
			return scope
		}
		return c.GetHeader("User")
	}
	send := func(ctx context.Context, key string) (string, error) { return "sent", b.send(ctx, key) }
	pay := func(c *gin.Context) (transfer string, err error) {
		_, err = attempt.StepTx(c, "reserve", pgx.TxOptions{}, func(ctx context.Context, _ pgx.Tx) (bool, error) {
			id := "po " + c.GetHeader("Idempotency-Key")
			return true, errors.Join(attempt.SetResourceID(ctx, id), attempt.AddResourceID(ctx, id+" 1"), attempt.AddResourceID(ctx, id+" 2"))
		})
		switch by := c.Query("by"); {
		case err != nil:
		case by == "once":
			find := func(context.Context, string) (string, bool, error) { return "found", true, nil }
			transfer, err = attempt.StepOnce(c, "send", attempt.Once[string]{Do: send, Find: find})
		case by == "own":
			var key string
			if key, err = attempt.DownstreamKey(c, "send"); err == nil {
				transfer, err = send(c, key)
			}
		default:
			transfer, err = attempt.Step(c, "send", send)
		}
		if err != nil {
			return "", err
		}
		return attempt.StepTx(c, "settle", pgx.TxOptions{}, func(context.Context, pgx.Tx) (string, error) { return transfer, b.settleErr })
	}
	return w.Start(apitest.Options{Config: cfg, NoRedis: true, Records: records.Config{Keyring: keyring(w.T), PruneInterval: -1}}, func(c *gin.Context) {
		body, _ := io.ReadAll(c.Request.Body) // it is in memory
		transfer, err := pay(c)
		answer(c, fmt.Sprint(transfer, " ", c.ContentType(), " ", string(body)), err)
	})
}

func startResumer(t *testing.T, api *apitest.API, reconcile func(context.Context, records.Record) error) *resume.Resumer {
	cfg, router := resume.Config{Routes: []string{"POST /pay"}, Interval: 20 * time.Millisecond, Backoff: time.Millisecond, Logger: quiet}, http.Handler(api.Router)
	if reconcile != nil {
		cfg.Routes, cfg.Reconcile, cfg.Quiet, router = []string{"POST /refund"}, reconcile, time.Millisecond, nil
	}
	resumer, err := resume.Start(api.Store, router, cfg)
	require.NoError(t, err)
	t.Cleanup(resumer.Close)
	return resumer
}

func startStatus(t *testing.T, w *apitest.World) *apitest.API {
	return w.StartRouter(apitest.Options{NoRedis: true}, func(cfg httpguard.Config) http.Handler {
		cfg.Retention = ages
		handler, err := httpguard.Status(cfg)
		require.NoError(t, err)
		return handler
	})
}

func writeUnfinished(t *testing.T, w *apitest.World, gate *apitest.Gate) {
	timingOut := startPayer(w, middleware.Config{}, failsWith(context.DeadlineExceeded))
	timingOut.Pay("tried").RequireFresh(t, 502)
	resumer := startResumer(t, timingOut, nil) // now, while no other record is due
	apitest.Eventually(t, "two tries", func() bool { return w.Record("tried").Attempts >= 3 })
	resumer.Close()

	// The first release's window is its default, which would close.
	w.Exec(`CREATE TABLE effects (key text, downstream_key text)`)
	startPeer(t, buildPeer(t), w.URL).Do(apitest.Request{Key: "unmarked", Header: timesOut.Header}).RequireFresh(t, 502)
	unmarked := hashing.Key("alice", "unmarked")
	w.Exec(`UPDATE payonce.idempotency_records SET rerun_until = now() + '99 years' WHERE key_hash = $1`, unmarked[:])

	settleFails := failsWith(nil)
	settleFails.settleErr = errors.New("no such wallet")
	for key, c := range map[string]struct {
		api  *apitest.API
		path string
	}{
		"in doubt": {timingOut, ""}, "hurried": {timingOut, ""}, "unmarked": {timingOut, ""}, "resolved": {timingOut, ""},
		"own": {timingOut, "/pay?by=own"}, "once": {timingOut, "/pay?by=once"}, "given its result": {timingOut, "/pay?by=once"},
		"declined":  {startPayer(w, middleware.Config{}, failsWith(errors.New("declined"))), ""},
		"not sent":  {startPayer(w, middleware.Config{}, failsWith(attempt.ErrNotSent)), "/pay?by=once"},
		"unsettled": {startPayer(w, middleware.Config{}, settleFails), ""},
		// An operator may say so only after the call's deadline.
		"never happened": {startPayer(w, middleware.Config{HandlerTimeout: 3 * time.Second}, failsWith(context.DeadlineExceeded)), "/pay?by=once"},
	} {
		c.api.Do(apitest.Request{Key: key, Path: c.path}).RequireFresh(t, 502)
	}
	startPayer(w, middleware.Config{}, failsWith(nil)).Pay("paid").RequireFresh(t, 201)
	writeDead(t, w, gate)

	status := startStatus(t, w)
	w.Start(apitest.Options{NoRedis: true}, func(c *gin.Context) { assert.NoError(t, attempt.Release(c)) }).Pay("canceled after its release")
	for _, key := range []string{"canceled", "canceled after its release"} {
		require.Contains(t, status.Do(apitest.Request{Method: http.MethodDelete, Key: key}).Body, "canceled")
	}

	plain := w.Start(apitest.Options{NoRedis: true}, func(c *gin.Context) { c.Status(502) })
	plain.Do(apitest.Request{Key: "being reconciled", Path: "/refund"}).RequireFresh(t, 502)
	startResumer(t, plain, func(ctx context.Context, _ records.Record) error { gate.Pass(ctx); return nil })
	gate.Entered()
}

// writeDead leaves two attempts in their calls, one of which has outlived its lease once before.
func writeDead(t *testing.T, w *apitest.World, gate *apitest.Gate) {
	dying := startPayer(w, middleware.Config{Lease: 3 * time.Second}, bank{send: func(ctx context.Context, _ string) error {
		gate.Pass(ctx)
		return context.Canceled
	}})
	for _, key := range []string{"died in its call", "revived"} {
		dying.Go(apitest.Request{Key: key})
		gate.Entered()
	}
	revived := hashing.Key("alice", "revived")
	apitest.Eventually(t, "a renewal after the lease's end", func() bool {
		w.Exec(`UPDATE payonce.idempotency_records SET lease_until = now() WHERE key_hash = $1`, revived[:])
		w.Exec(`UPDATE payonce.idempotency_leases SET lease_until = now() WHERE key_hash = $1`, revived[:])
		return w.Int(`SELECT count(*) FROM payonce.idempotency_marks WHERE kind = 'revived' AND key_hash = $1`, revived[:]) > 0
	})
	dying.Store.Close()
	w.AwaitState("died in its call", records.Unknown)
	w.AwaitState("revived", records.Unknown)
}

func checkMarks(t *testing.T, w *apitest.World) {
	require.ElementsMatch(t, []string{"step keyed", "step once", "step own", "step never", "step ", "unmarked ", "revived ", "window "},
		texts(t, w, `SELECT DISTINCT kind || ' ' || call FROM payonce.idempotency_marks`))
	for key, want := range map[string]records.BegunStep{
		"in doubt": {Name: "send", InDoubt: true}, "died in its call": {Name: "send", InDoubt: true}, "declined": {Name: "send"},
		"own": {Name: "send"}, "once": {Name: "send", InDoubt: true, Once: true}, "unsettled": {Name: "settle"},
		"not sent": {Name: "send", NotSent: true}, "never happened": {Name: "send", NotSent: true},
	} {
		record := w.Record(key)
		require.Len(t, record.Begun, 1, key)
		got := record.Begun[0]
		assert.Equal(t, want, records.BegunStep{Name: got.Name, InDoubt: got.InDoubt, Once: got.Once, NotSent: got.NotSent}, key)
		assert.Equal(t, [3]bool{true, key != "died in its call", false}, [3]bool{record.Resumable, record.HalfDone(), record.Unmarked}, key)
	}
	require.True(t, w.Record("unmarked").Unmarked)
	require.True(t, w.Record("revived").Revived)
	require.GreaterOrEqual(t, w.Record("tried").Tries, 2)
	for key, known := range map[string]bool{"tried": true, "hurried": true, "in doubt": false} {
		require.Equal(t, known, !w.Record(key).NextResume.IsZero(), key)
	}
	require.Equal(t, `step "send" never happened: asked`, w.Record("never happened").Decisions[0].Reason)
	require.Equal(t, `step "send" was given its result: asked`, w.Record("given its result").Decisions[0].Reason)
	for _, key := range []string{"paid", "once"} {
		found, err := w.Store.List(t.Context(), records.Filter{ResourceID: "po " + key + " 2"})
		require.NoError(t, err)
		require.Len(t, found, 1)
		require.Equal(t, []string{"po " + key + " 1", "po " + key + " 2"}, found[0].MoreResourceIDs)
	}
}

func checkResuming(t *testing.T, w *apitest.World) {
	var mu sync.Mutex
	var calls, wantCalls []string
	api := startPayer(w, middleware.Config{}, bank{send: func(_ context.Context, key string) error {
		mu.Lock()
		defer mu.Unlock()
		calls = append(calls, key)
		return nil
	}})
	resumer := startResumer(t, api, nil)
	for key, transfer := range map[string]string{
		"in doubt": "sent", "declined": "sent", "tried": "sent", "hurried": "sent", "own": "sent", "unmarked": "sent", "not sent": "sent",
		"never happened": "sent", "died in its call": "sent", "revived": "sent", "once": "found", "given its result": "by hand", "unsettled": "sent",
	} {
		w.AwaitState(key, records.Finished)
		response, err := api.Store.Response(t.Context(), hashing.Key("alice", key))
		require.NoError(t, err)
		assert.Equal(t, transfer+` application/json {"amount":10}`, string(response.Body), key)
		if transfer == "sent" && key != "unsettled" {
			wantCalls = append(wantCalls, w.Record(key).DownstreamKey("send"))
		}
	}
	resumer.Close()
	require.ElementsMatch(t, wantCalls, calls)
	require.Zero(t, w.Int(`SELECT count(*) FROM payonce.idempotency_resumes WHERE request IS NOT NULL`))
	api.Do(apitest.Request{Key: "once", Path: "/pay?by=once"}).RequireReplayOf(t, apitest.Reply{Status: 201, Body: `found application/json {"amount":10}`})

	// The turn of the process that was reconciling it has run out.
	startResumer(t, api, func(ctx context.Context, seen records.Record) error {
		assert.Equal(t, 2, seen.Tries)
		return api.Store.Resolve(ctx, seen, records.Resolution{Response: &records.Response{Status: 201}, By: "reconciler", Reason: "paid"})
	})
	w.AwaitState("being reconciled", records.Finished)
}

func checkCanceled(t *testing.T, w *apitest.World) {
	api, status := w.Start(apitest.Options{NoRedis: true}, apitest.Created), startStatus(t, w)
	for _, key := range []string{"canceled", "canceled after its release"} {
		require.True(t, w.Record(key).Canceled)
		api.Pay(key).RequireRefusal(t, 410, "idempotency_key_canceled")
		require.JSONEq(t, `{"state":"canceled"}`, status.Do(apitest.Request{Method: http.MethodGet, Key: key}).Body)
	}
	w.RequireRuns(0)
}
