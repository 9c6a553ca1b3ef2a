package resume_test

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payonce/payonce/attempt"
	"github.com/payonce/payonce/httpguard"
	"github.com/payonce/payonce/internal/private"
	"github.com/payonce/payonce/internal/testsupport/apitest"
	"github.com/payonce/payonce/records"
	"github.com/payonce/payonce/resume"
)

func TestAPayoutWhoseClientLeftFinishesOnAnotherInstance(t *testing.T) {
	onBothAdapters(t, func(t *testing.T, r *rig) {
		r.abandon(request{Key: "k"})
		require.True(t, r.Record("k").Resumable)

		other := r.start(setup{})
		other.resume(t, resume.Config{})
		seen := other.await(t, resume.OutcomeFinished)
		assert.Equal(t, resume.Observation{Kind: resume.KindResume, Outcome: resume.OutcomeFinished, Route: route, Try: 1, Duration: seen.Duration}, seen)
		assert.True(t, other.Event(0).Resumed)
		assert.Equal(t, 1, r.Int(`SELECT count(*) FROM ledger WHERE step = 'settle' AND caller = 'alice' AND body = '{"amount":10}'`))
		assert.Equal(t, []int{1, 1, 0}, []int{r.booked("reserve"), r.paid(), r.Int(savedRequests)})

		other.Pay("k").RequireReplayOf(t, apitest.Reply{Status: 201, Body: "tr_" + r.Record("k").DownstreamKey("send")})
		r.RequireRuns(2)
	})
}

func TestAPayoutWhoseProcessStoppedIsTakenOverWhenItsLeaseLapses(t *testing.T) {
	onBothAdapters(t, func(t *testing.T, r *rig) {
		gate, short := apitest.NewGate(t), func(cfg *httpguard.Config) { cfg.Lease = apitest.Lease }
		dying := r.start(setup{Options: apitest.Options{NoRedis: true}, guard: short, handler: func(w http.ResponseWriter, req *http.Request) {
			gate.Pass(req.Context())
			r.payout(w, req)
		}})
		first := dying.Go(request{Key: "k"})
		gate.Entered()
		dying.Store.Close()

		other := r.start(setup{})
		other.resume(t, resume.Config{Backoff: time.Hour}) // a first takeover waits for no back-off
		other.await(t, resume.OutcomeFinished)
		assert.True(t, other.Event(0).TookOver)
		gate.Open()
		first().RequireNotFinal(t)
		assert.Equal(t, []int{1, 1, 1}, []int{r.booked("reserve"), r.paid(), r.booked("settle")})
	})
}

func TestTheResumedRequestHasWhatTheFingerprintCoversAndNoCredential(t *testing.T) {
	onBothAdapters(t, func(t *testing.T, r *rig) {
		seen := make(chan string, 2)
		in := r.start(setup{
			guard: func(cfg *httpguard.Config) { cfg.FingerprintHeaders = []string{"Account", "Host"} },
			outer: func(next http.Handler) http.Handler { return authenticate(http.StripPrefix("/api", next)) },
			handler: func(w http.ResponseWriter, req *http.Request) {
				body, _ := io.ReadAll(req.Body)
				seen <- fmt.Sprint(req.Method, " ", req.Host, req.URL, " ", req.Header, " ", string(body))
				w.WriteHeader(map[bool]int{true: 503, false: 201}[len(seen) == 1])
			},
		})
		in.Do(request{Key: "my-raw-key", Path: "/api/pay?to=a%20b", Body: "card 4242", Header: http.Header{
			"Authorization": {"Bearer hunter2"}, "Cookie": {"s=hunter2"}, "Account": {"7"}, "Accept": {"text/csv"},
		}}).RequireFresh(t, 503)

		var dump string
		require.NoError(t, r.Pool.QueryRow(t.Context(), `SELECT r::text || q::text || encode(q.request, 'escape')
			FROM payonce.idempotency_records r, payonce.idempotency_resumes q`).Scan(&dump))
		in.resume(t, resume.Config{})
		in.await(t, resume.OutcomeFinished)
		for _, secret := range []string{"my-raw-key", "card 4242", "hunter2", "to=a"} {
			assert.NotContains(t, dump+in.Log(), secret)
		}
		<-seen
		assert.Equal(t, "POST "+in.Listener.Addr().String()+"/pay?to=a%20b "+
			"map[Accept:[text/csv] Account:[7] Content-Type:[application/json] Idempotency-Key:[my-raw-key]] card 4242", <-seen)
	})
}

