package console

import (
	"fmt"

	"github.com/payonce/payonce/internal/operate"
	"github.com/payonce/payonce/webhook"
)

func eventList(v *visit) (*list, operate.EventQuery, error) {
	l := &list{
		Page:  "events",
		Intro: "Webhooks that your service has received. Unfinished ones come first, oldest first; then the rest, newest first.",
		Empty: "No events match.",
		States: []choice{
			{Value: operate.StateStuck, Text: "Stuck"},
			{Value: string(webhook.StatusFailed), Text: "Failed"},
			{Value: string(webhook.StatusPending), Text: "Pending"},
			{Value: string(webhook.StatusRunning), Text: "Running"},
			{Value: string(webhook.StatusDone), Text: "Done"},
			{Value: operate.StateAll, Text: "All"},
		},
		Fields: append([]field{{Name: "source", Label: "Source"}, {Name: "type", Label: "Type"}}, spanFields("Received")...),
	}
	err := l.read(v)
	return l, operate.EventQuery{Source: l.text("source"), Type: l.text("type"), Since: l.time("since"), Before: l.time("before")}, err
}

func (c *Console) events(v *visit) error {
	l, query, err := eventList(v)
	if err != nil {
		return err
	}
	found, err := c.service.BrowseEvents(v.ctx, l.text("state"), query, v.param("after"))
	if err != nil {
		return err
	}
	l.Table = v.eventTable("", found.Items)
	l.offer(v, operate.ActionReplay)
	return l.show(v, "Events", found.Next)
}

func eventAddress(source, id string) string { return address("event", "source", source, "id", id) }

func replayable(e webhook.Record) bool {
	return (e.Status == webhook.StatusFailed || e.Status == webhook.StatusPending) && !e.ReplayRequested
}

func (v *visit) eventTable(heading string, found []webhook.Record) table {
	return tableOf(heading, []string{"Event", "State", "Source", "Type", "Attempts", "Received"}, found, func(e webhook.Record) row {
		line := row{Cells: []cell{
			code(e.ID, eventAddress(e.Source, e.ID)), eventState(e), words(e.Source), words(e.Type), number(e.Attempts), v.when(e.ReceivedAt),
		}}
		if replayable(e) {
			line.Pick = pick(operate.Target{Subject: e.ID, Source: e.Source})
		}
		return line
	})
}

func eventState(e webhook.Record) cell {
	state := badge(e.Status, plain)
	switch e.Status {
	case webhook.StatusFailed:
		state.Badge = bad
	case webhook.StatusDone:
		state.Badge = good
	}
	if e.ReplayRequested {
		state.Note = "replay requested"
	}
	return state
}

func (c *Console) event(v *visit) error {
	e, err := c.service.Event(v.ctx, v.param("source"), v.param("id"))
	if err != nil {
		return err
	}
	history, err := c.service.EventHistory(v.ctx, e)
	if err != nil {
		return err
	}
	target := operate.EventTarget(e, history)
	traces, err := c.service.Traces(v.ctx, target, e.ReceivedAt)
	if err != nil {
		return err
	}
	page := detail{
		Kind: "Event", ID: e.ID, State: eventState(e), Notice: eventNotice(e, operate.IsHeld(history)), BodiesLink: v.bodiesLink(),
		Facts:    []fact{{"Source", words(e.Source)}, {"Type", words(e.Type)}, {"Attempts", words(count(e.Attempts))}, {"Kept until", v.when(e.ExpiresAt)}},
		Timeline: v.inOrder(append(eventMoments(history), traceMoments(traces)...)),
	}
	if v.role == Act && replayable(e) {
		page.Actions = []link{previewLink("Replay", operate.ActionReplay, target)}
	}
	wanted, err := v.wantsBodies(e.Source + " " + e.ID)
	if wanted {
		page.Bodies, err = c.eventBodies(v, e, history)
	}
	if err != nil {
		return err
	}
	return v.show("detail", "Event "+e.ID, page)
}

func eventNotice(e webhook.Record, held bool) notice {
	switch {
	case e.Status == webhook.StatusDone:
		return notice{good, "It has been handled.", "A repeat of it is acknowledged, and not handled again.", ""}
	case e.Status == webhook.StatusRunning:
		return notice{plain, "Its handler is running.", "", "Wait, and load this page again."}
	case e.ReplayRequested:
		return notice{warn, "A replay is waiting.", "", "If it stays like this, no receiver of this source is looking for replays."}
	case held:
		return notice{bad, "It is held, and money may have moved.", "Its handler may have paid under a key that the provider has since forgotten.",
			"Look that call up at the provider. If it happened, have the handler return nil for this event. Only then replay it."}
	case e.Status == webhook.StatusFailed && operate.IsOld(e):
		return notice{bad, "Its last attempt failed.", "It is over six hours old, so its handler may have paid under a key that the provider has since forgotten.",
			"If the handler pays, look that call up first: a replay can pay again. Then mend the cause, and replay it."}
	case e.Status == webhook.StatusFailed:
		return notice{bad, "Its last attempt failed.", "The handler's errors are among its bodies.", "Mend the cause, and replay it or wait for the provider to send it again."}
	}
	return notice{warn, "It is stored, and waits for an attempt.", "", "If it stays like this, the outbox's workers are not running."}
}

func eventMoments(history []webhook.Entry) (moments []moment) {
	for _, entry := range history {
		m := moment{At: entry.At, Tone: plain, Title: capital(string(entry.Kind))}
		if entry.Attempt > 0 && entry.Kind == webhook.KindAttempt {
			m.Title += fmt.Sprint(" ", entry.Attempt)
		}
		m.Title += ": " + badge(entry.Outcome, plain).Text
		switch entry.Outcome {
		case webhook.OutcomeProcessed:
			m.Tone = good
		case webhook.OutcomeFailed, webhook.OutcomeAbandoned, webhook.OutcomeHeld:
			m.Tone = bad
		}
		if entry.Changed {
			m.Text = "Its payload differed from the stored one."
		}
		moments = append(moments, m)
	}
	return moments
}

func (c *Console) eventBodies(v *visit, e webhook.Record, history []webhook.Entry) (bodies []body, err error) {
	for _, entry := range history {
		if entry.Error == "" && !entry.Sealed {
			continue
		}
		b := bodyOf(fmt.Sprintf("Error of attempt %d", entry.Attempt), []byte(entry.Error))
		if entry.Sealed {
			b.Note = "It is encrypted with a key that the console lacks."
		}
		bodies = append(bodies, b)
	}
	payload, err := c.service.EventPayload(v.ctx, e)
	return append(bodies, bodyOf("Payload", payload)), err
}
