package console

import "github.com/payonce/payonce/payout"

func (c *Console) payouts(v *visit) error {
	l, query, err := moneyList(v, "payouts", "Money going out",
		payout.Pending, payout.InTransit, payout.Paid, payout.Failed, payout.Canceled, payout.Returned, payout.Reversed)
	if err != nil {
		return err
	}
	found, err := c.service.BrowsePayouts(v.ctx, query, v.param("after"))
	if err != nil {
		return err
	}
	l.Table = v.payoutTable("", found.Items)
	return l.show(v, "Payouts", found.Next)
}

func (v *visit) payoutTable(heading string, found []payout.Payout) table {
	return tableOf(heading, []string{"Payout", "State", "Amount", "Held", "Paid", "Back", "Last entry"}, found, func(p payout.Payout) row {
		return row{Cells: []cell{
			code(p.ID, address("payout", "id", p.ID)), payoutStanding(p).badge(), total(p.Amount, p.Currency), amount(p.Held), amount(p.Paid), amount(p.Back),
			v.when(p.Log[len(p.Log)-1].RecordedAt),
		}}
	})
}

func payoutTone(state payout.State) tone {
	switch state {
	case payout.Paid:
		return good
	case payout.Failed, payout.Returned, payout.Reversed:
		return warn
	}
	return plain
}

func payoutStanding(p payout.Payout) standing {
	s := standing{noun: "payout", state: string(p.State), tone: payoutTone(p.State), stuck: p.Stuck}
	for _, conflict := range p.Conflicts {
		s.addConflict(string(conflict.Code), conflict.Subject)
	}
	return s
}

func summarizePayout(p payout.Payout) string {
	switch {
	case p.Held == p.Amount:
		return "The provider has reported no outcome yet, so the money may still leave."
	case p.Paid == p.Amount:
		return "The money has left. A bank can still return it."
	case p.Back == p.Amount:
		return "The money never left, or has all come back."
	case p.Held > 0:
		return "Only a part of the money has an outcome yet."
	}
	return "A part of the money has left, and the rest has come back."
}

func (c *Console) payout(v *visit) error {
	p, exists, err := c.service.FindPayout(v.ctx, v.param("id"))
	if err != nil {
		return err
	}
	if !exists {
		return noSuch("payout")
	}
	s := payoutStanding(p)
	page := detail{Kind: "Payout", ID: p.ID, State: s.badge(), Notice: s.notice(summarizePayout(p), "Its money is held past its deadline.")}
	if p.State != "" {
		page.Facts = []fact{
			{"Amount", money(p.Amount, p.Currency)}, {"Held", money(p.Held, p.Currency)}, {"Paid", money(p.Paid, p.Currency)},
			{"Back", money(p.Back, p.Currency)}, {"Deadline", v.when(p.Deadline)},
		}
	}
	page.Tables = []table{
		tableOf("Transfers", []string{"Reference", "State", "Amount", "Back"}, p.Transfers, func(t payout.Transfer) row {
			return row{Cells: []cell{code(t.Reference, ""), badge(t.State, payoutTone(t.State)), amount(t.Amount), amount(t.Back)}}
		}),
		tableOf("Log", []string{"Entry", "Recorded", "Reference", "Undoes", "Amount", "Provider's time"}, p.Log, func(e payout.Entry) row {
			return row{Cells: []cell{
				{Text: badge(e.Kind, plain).Text, Note: e.Note}, v.when(e.RecordedAt), code(e.Reference, ""), code(e.Transfer, ""),
				optionalAmount(e.Amount, e.Currency), v.providerTime(e.Time, e.Sequence),
			}}
		}),
	}
	return c.showMoney(v, page)
}
