package release_test

import (
	"context"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payonce/payonce/internal/testsupport/apitest"
	"github.com/payonce/payonce/payment"
	"github.com/payonce/payonce/providers/adyen"
	"github.com/payonce/payonce/webhook"
)

// The second release's fixture has all that the first one's has, and what migrations 4 to 7 can hold.
// It was written with:
//
//	go -C e2e test ./release -run TestWhatEachReleaseStored -new-fixture 2
const secondFixture = "testdata/2.sql"

// writeWholeFixture adds the second release's rows to those of writeFixture.
func writeWholeFixture(t *testing.T, path string) {
	require.NoFileExists(t, path, "a released fixture is never rewritten")
	first := filepath.Join(t.TempDir(), "first.sql")
	require.True(t, t.Run("the first release's kinds of row", func(t *testing.T) { writeFixture(t, first) }))
	w := restore(t, first)
	gate := apitest.NewGate(t) // holds work in mid-flight until the dump is done
	defer gate.Open()
	writeUnfinished(t, w, gate)
	writeHeldEvent(t, w)
	writePaymentConflicts(t, w)
	writePayouts(t, w)
	writeActions(t, w)

	dump, err := exec.CommandContext(t.Context(), "pg_dump", "--schema=payonce", "--column-inserts", "--no-owner", "--no-privileges", w.URL).Output()
	require.NoError(t, err)
	dump = regexp.MustCompile(`(?m)^(--.*|\\(un)?restrict .*|SET .*timeout.*)?\n`).ReplaceAll(dump, nil)
	require.NoError(t, os.WriteFile(path, append([]byte("-- Rows as a release stored them. Every later release must open them. Never edit this file.\n"), dump...), 0o600))
}

func TestWhatTheSecondReleaseStoredGoesOn(t *testing.T) {
	t.Parallel()
	for name, check := range map[string]func(*testing.T, *apitest.World){
		"marks": checkMarks, "resuming": checkResuming, "canceled keys": checkCanceled, "held event": checkHeldEvent,
		"payments": checkPaymentConflicts, "payouts": checkPayouts, "actions": checkActions,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := restore(t, secondFixture)
			require.NoError(t, w.Store.Sweep(t.Context())) // which must take nothing that is needed
			check(t, w)
		})
	}
}

func TestNoTableIsEmptyInAFixture(t *testing.T) {
	t.Parallel()
	fixtures, err := filepath.Glob("testdata/*.sql")
	require.NoError(t, err)
	for _, path := range fixtures {
		dump := read(t, path)
		tables := regexp.MustCompile(`(?m)^CREATE (?:UNLOGGED )?TABLE payonce\.(\w+)`).FindAllStringSubmatch(dump, -1)
		require.NotEmpty(t, tables, path)
		for _, table := range tables {
			// Of River's tables, only the jobs are more than a running process's notes.
			if name := table[1]; name == "river_job" || !strings.HasPrefix(name, "river_") {
				assert.True(t, strings.Contains(dump, "\nINSERT INTO payonce."+name+" ("), "%s has no row in %s", path, name)
			}
		}
	}
}

func texts(t *testing.T, w *apitest.World, sql string) []string {
	rows, _ := w.Pool.Query(t.Context(), sql) // CollectRows has the error
	found, err := pgx.CollectRows(rows, pgx.RowTo[string])
	require.NoError(t, err)
	return found
}

func heldConfig(handle func(context.Context, webhook.Event) error) webhook.Config {
	return webhook.Config{Source: "held", Handle: handle, RerunWindow: time.Hour, ReplayInterval: 50 * time.Millisecond}
}

func writeHeldEvent(t *testing.T, w *apitest.World) {
	deliver := receiver(t, w, heldConfig(func(context.Context, webhook.Event) error { return context.DeadlineExceeded }))
	require.Equal(t, 503, deliver("late"))
	w.Exec(`UPDATE payonce.processed_events SET received_at = now() - interval '1 day' WHERE source = 'held'`)
	require.Equal(t, 503, deliver("late"))
	apitest.Eventually(t, "the history", func() bool { return w.Int(`SELECT count(*) FROM payonce.event_history WHERE outcome = 'held'`) == 1 })
}

