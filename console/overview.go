package console

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/payonce/payonce/internal/operate"
	"github.com/payonce/payonce/outbox"
	"github.com/payonce/payonce/records"
)

// card is one kind of unfinished work.
type card struct {
	Count, Title, Href string
	// Age and Note say how old it is, and how much is at stake.
	Age, Note string
}

type overview struct {
	// Urgent needs a person, by the rules of `payonce status`. Young usually ends by itself.
	Urgent, Young []card
	Clear         []link
	Chart         chart
	Running       int
}

func (c *Console) overview(v *visit) error {
	o, err := c.service.Overview(v.ctx, chartAges()...)
	if err != nil {
		return err
	}
	page := overview{Chart: chartOf(o.Backlog, v.now), Running: int(o.Records.Running)}
	alerts := o.Alerts(operate.DefaultThresholds(), v.now)
	add := func(alert operate.Alert, n int64, c card) {
		c.Count = cmp.Or(c.Count, count(int(n)))
		switch {
		case n == 0:
			page.Clear = append(page.Clear, link{Text: strings.ToLower(c.Title), Href: c.Href})
		case slices.Contains(alerts, alert):
			page.Urgent = append(page.Urgent, c)
		default:
			page.Young = append(page.Young, c)
		}
	}
	oldest := func(t time.Time) string { return "Oldest: " + span(v.now.Sub(t)) }
	overdue := func(d time.Duration) string {
		if d < time.Second {
			return ""
		}
		return "Overdue by up to " + span(d)
	}
	unchanged := func(d time.Duration) string { return "Unchanged for up to " + span(d) }
	in := func(page, state string) string { return address(page, "state", state) }

	add(operate.UnknownRecords, o.Records.Unknown, card{Title: "Unknown records", Href: in("records", string(records.Unknown)),
		Age: oldest(o.Records.OldestUnknown), Note: "Money may have moved."})
	add(operate.HalfDoneRecords, o.Records.HalfDone, card{Title: "Half-done records", Href: in("records", operate.StateHalfDone),
		Age: oldest(o.Records.OldestHalfDone), Note: "They wait for a retry or a resume."})
	add("", o.Records.Resumable, card{Title: "Records being resumed", Href: in("records", operate.StateResumable),
		Note: "Unknown or half-done, and the service keeps trying."})

	events := card{Title: "Stuck events", Href: "events", Note: "Webhooks that failed, or are long unfinished."}
	if o.OldestStuck != nil {
		events.Age = oldest(o.OldestStuck.ReceivedAt)
	}
	if o.Events.Stuck == operate.MaxCounted {
		events.Count = count(operate.MaxCounted) + "+"
	}
	add(operate.StuckEvents, o.Events.Stuck, events)
	if box := o.Outbox; box != nil {
		add(operate.DeadMessages, box.Dead, card{Title: "Dead messages", Href: "messages", Age: oldest(box.OldestDead), Note: "The outbox has given up on them."})
		add(operate.OutboxLag, box.Waiting, card{Title: "Waiting messages", Href: in("messages", string(outbox.Waiting)), Age: overdue(box.Lag)})
	}

	const noCreate = "The provider reported an id that was never created."
	add(operate.StuckPayouts, o.Payouts.Stuck, card{Title: "Stuck payouts", Href: in("payouts", operate.StateStuck),
		Age: overdue(v.now.Sub(o.PayoutStuckSince)), Note: describeHeld(o.Held)})
	add(operate.PayoutConflicts, o.Payouts.Conflicts, card{Title: "Payouts in conflict", Href: in("payouts", operate.StateConflicts), Age: unchanged(o.Payouts.ConflictAge)})
	add(operate.WaitingPayouts, o.Payouts.Waiting, card{Title: "Facts without a payout", Href: in("payouts", operate.StateWaiting), Age: unchanged(o.Payouts.WaitingAge), Note: noCreate})
	add(operate.StuckPayments, o.Payments.Stuck, card{Title: "Stuck payments", Href: in("payments", operate.StateStuck), Age: overdue(v.now.Sub(o.PaymentStuckSince))})
	add(operate.PaymentConflicts, o.Payments.Conflicts, card{Title: "Payments in conflict", Href: in("payments", operate.StateConflicts), Age: unchanged(o.Payments.ConflictAge)})
	add(operate.WaitingPayments, o.Payments.Waiting, card{Title: "Facts without a payment", Href: in("payments", operate.StateWaiting), Age: unchanged(o.Payments.WaitingAge), Note: noCreate})
	return v.show("overview", "Overview", page)
}

func describeHeld(sums []operate.Sum) string {
	var parts []string
	for _, sum := range sums {
		parts = append(parts, sum.Currency+" "+sum.Amount)
	}
	return "Held, in minor units: " + strings.Join(parts, ", ")
}
