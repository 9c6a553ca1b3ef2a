package console

import (
	"slices"

	"github.com/payonce/payonce/payment"
)

func (c *Console) payments(v *visit) error {
	l, query, err := moneyList(v, "payments", "Money coming in", payment.Pending, payment.Authorized, payment.Capturing, payment.Captured,
		payment.Succeeded, payment.Failed, payment.Canceled, payment.PartiallyRefunded, payment.Refunded)
	if err != nil {
		return err
	}
	found, err := c.service.BrowsePayments(v.ctx, query, v.param("after"))
	if err != nil {
		return err
	}
	l.Table = v.paymentTable("", found.Items)
	return l.show(v, "Payments", found.Next)
}

func (v *visit) paymentTable(heading string, found []payment.Payment) table {
	return tableOf(heading, []string{"Payment", "State", "Amount", "Captured", "Refunded", "Refunding", "Last entry"}, found, func(p payment.Payment) row {
		return row{Cells: []cell{
			code(p.ID, address("payment", "id", p.ID)), paymentStanding(p).badge(), total(p.Amount, p.Currency),
			amount(p.Captured), amount(p.Refunded), amount(p.Refunding), v.when(p.Log[len(p.Log)-1].RecordedAt),
		}}
	})
}

func paymentStanding(p payment.Payment) standing {
	s := standing{noun: "payment", state: string(p.State), tone: plain}
	s.stuck = slices.ContainsFunc(p.Operations, func(o payment.Operation) bool { return o.Stuck })
	if p.Captured > 0 && p.Refunded == 0 {
		s.tone = good
	}
	for _, conflict := range p.Conflicts {
		s.addConflict(string(conflict.Code), conflict.Subject)
	}
	return s
}

func summarizePayment(p payment.Payment) string {
	switch {
	case p.State == payment.Capturing:
		return "A capture has no outcome yet, so the money may have been taken."
	case p.State == payment.Pending:
		return "The provider has reported no outcome yet, so the money may have been taken, or may still be."
	case p.State == payment.Authorized:
		return "The money is reserved, and may still be taken. No capture has been reported."
	case p.Captured == 0:
		return "The provider has reported no money as taken."
	case p.Refunding > 0:
		return "Money has been taken, and a refund has no outcome yet."
	case p.Refunded == p.Captured:
		return "The money that was captured has been refunded."
	case p.Refunded > 0:
		return "Money has been taken, and a part of it refunded."
	}
	return "Money has been taken."
}

func (c *Console) payment(v *visit) error {
	p, exists, err := c.service.FindPayment(v.ctx, v.param("id"))
	if err != nil {
		return err
	}
	if !exists {
		return noSuch("payment")
	}
	s := paymentStanding(p)
	page := detail{Kind: "Payment", ID: p.ID, State: s.badge(), Notice: s.notice(summarizePayment(p), "A capture or refund is unfinished past its deadline.")}
	if p.State != "" {
		page.Facts = []fact{
			{"Amount", money(p.Amount, p.Currency)}, {"Authorized", money(p.Authorized, p.Currency)}, {"Captured", money(p.Captured, p.Currency)},
			{"Refunded", money(p.Refunded, p.Currency)}, {"Refunding", money(p.Refunding, p.Currency)},
		}
	}
	if p.Surplus > 0 {
		page.Facts = append(page.Facts, fact{"Taken beyond that, and not refunded", money(p.Surplus, p.Currency)})
	}
	page.Tables = []table{
		tableOf("Captures and refunds", []string{"Operation", "Status", "Amount", "Downstream key", "Reference", "Deadline"}, p.Operations, func(o payment.Operation) row {
			status := badge(o.Status, plain)
			if o.Stuck {
				status.Badge, status.Note = bad, "stuck"
			}
			return row{Cells: []cell{
				{Text: o.ID, Code: true, Note: string(o.Kind)}, status, amount(o.Amount), code(o.DownstreamKey, ""), code(o.Reference, ""), v.when(o.Deadline),
			}}
		}),
		tableOf("Log", []string{"Entry", "Recorded", "Reference", "Operation", "Amount", "Provider's time"}, p.Log, func(e payment.Entry) row {
			return row{Cells: []cell{
				{Text: badge(e.Kind, plain).Text, Note: e.Note}, v.when(e.RecordedAt), code(e.Reference, ""), code(e.Operation, ""),
				optionalAmount(e.Amount, e.Currency), v.providerTime(e.Time, e.Sequence),
			}}
		}),
	}
	return c.showMoney(v, page)
}