func TestARequestIsSavedOnlyWhileItsRecordIsUnfinished(t *testing.T) {
	r := newRig(t)
	handler := func(w http.ResponseWriter, req *http.Request) {
		status := map[string]int{"finished": 201, "refused": 402}[req.URL.RawQuery]
		if req.URL.RawQuery == "released" {
			assert.NoError(t, attempt.Release(req.Context()))
		}
		w.WriteHeader(cmp.Or(status, 503))
	}
	in := r.start(setup{handler: handler, guard: func(cfg *httpguard.Config) { cfg.KeyOptional = true }})
	var replies []func() apitest.Reply
	for i := range 30 { // together, so that some share their commits
		replies = append(replies, in.Go(request{Key: fmt.Sprint(i), Path: "/pay?" + []string{"finished", "refused", "released"}[i%3]}))
	}
	for _, reply := range replies {
		require.NoError(t, reply().Err)
	}
	in.Do(request{Key: "0", Path: "/pay?finished"}).RequireReplayOf(t, apitest.Reply{Status: 201})
	in.Pay("").RequireFresh(t, 503)
	plain := r.start(setup{handler: handler, guard: func(cfg *httpguard.Config) { cfg.Resume = false }})
	plain.Pay("without Resume").RequireFresh(t, 503)
	require.Zero(t, r.Int(`SELECT count(*) FROM payonce.idempotency_resumes`))
	r.age(time.Hour)
	require.Empty(t, r.due(time.Second, time.Second))

	r.abandon(request{Key: "resolved"}, request{Key: "retried"}, request{Key: "old code"})
	require.Equal(t, 3, r.Int(savedRequests))
	require.NoError(t, r.Store.Resolve(t.Context(), r.Record("resolved"), records.Resolution{Release: true, By: "ops", Reason: "test"}))
	r.start(setup{guard: func(cfg *httpguard.Config) { cfg.Resume = false }}).Pay("retried").RequireFresh(t, 201)
	require.Equal(t, 1, r.Int(savedRequests))

	// The first release finishes a record without knowing of its request.
	hash := r.Record("old code").KeyHash
	r.Exec(`UPDATE payonce.idempotency_records SET state = 'finished', response_status = 201, expires_at = now() + retention WHERE key_hash = $1`, hash[:])
	_, err := r.Store.Prune(t.Context())
	require.NoError(t, err)
	require.Zero(t, r.Int(savedRequests))
}

func TestAResumedRequestNeverRunsOnARecordThatChangedMeanwhile(t *testing.T) {
	t.Parallel()
	for name, meanwhile := range map[string]func(r *rig){
		"an operator released it": func(r *rig) {
			require.NoError(r.T, r.Store.Resolve(r.T.Context(), r.Record("k"), records.Resolution{Release: true, By: "ops", Reason: "test"}))
		},
		"it was pruned":          func(r *rig) { r.Exec(`DELETE FROM payonce.idempotency_records`) },
		"its client tried again": func(r *rig) { r.abandon(request{Key: "k"}); r.Runs.Add(-1) },
	} {
		t.Run(name, func(t *testing.T) {
			r, gate := newRig(t), apitest.NewGate(t)
			r.abandon(request{Key: "k"})
			r.age(time.Hour)
			in := r.start(setup{outer: func(next http.Handler) http.Handler {
				return authenticate(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { gate.Pass(r.Context()); next.ServeHTTP(w, r) }))
			}})
			in.resume(t, resume.Config{Backoff: 5 * time.Minute})
			gate.Entered()
			meanwhile(r)
			left := r.Int(`SELECT count(*) FROM payonce.idempotency_records`)
			gate.Open()
			in.await(t, resume.OutcomeUnfinished)
			r.RequireRuns(1)
			require.Equal(t, left, r.Int(`SELECT count(*) FROM payonce.idempotency_records`))
		})
	}
}

func TestARequestThatIsNotSealedForItsRecordIsNeverSent(t *testing.T) {
	t.Parallel()
	forged := "\x01\x05alice\x04POST\x01h\x04/pay\x01\x01\x0fIdempotency-Key\x01\x01k\x00"
	for name, sql := range map[string]string{
		"in the clear":  fmt.Sprintf(`UPDATE payonce.idempotency_resumes SET request = '\x%x'`, forged),
		"another's":     `UPDATE payonce.idempotency_resumes q SET request = (SELECT request FROM payonce.idempotency_resumes WHERE key_hash <> q.key_hash)`,
		"a changed bit": `UPDATE payonce.idempotency_resumes SET request = set_bit(request, 400, 1 - get_bit(request, 400))`,
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.abandon(request{Key: "k"}, request{Key: "other"})
			r.Exec(sql)
			in := r.start(setup{outer: func(http.Handler) http.Handler {
				return http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("it reached the router") })
			}})
			in.resume(t, resume.Config{})
			in.await(t, resume.OutcomeFailed)
			in.await(t, resume.OutcomeFailed)
			require.Contains(t, in.Log(), "unreadable")
		})
	}
}

