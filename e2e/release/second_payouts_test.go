package release_test

import (
	"context"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payonce/payonce/internal/testsupport/apitest"
	"github.com/payonce/payonce/outbox"
	"github.com/payonce/payonce/payout"
)

// payoutStory is a payout of EUR 1000: what was heard of it, and how it then stood.
type payoutStory struct {
	facts            []payout.Fact
	state            payout.State
	held, paid, back int64
	conflict         payout.ConflictCode
}

func news(kind payout.Kind, reference, transfer string, amount int64) payout.Fact {
	return payout.Fact{Kind: kind, Reference: reference, Transfer: transfer, Amount: amount, Currency: "EUR", Time: time.Unix(1e9, 0), Sequence: 1}
}

// payoutStories are in the second release's fixture, so they never change.
func payoutStories() map[string]payoutStory {
	type facts = []payout.Fact
	paid, failed := news(payout.FactPaid, "T", "", 1000), news(payout.FactFailed, "T", "", 1000)
	returned, reversed := news(payout.FactReturned, "R", "T", 900), news(payout.FactReversed, "V", "T", 1000)
	dollars, late := news(payout.FactFailed, "U", "", 1000), paid
	dollars.Currency, late.Sequence = "USD", 2
	return map[string]payoutStory{
		"pending":         {nil, payout.Pending, 1000, 0, 0, ""},
		"in_transit":      {facts{news(payout.FactAccepted, "T", "", 1000)}, payout.InTransit, 1000, 0, 0, ""},
		"paid":            {facts{paid}, payout.Paid, 0, 1000, 0, ""},
		"failed":          {facts{paid, failed}, payout.Failed, 0, 0, 1000, ""},
		"canceled":        {facts{news(payout.FactCanceled, "T", "", 1000)}, payout.Canceled, 0, 0, 1000, ""},
		"returned":        {facts{paid, returned}, payout.Returned, 0, 100, 900, ""},
		"reversed":        {facts{paid, reversed}, payout.Reversed, 0, 0, 1000, ""},
		"reversal failed": {facts{paid, reversed, news(payout.FactReversalFailed, "V", "T", 1000)}, payout.Paid, 0, 1000, 0, ""},
		"sent again":      {facts{failed, news(payout.FactPaid, "U", "", 1000)}, payout.Paid, 0, 1000, 0, ""},

		"currency":         {facts{paid, dollars}, payout.Paid, 0, 1000, 0, payout.ConflictCurrency},
		"amounts":          {facts{paid, news(payout.FactPaid, "T", "", 900)}, payout.Paid, 0, 1000, 0, payout.ConflictAmounts},
		"outcomes":         {facts{failed, late}, payout.Failed, 0, 0, 1000, payout.ConflictOutcomes},
		"twice":            {facts{paid, news(payout.FactPaid, "U", "", 1000)}, payout.Paid, 0, 1000, 0, payout.ConflictTwice},
		"acknowledged":     {facts{paid, news(payout.FactPaid, "U", "", 1000)}, payout.Paid, 0, 1000, 0, payout.ConflictTwice},
		"back both ways":   {facts{paid, returned, reversed}, payout.Returned, 0, 0, 1000, payout.ConflictReturnedAndReversed},
		"unknown transfer": {facts{paid, news(payout.FactReturned, "R", "X", 900)}, payout.Paid, 0, 1000, 0, payout.ConflictUnknownTransfer},
		"more than sent":   {facts{paid, news(payout.FactReturned, "R", "T", 1100)}, payout.Returned, 0, 0, 1000, payout.ConflictMoreThanSent},
		"too much":         {facts{news(payout.FactPaid, "T", "", 1100)}, payout.Paid, 0, 1000, 0, payout.ConflictMoreThanAmount},
		"too little":       {facts{news(payout.FactPaid, "T", "", 900)}, payout.Paid, 100, 900, 0, payout.ConflictLessThanAmount},
	}
}

// payouts is a store whose every call has a transaction of its own.
type payouts struct {
	w     *apitest.World
	store *payout.Store
}

func openPayouts(t *testing.T, w *apitest.World, cfg payout.Config) payouts {
	store, err := payout.Open(t.Context(), w.Pool, cfg)
	require.NoError(t, err)
	return payouts{w, store}
}

func (p payouts) create(id string) {
	inTx(p.w.T, p.w, func(tx pgx.Tx) error { _, err := p.store.Create(p.w.T.Context(), tx, id, 1000, "EUR"); return err })
}

func (p payouts) apply(id string, f payout.Fact) (change payout.Change) {
	inTx(p.w.T, p.w, func(tx pgx.Tx) (err error) { change, err = p.store.Apply(p.w.T.Context(), tx, id, f); return err })
	return change
}

