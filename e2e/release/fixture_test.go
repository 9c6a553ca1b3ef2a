package release_test

import (
	"context"
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"github.com/gin-gonic/gin"
	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payonce/payonce/attempt"
	"github.com/payonce/payonce/internal/testsupport/apitest"
	"github.com/payonce/payonce/internal/testsupport/testenv"
	"github.com/payonce/payonce/middleware"
	"github.com/payonce/payonce/migrations"
	"github.com/payonce/payonce/outbox"
	"github.com/payonce/payonce/payment"
	"github.com/payonce/payonce/records"
	"github.com/payonce/payonce/webhook"
)

func TestWhatEachReleaseStoredOpensAndReplays(t *testing.T) {
	if *newFixture != "" {
		writeWholeFixture(t, filepath.Join("testdata", *newFixture+".sql"))
	}
	fixtures, err := filepath.Glob("testdata/*.sql")
	require.NoError(t, err)
	require.NotEmpty(t, fixtures)
	for _, path := range fixtures {
		for name, check := range map[string]func(*testing.T, *apitest.World){
			"records": checkRecords, "events": checkEvents, "messages": checkMessages, "payments": checkPayments,
		} {
			t.Run(filepath.Base(path)+"/"+name, func(t *testing.T) {
				t.Parallel()
				check(t, restore(t, path))
			})
		}
	}
}

// restore loads a fixture, schema and all, and upgrades it as a deploy would.
func restore(t *testing.T, path string) *apitest.World {
	w := &apitest.World{T: t, URL: testenv.DatabaseURL(t)}
	_, err := testenv.Pool(t, w.URL).Exec(t.Context(), read(t, path))
	require.NoError(t, err)
	w.Pool = testenv.Pool(t, w.URL)
	require.NoError(t, migrations.Up(t.Context(), w.Pool))
	require.NoError(t, outbox.Migrate(t.Context(), w.Pool))
	w.Store, err = records.Open(t.Context(), w.Pool, records.Config{PruneInterval: -1})
	require.NoError(t, err)
	t.Cleanup(w.Store.Close)
	return w
}

func checkRecords(t *testing.T, w *apitest.World) {
	api := w.Start(apitest.Options{
		Config: middleware.Config{Rerun: true, Wait: -1}, NoRedis: true, Records: records.Config{Keyring: keyring(t)},
	}, func(c *gin.Context) {
		id, err := attempt.Step(c, "reserve", func(context.Context, string) (string, error) { return "new", nil })
		assert.NoError(t, err)
		c.String(201, id)
	})
	paid, bodiless := apitest.Reply{Status: 201, Body: payload}, apitest.Reply{Status: 201}
	for key, want := range map[string]apitest.Reply{
		"finished": paid, "sealed": paid, "answered by an operator": paid, "omitted": bodiless, "erased": bodiless,
		"unknown": {Status: 502, Body: payload},
	} {
		api.Pay(key).RequireReplayOf(t, want)
	}
	require.Equal(t, "/payouts/1", api.Pay("sealed").Header.Get("Location"))
	require.Equal(t, "paid", w.Record("answered by an operator").Decisions[0].Reason)
	api.Pay("running").RequireRefusal(t, 409, "idempotency_key_in_use")
	api.Pay("died").RequireRefusal(t, 500, "idempotency_outcome_unknown")
	api.Do(apitest.Request{Key: "finished", Body: `{"amount":99}`}).RequireRefusal(t, 422, "idempotency_key_reused")
	require.Equal(t, "po_1", w.Record("died").ResourceID)
	require.Equal(t, "495d04bc-ae03-8eeb-8e18-8220821e41e9", w.Record("died").DownstreamKey("send"))
	w.RequireRuns(0)
	for key, want := range map[string]string{"released": "new", "released by an operator": "new", "half done": "po_1", "died half done": "po_1"} {
		require.Equal(t, want, api.Pay(key).RequireFresh(t, 201).Body, key)
	}
}

