package checker

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func posting(name, from, to string) []Entry {
	return []Entry{{"k", name, from, -70}, {"k", name, to, 70}}
}

// paid is a payout that went well: answered once, and replayed once.
func paid() (History, *Payout) {
	first := Answer{Status: StatusPaid, Body: "tr_1", Transfer: "tr_1", Run: "a", Stored: true}
	replay := first
	replay.Replayed = true
	h := History{
		AskedAgain: true,
		Calls:      []Call{{Key: "k"}},
		Payouts:    []Payout{{Key: "k", Amount: 70, Route: Default, Listed: Finished, Answers: []Answer{first, replay}}},
		Transfers:  []Transfer{{"tr_1", "k", 70}},
		Ledger:     append(posting("hold", Wallet, Held), posting("pay", Held, Paid)...),
	}
	return h, &h.Payouts[0]
}

// lose makes it a payout whose call the provider dropped, on the route that never sends another.
func lose(h *History, p *Payout) {
	p.Route, p.Answers, p.Listed, p.InDoubt, p.Saved = NeverResend, nil, HalfDone, true, true
	h.Calls, h.Transfers, h.Ledger = []Call{{"k", true}}, nil, h.Ledger[:2]
}

func TestOnlyWhatTheProviderCannotFindCountsAsLeftListed(t *testing.T) {
	t.Parallel()
	h, p := paid()
	require.Empty(t, LeftListed(h))
	lose(&h, p)
	require.Equal(t, map[string]bool{"k": true}, LeftListed(h))
	h.Calls[0].Lost = false
	require.Empty(t, LeftListed(h))
}

