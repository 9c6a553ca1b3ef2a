package main

import (
	"context"
	"fmt"
	"io/fs"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/payonce/payonce/internal/testsupport/testenv"
	"github.com/payonce/payonce/migrations"
	"github.com/payonce/payonce/payment"
	"github.com/payonce/payonce/payout"
)

// payouts runs the application's writes in one transaction.
func (d *desk) payouts(cfg payout.Config, write func(*payout.Store, pgx.Tx) error) {
	d.t.Helper()
	store, err := payout.Open(d.t.Context(), d.pool, cfg)
	require.NoError(d.t, err)
	require.NoError(d.t, pgx.BeginFunc(d.t.Context(), d.pool, func(tx pgx.Tx) error { return write(store, tx) }))
}

// createPayout makes one of EUR 1250.
func (d *desk) createPayout(cfg payout.Config, id string) {
	d.t.Helper()
	d.payouts(cfg, func(s *payout.Store, tx pgx.Tx) error {
		_, err := s.Create(d.t.Context(), tx, id, 1250, "EUR")
		return err
	})
}

func (d *desk) applyToPayout(id string, facts ...payout.Fact) {
	d.t.Helper()
	for _, fact := range facts {
		d.payouts(payout.Config{}, func(s *payout.Store, tx pgx.Tx) error {
			_, err := s.Apply(d.t.Context(), tx, id, fact)
			return err
		})
	}
}

func paid(reference string) payout.Fact {
	return payout.Fact{Kind: payout.FactPaid, Reference: reference, Amount: 1250, Currency: "EUR"}
}

// troubledPayouts makes the payouts "stuck", "conflict" and "waiting", and two that are well.
func (d *desk) troubledPayouts() {
	d.t.Helper()
	d.createPayout(payout.Config{StuckAfter: time.Microsecond}, "stuck")
	for _, id := range []string{"conflict", "paid", "in transit"} {
		d.createPayout(payout.Config{}, id)
	}
	d.applyToPayout("conflict", paid("po_1"), paid("po_2"))
	d.applyToPayout("waiting", paid("po_3"))
	d.applyToPayout("paid", paid("po_4"))
	d.applyToPayout("in transit", payout.Fact{Kind: payout.FactAccepted, Reference: "po_5"})
}

func TestPayoutsThatNeedAnOperatorAreListed(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	require.Equal(t, "No payouts that need an operator.\n", d.run(0, "payouts list").out)
	require.JSONEq(t, `{"items": [], "more": false}`, d.run(0, "payouts list --json").out)

	d.troubledPayouts()
	for command, want := range map[string][]string{
		"list": {"conflict", "stuck", "waiting"}, "list --limit 2": {"conflict", "stuck"},
		"stuck": {"stuck"}, "conflicts": {"conflict"}, "waiting": {"waiting"},
	} {
		found := decode[listing[payoutView]](t, d.run(0, "payouts --json "+command))
		require.Equal(t, want, views(found.Items, func(v payoutView) string { return v.ID }), command)
		require.Equal(t, command == "list --limit 2", found.More, command)
	}
	require.Regexp(t, `conflict +paid +EUR +1250 +0 +1250 +0 +- +happened_twice\n`+
		`stuck +pending +EUR +1250 +1250 +0 +0 +20\S+Z +stuck\n`+
		`waiting .* never created, but has the fact paid po_3\n`, d.run(0, "payouts list").out)

	d.run(exitUsage, "payouts list --limit 0")
	d.run(exitUsage, "payouts show")
	for _, id := range []string{"waiting", "none", "", hostile} {
		require.Contains(t, d.run(exitNotFound, "payouts show", id).err, "no such payout; `payonce payouts waiting`")
	}
}