func writePayouts(t *testing.T, w *apitest.World) {
	plain, paid := openPayouts(t, w, payout.Config{StuckAfter: ages}), news(payout.FactPaid, "T", "", 1000)
	for id, story := range payoutStories() {
		plain.create(id)
		for _, f := range story.facts {
			plain.apply(id, f)
		}
	}
	inTx(t, w, func(tx pgx.Tx) error {
		_, err := plain.store.Acknowledge(t.Context(), tx, "acknowledged", "asked")
		return err
	})
	plain.apply("early", paid)
	openPayouts(t, w, payout.Config{StuckAfter: time.Millisecond}).create("stuck")

	// No worker runs, so the messages stay: polls while money is held and within a return window, and a
	// fact that met its payout's creation.
	polled := openPayouts(t, w, payout.Config{
		Outbox: openOutbox(t, w, outbox.Config{}), PollAfter: time.Millisecond, ReturnWindow: ages, StuckAfter: ages,
		Poll: func(context.Context, payout.Payout) ([]payout.Fact, error) { return nil, nil },
	})
	polled.create("polled")
	polled.create("watched")
	polled.apply("watched", paid)
	inTx(t, w, func(tx pgx.Tx) error {
		_, err := polled.store.Create(t.Context(), tx, "overtaken", 1000, "EUR")
		require.True(t, polled.apply("overtaken", paid).Waiting)
		return err
	})
}

func checkPayouts(t *testing.T, w *apitest.World) {
	var movedPaid, movedBack atomic.Int64
	paid, box := news(payout.FactPaid, "T", "", 1000), openOutbox(t, w, outbox.Config{})
	answers := map[string][]payout.Fact{"polled": {paid}, "watched": {paid, news(payout.FactReturned, "R", "T", 900)}}
	store := openPayouts(t, w, payout.Config{
		Outbox: box,
		Poll:   func(_ context.Context, p payout.Payout) ([]payout.Fact, error) { return answers[p.ID], nil },
		OnChange: func(_ context.Context, _ pgx.Tx, c payout.Change) error {
			movedPaid.Add(c.Paid)
			movedBack.Add(c.Back)
			return nil
		},
	})
	get := func(id string) payout.Payout {
		p, err := payout.Get(t.Context(), w.Pool, id)
		require.NoError(t, err)
		return p
	}
	list := func(f payout.Filter) (ids []string) {
		listed, err := payout.List(t.Context(), w.Pool, f)
		require.NoError(t, err)
		for _, p := range listed {
			ids = append(ids, p.ID)
		}
		return ids
	}

	var conflicted []string
	for id, want := range payoutStories() {
		p := get(id)
		got := payoutStory{want.facts, p.State, p.Held, p.Paid, p.Back, ""}
		for _, conflict := range p.Conflicts {
			got.conflict += conflict.Code
		}
		assert.Equal(t, want, got, id)
		for _, f := range want.facts {
			assert.True(t, store.apply(id, f).Duplicate, id)
		}
		if want.conflict != "" && id != "acknowledged" {
			conflicted = append(conflicted, id)
		}
	}
	require.Equal(t, [2]int64{}, [2]int64{movedPaid.Load(), movedBack.Load()}, "a repeat moves nothing")
	require.ElementsMatch(t, conflicted, list(payout.Filter{Conflicts: true}))
	require.Equal(t, []string{"stuck"}, list(payout.Filter{Stuck: true}))
	require.Equal(t, []string{"early"}, list(payout.Filter{Waiting: true}))

	store.create("early")
	require.NoError(t, box.Start(t.Context()))
	for id, want := range map[string]payout.State{"early": payout.Paid, "polled": payout.Paid, "overtaken": payout.Paid, "watched": payout.Returned} {
		apitest.Eventually(t, id+" to be "+string(want), func() bool { return get(id).State == want })
	}
	require.Equal(t, [2]int64{3000 - 900, 900}, [2]int64{movedPaid.Load(), movedBack.Load()})
}

// Processes of two releases must take the same lock, or a fact could miss its payout's creation.
func TestTheLockOnAPayoutThatIsBeingCreatedIsFrozen(t *testing.T) {
	w := apitest.New(t)
	require.NoError(t, outbox.Migrate(t.Context(), w.Pool))
	store := openPayouts(t, w, payout.Config{Outbox: openOutbox(t, w, outbox.Config{})}).store
	inTx(t, w, func(tx pgx.Tx) error {
		_, err := store.Create(t.Context(), tx, "p", 1000, "EUR")
		require.Equal(t, []string{"false"}, texts(t, w, `SELECT pg_try_advisory_xact_lock(1885434223, hashtext('p'))::text`))
		return err
	})
}