func TestEachHistoryBreaksExactlyItsRules(t *testing.T) {
	t.Parallel()
	declined := []Answer{{Status: StatusDeclined, Stored: true}}
	invalid := []Answer{{Status: StatusInvalid, Stored: true}}
	// lost changes a lost call's history as it is before any client has come back.
	lost := func(change func(*History, *Payout)) func(*History, *Payout) {
		return func(h *History, p *Payout) {
			lose(h, p)
			h.AskedAgain = false
			change(h, p)
		}
	}
	// settled changes the history of a payout whose first call was lost, and which an operator let go on.
	settled := func(change func(*History, *Payout)) func(*History, *Payout) {
		return func(h *History, p *Payout) {
			h.Operated, p.Route, p.Settled, h.Calls = true, NeverResend, 1, []Call{{"k", true}, {"k", false}}
			change(h, p)
		}
	}
	stuck := []Rule{NothingUnfinished, NothingHeld}
	for _, c := range []struct {
		name   string
		change func(h *History, p *Payout)
		want   []Rule
	}{
		{"paid and replayed", func(*History, *Payout) {}, nil},
		{"declined and refunded", func(h *History, p *Payout) {
			p.Answers, h.Transfers, h.Ledger = declined, nil, append(h.Ledger[:2], posting("refund", Held, Wallet)...)
		}, nil},
		{"invalid and untouched", func(h *History, p *Payout) { p.Answers, h.Transfers, h.Ledger = invalid, nil, nil }, nil},
		{"resumed after its client left", func(h *History, p *Payout) { h.AskedAgain, p.Route, p.Answers = false, Keyed, nil }, nil},
		{"sent once, and never arrived", func(h *History, _ *Payout) { *h = History{Payouts: []Payout{{Key: "k", Route: Keyed}}} }, nil},
		{"lost, and sent again where that is allowed", func(h *History, p *Payout) { p.Route, h.Calls = Resend, append(h.Calls, Call{"k", true}) }, nil},
		{"lost, and left listed", lose, nil},
		{"never sent, and left listed", lost(func(h *History, p *Payout) { h.Calls, p.Listed = nil, Unknown }), nil},
		{"released and untouched", func(h *History, p *Payout) {
			p.Answers, p.Listed, h.Transfers, h.Ledger = nil, Released, nil, nil
		}, nil},
		{"an unstored answer made again by a rerun", func(_ *History, p *Payout) {
			p.Answers[0].Stored, p.Answers[1].Run, p.Answers[1].Replayed = false, "b", false
		}, nil},

		{"paid twice behind an unknown record", func(h *History, p *Payout) {
			p.Answers, p.Listed, h.Ledger, h.Transfers = nil, Unknown, nil, append(h.Transfers, Transfer{"tr_2", "k", 70})
		}, []Rule{PaidOnce, LedgerBalances, NothingUnfinished}},
		{"two bodies", func(_ *History, p *Payout) { p.Answers[1].Body = "other" }, []Rule{OneAnswer}},
		{"two statuses", func(_ *History, p *Payout) { p.Answers[1].Status = StatusDeclined }, []Rule{OneAnswer, FailureIsNotPaid, RefusalIsTrue}},
		{"stored answers of two runs", func(_ *History, p *Payout) { p.Answers[1].Run = "b" }, []Rule{OneAnswer}},
		{"two answers that are no replay", func(_ *History, p *Payout) { p.Answers[1].Replayed = false }, []Rule{OneAnswer}},
		{"success with no transfer", func(h *History, _ *Payout) { h.Transfers, h.Ledger = nil, nil }, []Rule{SuccessIsPaid}},
		{"success that names another transfer", func(h *History, _ *Payout) { h.Transfers[0].ID = "tr_9" }, []Rule{SuccessIsPaid}},
		{"success for another amount", func(_ *History, p *Payout) { p.Amount++ }, []Rule{SuccessIsPaid}},
		{"declined but paid", func(_ *History, p *Payout) { p.Answers = declined }, []Rule{FailureIsNotPaid, RefusalIsTrue}},
		{"invalid but paid", func(_ *History, p *Payout) { p.Answers = invalid }, []Rule{RefusalIsTrue}},
		{"invalid with its funds held", func(h *History, p *Payout) {
			p.Answers, h.Transfers, h.Ledger = invalid, nil, h.Ledger[:2]
		}, []Rule{RefusalIsTrue, NothingHeld}},
		{"released but paid", func(_ *History, p *Payout) { p.Answers, p.Listed = nil, Released }, []Rule{FailureIsNotPaid}},
		{"a posting made twice", func(h *History, _ *Payout) {
			h.Ledger = append(append(h.Ledger, posting("hold", Wallet, Held)...), posting("refund", Held, Wallet)...)
		}, []Rule{LedgerBalances}},
		{"a posting with one side", func(h *History, _ *Payout) { h.Ledger = append(h.Ledger, Entry{"k", "fee", "fees", 1}) }, []Rule{LedgerBalances}},
		{"paid, with its funds left held", func(h *History, _ *Payout) { h.Ledger = h.Ledger[:2] }, []Rule{LedgerBalances, NothingHeld}},
		{"finished and not booked", func(h *History, _ *Payout) { h.Ledger = nil }, []Rule{LedgerBalances}},
		{"booked and not paid", func(h *History, p *Payout) { p.Answers, h.Transfers = nil, nil }, []Rule{LedgerBalances}},
		{"a Rerun key left unknown", func(_ *History, p *Payout) { p.Route, p.Answers, p.Listed = Keyed, nil, Unknown }, []Rule{RerunFinishes, NothingUnfinished}},
		{"a Rerun key never answered", func(_ *History, p *Payout) { p.Route, p.Answers = Keyed, nil }, []Rule{RerunFinishes}},
		{"a key in no list", func(_ *History, p *Payout) { p.Answers, p.Listed = nil, "" }, []Rule{AccountedFor}},
		{"a false 422", func(_ *History, p *Payout) { p.Answers = []Answer{{Status: 422}} }, []Rule{RefusalIsTrue, AccountedFor}},
		{"a stored answer forgotten", func(_ *History, p *Payout) { p.Listed = Unknown }, []Rule{AnswerIsKept, NothingUnfinished}},
		{"a stranger's transfer", func(h *History, _ *Payout) { h.Transfers = append(h.Transfers, Transfer{"tr_2", "x", 1}) }, []Rule{NothingUnasked}},

		{"a default key never reconciled", func(_ *History, p *Payout) { p.Answers, p.Listed = nil, Unknown }, []Rule{NothingUnfinished}},
		{"reconciled and not booked", func(h *History, p *Payout) { h.AskedAgain, p.Answers, h.Ledger = false, nil, nil }, []Rule{LedgerBalances}},
		{"running for ever", lost(func(_ *History, p *Payout) { p.Listed = "running" }), stuck},
		{"lost and left, though it may be sent again", lost(func(_ *History, p *Payout) { p.Route = Resend }), stuck},
		{"left, though the provider can find its decline", lost(func(h *History, _ *Payout) { h.Calls[0].Lost = false }), stuck},
		{"left, with no call in doubt", lost(func(_ *History, p *Payout) { p.InDoubt = false }), stuck},
		{"left, with no request to resume", lost(func(_ *History, p *Payout) { p.Saved = false }), stuck},
		{"left, holding another amount", lost(func(_ *History, p *Payout) { p.Amount++ }), []Rule{NothingHeld}},
		{"lost, and released with its funds held", lost(func(_ *History, p *Payout) { p.Listed, p.Saved = Released, false }), []Rule{NothingHeld}},
		{"lost, and in no list", lost(func(h *History, p *Payout) { p.Listed, p.Saved, h.Ledger = "", false, nil }), []Rule{AccountedFor}},
		{"lost, and sent again", func(h *History, p *Payout) { p.Route, h.Calls = NeverResend, append(h.Calls, Call{"k", true}) }, []Rule{NeverSentAgain}},
		{"settled, and paid", settled(func(*History, *Payout) {}), nil},
		{"settled once, and sent twice more", settled(func(h *History, _ *Payout) { h.Calls = append(h.Calls, Call{"k", true}) }), []Rule{NeverSentAgain}},
		{"settled, though its call had been taken", settled(func(h *History, _ *Payout) { h.Calls[0].Lost = false }), []Rule{SettledFinishes}},
		{"settled, and never resumed", settled(lost(func(*History, *Payout) {})), []Rule{NothingUnfinished, NothingHeld, SettledFinishes}},
		{"missed by the operator", lost(func(h *History, _ *Payout) { h.Operated = true }), stuck},
		{"finished, with its request saved", func(_ *History, p *Payout) { p.Saved = true }, []Rule{RequestIsErased}},
		{"released, with its request saved", lost(func(h *History, p *Payout) { p.Listed, h.Ledger = Released, nil }), []Rule{RequestIsErased}},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			h, p := paid()
			c.change(&h, p)
			var got []Rule
			for _, violation := range Check(h) {
				got = append(got, violation.Rule)
			}
			require.Equal(t, c.want, got)
		})
	}
}
