package payoncetest

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payonce/payonce/httpguard"
)

func TestEveryMistakeInATestIsNamedAtOnce(t *testing.T) {
	err := Test{Status: 503, Skip: []string{"freeze/after_step_send", "respeled"}}.validate()
	for _, field := range []string{"App", "Request", "Status", "Skip"} {
		assert.ErrorContains(t, err, field+" ")
	}
}

// answering is an application whose one guarded route answers with a fixed status.
func answering(status int) App {
	return func(p *Process) (http.Handler, error) {
		guard, err := httpguard.New(httpguard.Config{Store: p.Store, Scope: httpguard.SingleTenant, Rerun: true})
		if err != nil {
			return nil, err
		}
		mux := http.NewServeMux()
		mux.Handle("POST /pay", guard(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(status) })))
		return mux, nil
	}
}

func TestARequestThatWouldProveNothingIsRefused(t *testing.T) {
	t.Parallel()
	post := func(path string) *http.Request { return httptest.NewRequest("POST", path, strings.NewReader("{}")) }
	for want, test := range map[string]Test{
		"no guarded handler ran":             {App: answering(201), Request: post("/pya")},
		"or set Status to test":              {App: answering(402), Request: post("/pay")},
		"with 201, and Status is 402":        {App: answering(201), Request: post("/pay"), Status: 402},
		"its answer is not final":            {App: answering(503), Request: post("/pay")},
		"with Previous, a run without":       {App: answering(201), Previous: answering(503), Request: post("/pay")},
		"the App failed: it returned no":     {App: func(*Process) (http.Handler, error) { return nil, nil }, Request: post("/pay")},
		"the App failed: it panicked: twice": {App: func(*Process) (http.Handler, error) { panic("twice") }, Request: post("/pay")},
		"the App failed: it ended its goroutine": {
			App: func(*Process) (http.Handler, error) { runtime.Goexit(); return nil, nil }, Request: post("/pay"),
		},
		"the Setup failed: no table": {
			App: answering(201), Request: post("/pay"),
			Setup: func(context.Context, *pgxpool.Pool) error { return errors.New("no table") },
		},
	} {
		t.Run(want, func(t *testing.T) {
			_, err := newExplorer(t, test)
			require.ErrorContains(t, err, want)
		})
	}
}

func TestACheckThatCallsFatalFailsItsRun(t *testing.T) {
	t.Parallel()
	check := func(context.Context, End) error { runtime.Goexit(); return nil }
	e, err := newExplorer(t, Test{App: answering(201), Check: check, Request: httptest.NewRequest("POST", "/pay", nil)})
	require.NoError(t, err)
	assert.ErrorContains(t, e.current.sample().checkErr, "t.Fatal")
}

func TestIgnoreCoversWholeNamesOnly(t *testing.T) {
	test := Test{Ignore: []string{"audit", "public.wallets.version", "response.body.tags"}}
	for name, want := range map[string]bool{
		"public.audit": true, "public.audit.line": true, "public.audit_trail": false, "other.audit": false,
		"public.wallets.version": true, "public.wallets": false, "response.body.tags[]": true, "response.body": false,
	} {
		assert.Equal(t, want, test.ignores(name), name)
	}
}

func TestSkipCoversASubtestAndThoseBelowIt(t *testing.T) {
	list := newSkipList([]string{"freeze", "crash/after_step_send"})
	for name, want := range map[string]bool{
		"freeze": true, "crash": false, "crash/after_step_send": true, "crash/after_step_send/again": true, "crash/after_step_send_calls": false,
	} {
		assert.Equal(t, want, list.skips(name), name)
	}
}

func TestASkipEntryIsAMistakeOnlyBelowASubtestThatRan(t *testing.T) {
	for entry, want := range map[string]string{
		"crash/a": "", "crash/twice/a": "", "deploy/anything": "", "crash/b/left_out_by_run": "",
		"crash/c": `"crash" there are: a, b, twice`, "crash/": `"crash" there are: a, b, twice`,
		"crash/twice/c/again": `"crash/twice" there are: a`, "crash/a/again": `"crash/a" there are: none`,
	} {
		list := newSkipList([]string{entry})
		for _, name := range []string{"crash", "crash/a", "crash/b", "crash/twice", "crash/twice/a"} {
			if !list.skips(name) && name != "crash/b" {
				list.ran(name)
			}
		}
		if want == "" {
			assert.Empty(t, list.mistakes(), entry)
		} else if assert.Len(t, list.mistakes(), 1, entry) {
			assert.Contains(t, list.mistakes()[0], want)
		}
	}
}

func TestARequestKeepsItsOwnKey(t *testing.T) {
	given := httptest.NewRequest("POST", "/pay?a=1", strings.NewReader("{}"))
	given.Header.Set("X-Idempotency-Key", "mine")
	r, err := newRequest(given)
	require.NoError(t, err)
	assert.Equal(t, http.Header{"X-Idempotency-Key": {"mine"}, "Content-Type": {"application/json"}}, r.build().Header)
	assert.Len(t, given.Header, 1, "the caller's request is unchanged")

	again, err := newRequest(given)
	require.NoError(t, err)
	assert.Equal(t, "{}", string(again.body), "and can be used for another test")
}