func checkHeldEvent(t *testing.T, w *apitest.World) {
	inbox, err := webhook.OpenInbox(t.Context(), w.Pool, nil)
	require.NoError(t, err)
	history, err := inbox.History(t.Context(), "held", "late")
	require.NoError(t, err)
	require.Equal(t, webhook.OutcomeHeld, history[len(history)-1].Outcome)

	handled := make(chan string, 10)
	deliver := receiver(t, w, heldConfig(func(_ context.Context, event webhook.Event) error {
		handled <- string(event.Payload)
		return nil
	}))
	require.Equal(t, 503, deliver("late"))
	require.Empty(t, handled)
	_, err = inbox.Replay(t.Context(), webhook.Filter{Source: "held", ID: "late"})
	require.NoError(t, err)
	require.Equal(t, payload, apitest.Receive(t, handled))
}

func writePaymentConflicts(t *testing.T, w *apitest.World) {
	store, err := payment.Open(t.Context(), w.Pool, payment.Config{})
	require.NoError(t, err)
	late := fact(payment.FactAuthorized, "again", 1000)
	late.Sequence, late.Time = 2, late.Time.Add(time.Hour)
	for id, facts := range map[string][]payment.Fact{
		"surplus":       {fact(payment.FactCaptured, "capture", 1000), fact(payment.FactCaptured, "again", 1000), fact(payment.FactRefunded, "refund", 300)},
		"after_failure": {fact(payment.FactCanceled, "cancel", 1000), late},
	} {
		inTx(t, w, func(tx pgx.Tx) error { _, err := store.Create(t.Context(), tx, id, 1000, "EUR"); return err })
		for _, f := range facts {
			inTx(t, w, func(tx pgx.Tx) error { _, err := store.Apply(t.Context(), tx, id, f); return err })
		}
	}
}

func checkPaymentConflicts(t *testing.T, w *apitest.World) {
	store, err := payment.Open(t.Context(), w.Pool, payment.Config{OnChange: func(context.Context, pgx.Tx, payment.Change) error { return nil }})
	require.NoError(t, err)
	changed, err := store.Recount(t.Context())
	require.NoError(t, err)
	require.Empty(t, changed, "today's rules give the stored totals")

	p, err := payment.Get(t.Context(), w.Pool, "after_failure")
	require.NoError(t, err)
	require.Equal(t, []payment.Conflict{{Code: payment.ConflictAfterFailure, Subject: "again"}}, p.Conflicts)
	p, err = payment.Get(t.Context(), w.Pool, "surplus")
	require.NoError(t, err)
	require.Equal(t, [3]int64{1000, 0, 700}, [3]int64{p.Captured, p.Refunded, p.Surplus})
	inTx(t, w, func(tx pgx.Tx) error {
		change, err := store.Apply(t.Context(), tx, "surplus", fact(payment.FactRefunded, "the rest", 800))
		require.EqualValues(t, 100, change.Refunded, "the surplus goes back first")
		return err
	})
}

// These become part of stored event ids. Never change one.
func TestTheIDsOfAdyensRepeatedEventsAreFrozen(t *testing.T) {
	t.Parallel()
	const rest = `"success":"true","amount":{"value":600,"currency":"EUR"},"eventDate":"2026-01-02T03:04:05+01:00"}`
	provider := adyen.WithRecaptures(webhook.Provider{Verify: func(_ *http.Request, body []byte) (webhook.Delivery, error) {
		return webhook.Delivery{Events: []webhook.Event{{ID: "id", Payload: body}}}, nil
	}})
	for item, want := range map[string][2]string{
		`{"eventCode":"CAPTURE",`:                                   {"id", ""},
		`{"eventCode":"CAPTURE","reason":"Transaction Recaptured",`: {"id:recaptured", "2026-01-02T02:04:05Z"},
		`{"eventCode":"REFUND_FAILED",`:                             {"id", "2026-01-02T02:04:05Z"},
		`{"eventCode":"CHARGEBACK",`:                                {"id", "600EUR"},
	} {
		delivery, err := provider.Verify(nil, []byte(item+rest))
		require.NoError(t, err)
		assert.Equal(t, want, [2]string{delivery.Events[0].ID, provider.Variant([]byte(item + rest))}, item)
	}
}