func TestAListOfPayoutsGoesOnPastOnePageAndAgreesWithStatus(t *testing.T) {
	t.Parallel()
	const stuck = 1001
	d := newDesk(t)
	d.payouts(payout.Config{StuckAfter: time.Microsecond}, func(s *payout.Store, tx pgx.Tx) (err error) {
		for n := 0; n < stuck && err == nil; n++ {
			_, err = s.Create(t.Context(), tx, fmt.Sprintf("out_%04d", n), 1, "EUR")
		}
		return err
	})
	found := decode[listing[payoutView]](t, d.run(0, "payouts stuck --json --limit 2000")).Items
	require.Len(t, found, stuck)
	require.Equal(t, "out_1000", found[stuck-1].ID)
	require.EqualValues(t, stuck, decode[report](t, d.run(exitAttention, "status --quick --json")).Payouts["stuck"])
}

func TestAPayoutIsShownWithItsTransfersAndLog(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	const id = "out\u202e1" // reverses the text after it
	d.createPayout(payout.Config{}, id)
	stamped := paid("po\u202e1")
	stamped.Time, stamped.Sequence = time.Date(2020, 1, 2, 3, 4, 5, 0, time.UTC), 7
	d.applyToPayout(id, stamped, payout.Fact{Kind: payout.FactReturned, Reference: "ret_1", Transfer: stamped.Reference, Amount: 1200, Currency: "EUR"})

	text := d.run(0, "payouts show", id).out
	require.NotContains(t, text, "\u202e")
	require.Regexp(t, `out\\u202e1 +returned +EUR +1250 +0 +50 +1200 `, text)
	require.Regexp(t, `po\\u202e1 +returned +1250 +1200\n`, text)
	require.Regexp(t, `paid +po\\u202e1 +- +1250 +EUR +2020-01-02T03:04:05Z +7 .*\n.* returned +ret_1 +po\\u202e1 +1200 +EUR`, text)

	shown := decode[payoutView](t, d.run(0, "payouts show --json", id))
	for i := range shown.Log {
		require.NotNil(t, shown.Log[i].RecordedAt)
		shown.Log[i].RecordedAt = nil
	}
	require.Equal(t, payoutView{
		ID: id, State: payout.Returned, Currency: "EUR", Amount: 1250, Paid: 50, Back: 1200, Conflicts: []conflictView{},
		Transfers: []transferView{{Reference: stamped.Reference, State: payout.Returned, Amount: 1250, Back: 1200}},
		Log: []payoutLogView{
			{Kind: payout.CommandCreate, Amount: 1250, Currency: "EUR"},
			{Kind: payout.FactPaid, Reference: stamped.Reference, Amount: 1250, Currency: "EUR", ProviderTime: &stamped.Time, ProviderSequence: 7},
			{Kind: payout.FactReturned, Reference: "ret_1", Transfer: stamped.Reference, Amount: 1200, Currency: "EUR"},
		},
	}, shown)
}

func TestAPaymentIsShownWithItsSurplusAndTheProvidersOrder(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	store, err := payment.Open(t.Context(), d.pool, payment.Config{})
	require.NoError(t, err)
	require.NoError(t, pgx.BeginFunc(t.Context(), d.pool, func(tx pgx.Tx) error {
		_, err := store.Create(t.Context(), tx, "pay_1", 500, "EUR")
		require.NoError(t, err)
		_, err = store.Apply(t.Context(), tx, "pay_1", payment.Fact{
			Kind: payment.FactSucceeded, Reference: "ch_1", Amount: 530, Currency: "EUR", Time: time.Date(2026, 1, 2, 15, 4, 5, 0, time.UTC), Sequence: 7,
		})
		return err
	}))
	require.EqualValues(t, 30, decode[paymentView](t, d.run(0, "payments show pay_1 --json")).Surplus)
	require.Regexp(t, `SURPLUS +TROUBLE\npay_1 +succeeded +EUR +500 +500 +0 +0 +30 +more_than_amount`, d.run(0, "payments show pay_1").out)
	require.Regexp(t, `ch_1 .* EUR +2026-01-02T15:04:05Z +7 `, d.run(0, "payments show pay_1").out)
}