func TestTwoServicesOnOneDatabaseEachResumeOnlyTheirOwn(t *testing.T) {
	r := newRig(t)
	r.abandon(request{Key: "refund", Path: "/refund"})
	r.age(time.Minute)
	r.abandon(request{Key: "pay"})
	payouts := r.start(setup{})
	payouts.resume(t, resume.Config{Reconcile: func(context.Context, records.Record) error { t.Error("reconciled"); return nil }})
	payouts.await(t, resume.OutcomeFinished)
	require.Zero(t, r.Record("refund").Tries)

	refunds := r.start(setup{})
	refunds.resume(t, resume.Config{Routes: []string{"POST /refund"}})
	require.Equal(t, "POST /refund", refunds.await(t, resume.OutcomeFinished).Route)
	require.Equal(t, 2, r.booked("settle"))
}

func TestThePauseDoublesUpToFiveMinutesAndEndsWithTheWindow(t *testing.T) {
	r := newRig(t)
	for i := range 20 {
		r.abandon(request{Key: fmt.Sprint(i)})
	}
	for tries, pause := range map[int]time.Duration{0: time.Minute, 1: 2 * time.Minute, 2: 4 * time.Minute, 3: 5 * time.Minute, 5000: 5 * time.Minute} {
		r.Exec(`UPDATE payonce.idempotency_resumes SET tries = $1, tried_at = now()`, tries)
		r.age(pause/2 - 15*time.Second)
		require.Empty(t, r.due(time.Minute, time.Hour), tries)
		r.age(pause/4 + 15*time.Second)
		some := len(r.due(time.Minute, time.Hour))
		require.True(t, 0 < some && some < 20, "jitter spreads them: %d", some)
		r.age(pause / 4)
		require.Len(t, r.due(time.Minute, time.Hour), 20, tries)
	}
	r.age(6 * time.Hour)
	for _, due := range r.due(time.Minute, time.Hour) {
		require.False(t, due.Resumable)
	}
	require.Len(t, r.due(time.Minute, time.Hour), 20, "they are left to Reconcile")
}

func TestOnlyOneProcessHasARecordsTurnAndADeadOnesRunsOut(t *testing.T) {
	r := newRig(t)
	r.abandon(request{Key: "k"})
	r.age(time.Minute)
	due := r.due(time.Millisecond, time.Hour)[0]
	try, err := private.Of(r.Store).Try(t.Context(), due, func() {})
	require.NoError(t, err)
	defer try.End(t.Context()) //nolint:errcheck // it only stops the renewals
	_, err = private.Of(r.Store).Try(t.Context(), due, func() {})
	require.ErrorIs(t, err, records.ErrChanged)
	require.Equal(t, 1, r.Record("k").Tries, "counted before it starts")

	r.age(time.Second)
	require.Empty(t, r.due(time.Millisecond, time.Hour))
	r.age(time.Minute)
	require.Len(t, r.due(time.Millisecond, time.Hour), 1)
}

func TestWorkersBoundTheTriesAndCloseWaitsForThem(t *testing.T) {
	r, gate := newRig(t), apitest.NewGate(t)
	for i := range 8 {
		r.abandon(request{Key: fmt.Sprint(i)})
	}
	in := r.start(setup{handler: func(w http.ResponseWriter, req *http.Request) { gate.Pass(req.Context()); r.payout(w, req) }})
	resumer := in.resume(t, resume.Config{Workers: 3})
	for range 3 {
		gate.Entered()
	}
	time.Sleep(100 * time.Millisecond) // for a fourth to start, if it could
	require.Equal(t, 3, r.Int(`SELECT count(*) FROM payonce.idempotency_records WHERE attempts = 2`))
	time.AfterFunc(100*time.Millisecond, gate.Open)
	resumer.Close()
	require.Zero(t, r.Int(`SELECT count(*) FROM payonce.idempotency_records WHERE state = 'running'`))
	require.GreaterOrEqual(t, r.booked("settle"), 3)
}

func TestEachMistakeIsNamed(t *testing.T) {
	r := newRig(t)
	_, err := resume.Start(r.Store, nil, resume.Config{Interval: 1, Backoff: -1, Quiet: 5, Workers: -1})
	for _, want := range strings.Split("Routes is empty,both nil,Interval,Backoff,Quiet,Workers", ",") {
		assert.ErrorContains(t, err, want)
	}
	for _, typo := range []string{"/pay", "post /pay", "POST  /pay", "POST /pay\n"} {
		_, err = resume.Start(r.Store, http.NotFoundHandler(), resume.Config{Routes: []string{typo}})
		assert.ErrorContains(t, err, "Routes has an entry")
		assert.ErrorContains(t, err, "records.Config.Keyring")
	}
	_, err = resume.Start(nil, nil, resume.Config{})
	assert.ErrorContains(t, err, "store is nil")

	_, err = httpguard.New(httpguard.Config{Store: r.Store, Scope: caller, Resume: true})
	assert.ErrorContains(t, err, "Resume needs Rerun")
	assert.ErrorContains(t, err, "Resume needs a Store with a Keyring")
}
