package main

import (
	"fmt"
	"strings"
	"time"

	"github.com/payonce/payonce/payment"
)

type paymentsCmd struct {
	List      paymentsListCmd      `cmd:"" help:"List all payments that are stuck, in conflict or waiting."`
	Stuck     paymentsStuckCmd     `cmd:"" help:"List payments with a capture or refund that is unfinished past its deadline."`
	Conflicts paymentsConflictsCmd `cmd:"" help:"List payments whose facts contradict each other."`
	Waiting   paymentsWaitingCmd   `cmd:"" help:"List ids that have facts, and no payment."`
	Show      paymentsShowCmd      `cmd:"" help:"Show a payment with its operations and log."`
}

type (
	paymentsListCmd      struct{ listFlags }
	paymentsStuckCmd     struct{ listFlags }
	paymentsConflictsCmd struct{ listFlags }
	paymentsWaitingCmd   struct{ listFlags }
)

func (c paymentsListCmd) Run(a *app) error {
	return a.printPayments(payment.Filter{}, c.listFlags, "payments that need an operator")
}

func (c paymentsStuckCmd) Run(a *app) error {
	return a.printPayments(payment.Filter{Stuck: true}, c.listFlags, "stuck payments")
}

func (c paymentsConflictsCmd) Run(a *app) error {
	return a.printPayments(payment.Filter{Conflicts: true}, c.listFlags, "payments with conflicts")
}

func (c paymentsWaitingCmd) Run(a *app) error {
	return a.printPayments(payment.Filter{Waiting: true}, c.listFlags, "facts without a payment")
}

func (a *app) printPayments(f payment.Filter, flags listFlags, noun string) error {
	if err := a.open(); err != nil {
		return err
	}
	found, err := a.service.Payments(a.ctx, f, int(flags.Limit))
	if err != nil {
		return err
	}
	return viewPage(found, viewPayment).print(a, flags, noun, paymentTable)
}

type paymentsShowCmd struct {
	ID string `arg:"" help:"The payment's id."`
}

func (c paymentsShowCmd) Run(a *app) error {
	if err := a.open(); err != nil {
		return err
	}
	found, err := a.service.Payment(a.ctx, c.ID)
	if err != nil {
		return err
	}
	view := viewPayment(found)
	return a.print(view, func(p page) {
		paymentTable(p, []paymentView{view})
		p.section(len(view.Operations), "OPERATION", "KIND", "AMOUNT", "STATUS", "DOWNSTREAM KEY", "REFERENCE", "DEADLINE")
		for _, o := range view.Operations {
			p.row(o.ID, o.Kind, o.Amount, o.Status, o.DownstreamKey, o.Reference, o.Deadline)
		}
		p.section(len(view.Log), "RECORDED", "KIND", "REFERENCE", "OPERATION", "AMOUNT", "CURRENCY", "PROVIDER TIME", "SEQUENCE", "NOTE")
		for _, e := range view.Log {
			p.row(e.RecordedAt, e.Kind, e.Reference, e.Operation, e.Amount, e.Currency, e.ProviderTime, e.ProviderSequence, e.Note)
		}
	})
}

func paymentTable(p tabular, items []paymentView) {
	p.row("ID", "STATE", "CURRENCY", "AMOUNT", "CAPTURED", "REFUNDED", "REFUNDING", "SURPLUS", "TROUBLE")
	for _, v := range items {
		var problems []string
		if v.State == "" && len(v.Log) > 0 {
			problems = append(problems, neverCreated(string(v.Log[0].Kind), v.Log[0].Reference))
		}
		for _, o := range v.Operations {
			if o.Stuck {
				problems = append(problems, fmt.Sprintf("%s %s is stuck", o.Kind, o.ID))
			}
		}
		problems = append(problems, views(v.Conflicts, conflictView.describe)...)
		p.row(v.ID, v.State, v.Currency, v.Amount, v.Captured, v.Refunded, v.Refunding, v.Surplus, strings.Join(problems, "; "))
	}
}

type paymentView struct {
	ID         string          `json:"id"`
	State      payment.State   `json:"state"`
	Currency   string          `json:"currency"`
	Amount     int64           `json:"amount"`
	Authorized int64           `json:"authorized"`
	Captured   int64           `json:"captured"`
	Refunded   int64           `json:"refunded"`
	Refunding  int64           `json:"refunding"`
	Surplus    int64           `json:"surplus"`
	Operations []operationView `json:"operations"`
	Conflicts  []conflictView  `json:"conflicts"`
	Log        []logView       `json:"log"`
}

type operationView struct {
	ID            string         `json:"id"`
	Kind          payment.Kind   `json:"kind"`
	Amount        int64          `json:"amount"`
	Status        payment.Status `json:"status"`
	DownstreamKey string         `json:"downstream_key"`
	Reference     string         `json:"reference"`
	Deadline      *time.Time     `json:"deadline"`
	Stuck         bool           `json:"stuck"`
}

type logView struct {
	RecordedAt       *time.Time   `json:"recorded_at"`
	Kind             payment.Kind `json:"kind"`
	Reference        string       `json:"reference"`
	Operation        string       `json:"operation"`
	Amount           int64        `json:"amount"`
	Currency         string       `json:"currency"`
	ProviderTime     *time.Time   `json:"provider_time"`
	ProviderSequence int64        `json:"provider_sequence"`
	Note             string       `json:"note"`
}

func viewPayment(p payment.Payment) paymentView {
	return paymentView{
		ID: p.ID, State: p.State, Currency: p.Currency, Amount: p.Amount,
		Authorized: p.Authorized, Captured: p.Captured, Refunded: p.Refunded, Refunding: p.Refunding, Surplus: p.Surplus,
		Operations: views(p.Operations, func(o payment.Operation) operationView {
			return operationView{o.ID, o.Kind, o.Amount, o.Status, o.DownstreamKey, o.Reference, utcOrNil(o.Deadline), o.Stuck}
		}),
		Conflicts: views(p.Conflicts, func(c payment.Conflict) conflictView { return conflictView{string(c.Code), c.Subject} }),
		Log: views(p.Log, func(e payment.Entry) logView {
			return logView{utcOrNil(e.RecordedAt), e.Kind, e.Reference, e.Operation, e.Amount, e.Currency, utcOrNil(e.Time), e.Sequence, e.Note}
		}),
	}
}
