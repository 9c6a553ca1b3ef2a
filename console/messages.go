package console

import (
	"net/http"

	"github.com/payonce/payonce/internal/operate"
	"github.com/payonce/payonce/outbox"
)

func messageList(v *visit) (*list, outbox.Filter, error) {
	l := &list{
		Page:  "messages",
		Intro: "What the outbox has not delivered, oldest first. A delivered message is not kept.",
		Empty: "No messages match.",
		States: []choice{
			{Value: string(outbox.Dead), Text: "Dead"},
			{Value: string(outbox.Waiting), Text: "Waiting"},
			{Value: operate.StateAll, Text: "All"},
		},
		Fields: []field{{Name: "topic", Label: "Topic"}},
	}
	err := l.read(v)
	f := outbox.Filter{Topic: l.text("topic")}
	if state := l.text("state"); state != operate.StateAll {
		f.State = outbox.State(state)
	}
	return l, f, err
}

func (c *Console) messages(v *visit) error {
	l, filter, err := messageList(v)
	if err != nil {
		return err
	}
	box, err := c.service.Messages(v.ctx)
	if err != nil && explain(err).status == http.StatusNotFound {
		l.Empty = "This database has no outbox."
		return l.show(v, "Messages", "")
	}
	if err != nil {
		return err
	}
	found, err := box.Browse(v.ctx, filter, v.param("after"))
	if err != nil {
		return err
	}
	l.Table = v.messageTable("", found.Items)
	l.offer(v, operate.ActionRetry)
	return l.show(v, "Messages", found.Next)
}

func messageAddress(t operate.Target) string {
	return address("message", "id", t.Subject, "row", t.Source)
}

func (v *visit) messageTable(heading string, found []outbox.Entry) table {
	return tableOf(heading, []string{"Message", "State", "Topic", "Recipient", "Tries", "Added", "Next try"}, found, func(e outbox.Entry) row {
		target := operate.MessageTarget(e)
		line := row{Cells: []cell{
			code(e.ID, messageAddress(target)), messageState(e), words(e.Topic), words(e.Recipient), number(e.Tries), v.when(e.CreatedAt), v.when(e.NextTryAt),
		}}
		if e.State == outbox.Dead {
			line.Pick = unseen(target)
		}
		return line
	})
}

func messageState(e outbox.Entry) cell {
	if e.State == outbox.Dead {
		return badge(e.State, bad)
	}
	return badge(e.State, plain)
}

func (c *Console) message(v *visit) error {
	target := operate.Target{Subject: v.param("id"), Source: v.param("row")}
	wanted, err := v.wantsBodies(target.Subject)
	if err != nil {
		return err
	}
	box, err := c.service.Messages(v.ctx)
	if err != nil {
		return err
	}
	e, err := box.Message(v.ctx, target, wanted)
	if err != nil {
		return err
	}
	target = operate.MessageTarget(e)
	traces, err := c.service.Traces(v.ctx, target, e.CreatedAt)
	if err != nil {
		return err
	}
	page := detail{
		Kind: "Message", ID: e.ID, State: messageState(e), BodiesLink: v.bodiesLink(),
		Facts: []fact{{"Topic", words(e.Topic)}, {"Recipient", words(e.Recipient)}, {"Tries", words(count(e.Tries))}},
	}
	moments := append(traceMoments(traces), moment{At: e.CreatedAt, Tone: plain, Title: "Added to the outbox"})
	if e.State == outbox.Dead {
		page.Notice = notice{bad, "The outbox has given up on it.", "Its recipient may still have acted on a try that looked failed. The last error is among its bodies.",
			"Mend the cause, and retry it."}
		moments = append(moments, moment{At: e.DiedAt, Tone: bad, Title: "Given up"})
	} else {
		page.Notice = notice{plain, "It waits to be delivered.", "", "Nothing, unless it is long overdue: then its topic has no worker, or too few."}
		moments = append(moments, moment{At: e.NextTryAt, Tone: plain, Title: "Due for a try"})
	}
	page.Timeline = v.inOrder(moments)
	if v.role == Act && e.State == outbox.Dead {
		page.Actions = []link{previewLink("Retry", operate.ActionRetry, target), previewLink("Drop", operate.ActionDrop, target)}
	}
	if wanted && e.LastError != "" { // it may quote the payload, or the recipient's answer
		page.Bodies = []body{bodyOf("Last error", []byte(e.LastError))}
	}
	if wanted {
		page.Bodies = append(page.Bodies, bodyOf("Payload", e.Payload))
	}
	return v.show("detail", "Message "+e.ID, page)
}