func TestPayoutsInTransitAndTheirDelayedPollsNeedNoAttention(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	poll := func(context.Context, payout.Payout) ([]payout.Fact, error) { return nil, nil }
	d.createPayout(payout.Config{Outbox: d.openOutbox(), Poll: poll, PollAfter: 6 * time.Hour}, "out_1")
	d.applyToPayout("out_1", payout.Fact{Kind: payout.FactAccepted, Reference: "po_1"})
	d.exec(`UPDATE payonce.payouts SET updated_at = now() - interval '3 days'`)
	d.exec(`UPDATE payonce.river_job SET created_at = now() - interval '5 hours'`)
	require.Contains(t, d.run(0, "outbox list --state waiting").out, "payonce.payout.poll")
	require.Regexp(t, `dead 0, waiting 1, lag_seconds 0(?s:.*)Payouts +stuck 0, conflicts 0, waiting 0(?s:.*)Nothing needs attention`,
		d.run(0, "status --max-lag 1ms --max-waiting 0s").out)
}

func TestStatusGivesFactsTimeToFallIntoOrder(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	d.createPayout(payout.Config{}, "overtaken")
	d.applyToPayout("overtaken", payout.Fact{Kind: payout.FactReturned, Reference: "ret_1", Transfer: "po_1", Amount: 1250, Currency: "EUR"})
	d.applyToPayout("early", paid("po_2"))
	attention := func(flags string) []string {
		return decode[report](t, d.run(exitAttention, "status --json "+flags)).Attention
	}
	require.Equal(t, []string{"payout_conflicts"}, attention(""))
	require.Regexp(t, `Payouts +stuck 0, conflicts 1, waiting 1(?s:.*)may only be out of order`, d.run(0, "status --max-conflict 15m").out)

	d.exec(`UPDATE payonce.payouts SET updated_at = now() - interval '16 minutes'`)
	require.Equal(t, []string{"payout_conflicts", "waiting_payouts"}, attention("--max-conflict 15m"))
	require.Equal(t, []string{"payout_conflicts"}, attention("--max-waiting 1h"))

	d.applyToPayout("overtaken", paid("po_1"))
	d.createPayout(payout.Config{}, "early")
	require.Contains(t, d.run(0, "status").out, "Nothing needs attention")

	for _, flag := range []string{"--max-conflict", "--max-waiting"} {
		require.Contains(t, d.run(exitUsage, "status "+flag+"=-1s").err, flag+" must not be negative")
	}
}

func TestADatabaseWithoutThePayoutTablesIsToldToMigrate(t *testing.T) {
	t.Parallel()
	url := testenv.DatabaseURL(t)
	d := &desk{t: t, pool: testenv.Pool(t, url), env: map[string]string{"DATABASE_URL": url}}
	earlier, err := fs.Glob(migrations.FS(), "000[1-5]_*.sql")
	require.NoError(t, err)
	for _, name := range earlier {
		sql, err := fs.ReadFile(migrations.FS(), name)
		require.NoError(t, err)
		d.exec(string(sql))
	}
	for _, line := range []string{"status", "payouts list", "payouts show out_1"} {
		require.Regexp(t, `it has 5 of .*payonce migrate`, d.run(exitFailed, line).err)
	}
	require.Contains(t, d.run(0, "migrate --print").out, "CREATE TABLE payonce.payouts")
	d.run(0, "migrate")
	d.run(0, "status")
	d.run(0, "payouts list")
}

func TestErasingAndPruningLeavePayoutsWhole(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	d.troubledPayouts()
	rows, entries := d.count("payouts"), d.count("payout_log")
	d.finish("shop", "done", "{}")
	d.run(0, "keys erase --scope shop --yes")
	d.exec(`UPDATE payonce.idempotency_records SET expires_at = now() - interval '1 day'`)
	d.run(0, "prune --yes")
	require.Equal(t, []int{0, rows, entries}, []int{d.count("idempotency_records"), d.count("payouts"), d.count("payout_log")})
}