func checkEvents(t *testing.T, w *apitest.World) {
	inbox, err := webhook.OpenInbox(t.Context(), w.Pool, keyring(t))
	require.NoError(t, err)
	handled := make(chan string, 10)
	cfg := webhook.Config{Keyring: keyring(t), Wait: time.Millisecond, ReplayInterval: 50 * time.Millisecond}
	cfg.Handle = func(_ context.Context, event webhook.Event) error {
		assert.Equal(t, payload, string(event.Payload))
		handled <- event.ID
		return nil
	}
	for _, cfg.Source = range []string{"plain", "sealed"} {
		history, err := inbox.History(t.Context(), cfg.Source, "failed")
		require.NoError(t, err)
		require.Contains(t, fmt.Sprint(history), "no such wallet")
		deliver := receiver(t, w, cfg)
		require.Equal(t, []int{200, 409}, []int{deliver("done"), deliver("running")})
		_, err = inbox.Replay(t.Context(), webhook.Filter{Source: cfg.Source, ID: "failed"})
		require.NoError(t, err)
		require.Equal(t, "failed", apitest.Receive(t, handled))
	}
	cfg.Source, cfg.Outbox = "queued", openOutbox(t, w, outbox.Config{})
	receiver(t, w, cfg)
	require.NoError(t, cfg.Outbox.Start(t.Context()))
	require.Equal(t, "pending", apitest.Receive(t, handled))
}

func checkMessages(t *testing.T, w *apitest.World) {
	box, delivered := openOutbox(t, w, outbox.Config{Keyring: keyring(t), RescueAfter: 2 * time.Second}), make(chan string, 10)
	dead, err := box.List(t.Context(), outbox.Filter{State: outbox.Dead})
	require.NoError(t, err)
	require.Len(t, dead, 1)
	require.Contains(t, dead[0].LastError, "gone")
	require.NoError(t, box.Retry(t.Context(), "dead"))
	for _, topic := range []string{"new", "tried"} {
		box.Handle(topic, func(_ context.Context, d outbox.Delivery) error {
			assert.Equal(t, "shop "+payload, d.Recipient+" "+string(d.Payload))
			delivered <- d.ID
			return nil
		})
	}
	require.NoError(t, box.Start(t.Context()))
	want := []string{"waiting", "sealed", "dead", "failed", "running"}
	var got []string
	for range want {
		got = append(got, apitest.Receive(t, delivered))
	}
	require.ElementsMatch(t, want, got)
}

func checkPayments(t *testing.T, w *apitest.World) {
	get := func(id string) payment.Payment {
		p, err := payment.Get(t.Context(), w.Pool, id)
		require.NoError(t, err)
		return p
	}
	for state, want := range map[string][2]int64{
		"pending": {}, "authorized": {}, "capturing": {}, "failed": {}, "canceled": {}, "captured": {1000, 0}, "succeeded": {1000, 0},
		"partially_refunded": {1000, 300}, "refunded": {1000, 1000},
	} {
		p := get(state)
		require.EqualValues(t, state, p.State)
		require.Equal(t, want, [2]int64{p.Captured, p.Refunded}, state)
	}
	require.Equal(t, payment.StatusAborted, get("captured").Operations[0].Status)
	require.Equal(t, payment.ConflictAmounts, get("conflict").Conflicts[0].Code)

	box, calls := openOutbox(t, w, outbox.Config{}), make(chan payment.Call, 10)
	store, err := payment.Open(t.Context(), w.Pool, payment.Config{Outbox: box, Provider: func(_ context.Context, call payment.Call) (payment.Reply, error) {
		calls <- call
		return payment.Reply{Status: payment.StatusDone, Reference: "capture"}, nil
	}})
	require.NoError(t, err)
	inTx(t, w, func(tx pgx.Tx) error { _, err := store.Create(t.Context(), tx, "early", 1000, "EUR"); return err })
	require.Equal(t, payment.Captured, get("early").State)
	require.NoError(t, box.Start(t.Context()))
	call := apitest.Receive(t, calls)
	require.Equal(t, "capturing 48079b53-a3d1-855f-9984-eb0f97245386", call.PaymentID+" "+call.DownstreamKey)
	apitest.Eventually(t, "the capture", func() bool { return get("capturing").Captured == 200 })
}
