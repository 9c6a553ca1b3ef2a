package main

import (
	"strings"
	"time"

	"github.com/payonce/payonce/payout"
)

type payoutsCmd struct {
	List      payoutsListCmd      `cmd:"" help:"List all payouts that are stuck, in conflict or waiting."`
	Stuck     payoutsStuckCmd     `cmd:"" help:"List payouts whose money is held past its deadline."`
	Conflicts payoutsConflictsCmd `cmd:"" help:"List payouts whose facts contradict each other."`
	Waiting   payoutsWaitingCmd   `cmd:"" help:"List ids that have facts, and no payout."`
	Show      payoutsShowCmd      `cmd:"" help:"Show a payout with its transfers and log."`
}

type (
	payoutsListCmd      struct{ listFlags }
	payoutsStuckCmd     struct{ listFlags }
	payoutsConflictsCmd struct{ listFlags }
	payoutsWaitingCmd   struct{ listFlags }
)

func (c payoutsListCmd) Run(a *app) error {
	return a.printPayouts(payout.Filter{}, c.listFlags, "payouts that need an operator")
}

func (c payoutsStuckCmd) Run(a *app) error {
	return a.printPayouts(payout.Filter{Stuck: true}, c.listFlags, "stuck payouts")
}

func (c payoutsConflictsCmd) Run(a *app) error {
	return a.printPayouts(payout.Filter{Conflicts: true}, c.listFlags, "payouts with conflicts")
}

func (c payoutsWaitingCmd) Run(a *app) error {
	return a.printPayouts(payout.Filter{Waiting: true}, c.listFlags, "facts without a payout")
}

func (a *app) printPayouts(f payout.Filter, flags listFlags, noun string) error {
	if err := a.open(); err != nil {
		return err
	}
	found, err := a.service.Payouts(a.ctx, f, int(flags.Limit))
	if err != nil {
		return err
	}
	return viewPage(found, viewPayout).print(a, flags, noun, payoutTable)
}

type payoutsShowCmd struct {
	ID string `arg:"" help:"The payout's id."`
}

func (c payoutsShowCmd) Run(a *app) error {
	if err := a.open(); err != nil {
		return err
	}
	found, err := a.service.Payout(a.ctx, c.ID)
	if err != nil {
		return err
	}
	view := viewPayout(found)
	return a.print(view, func(p page) {
		payoutTable(p, []payoutView{view})
		p.section(len(view.Transfers), "TRANSFER", "STATE", "AMOUNT", "BACK")
		for _, t := range view.Transfers {
			p.row(t.Reference, t.State, t.Amount, t.Back)
		}
		p.section(len(view.Log), "RECORDED", "KIND", "REFERENCE", "TRANSFER", "AMOUNT", "CURRENCY", "PROVIDER TIME", "SEQUENCE", "NOTE")
		for _, e := range view.Log {
			p.row(e.RecordedAt, e.Kind, e.Reference, e.Transfer, e.Amount, e.Currency, e.ProviderTime, e.ProviderSequence, e.Note)
		}
	})
}

func payoutTable(p tabular, items []payoutView) {
	p.row("ID", "STATE", "CURRENCY", "AMOUNT", "HELD", "PAID", "BACK", "DEADLINE", "TROUBLE")
	for _, v := range items {
		var problems []string
		if v.State == "" && len(v.Log) > 0 {
			problems = append(problems, neverCreated(string(v.Log[0].Kind), v.Log[0].Reference))
		}
		if v.Stuck {
			problems = append(problems, "stuck")
		}
		problems = append(problems, views(v.Conflicts, conflictView.describe)...)
		p.row(v.ID, v.State, v.Currency, v.Amount, v.Held, v.Paid, v.Back, v.Deadline, strings.Join(problems, "; "))
	}
}

type payoutView struct {
	ID        string          `json:"id"`
	State     payout.State    `json:"state"`
	Currency  string          `json:"currency"`
	Amount    int64           `json:"amount"`
	Held      int64           `json:"held"`
	Paid      int64           `json:"paid"`
	Back      int64           `json:"back"`
	Deadline  *time.Time      `json:"deadline"`
	Stuck     bool            `json:"stuck"`
	Transfers []transferView  `json:"transfers"`
	Conflicts []conflictView  `json:"conflicts"`
	Log       []payoutLogView `json:"log"`
}

type transferView struct {
	Reference string       `json:"reference"`
	State     payout.State `json:"state"`
	Amount    int64        `json:"amount"`
	Back      int64        `json:"back"`
}

// payoutLogView has the provider's time and sequence, because they decide whether outcomes differ.
type payoutLogView struct {
	RecordedAt       *time.Time  `json:"recorded_at"`
	Kind             payout.Kind `json:"kind"`
	Reference        string      `json:"reference"`
	Transfer         string      `json:"transfer"`
	Amount           int64       `json:"amount"`
	Currency         string      `json:"currency"`
	ProviderTime     *time.Time  `json:"provider_time"`
	ProviderSequence int64       `json:"provider_sequence"`
	Note             string      `json:"note"`
}

func viewPayout(p payout.Payout) payoutView {
	return payoutView{
		ID: p.ID, State: p.State, Currency: p.Currency, Amount: p.Amount,
		Held: p.Held, Paid: p.Paid, Back: p.Back, Deadline: utcOrNil(p.Deadline), Stuck: p.Stuck,
		Transfers: views(p.Transfers, func(t payout.Transfer) transferView { return transferView{t.Reference, t.State, t.Amount, t.Back} }),
		Conflicts: views(p.Conflicts, func(c payout.Conflict) conflictView { return conflictView{string(c.Code), c.Subject} }),
		Log: views(p.Log, func(e payout.Entry) payoutLogView {
			return payoutLogView{utcOrNil(e.RecordedAt), e.Kind, e.Reference, e.Transfer, e.Amount, e.Currency, utcOrNil(e.Time), e.Sequence, e.Note}
		}),
	}
}
