package main

import (
	"time"

	"github.com/payonce/payonce/internal/operate"
	"github.com/payonce/payonce/outbox"
)

type outboxCmd struct {
	List  outboxListCmd  `cmd:"" help:"List undelivered messages, oldest first; by default the dead ones."`
	Retry outboxRetryCmd `cmd:"" help:"Send dead messages again, with the same id and bytes."`
	Drop  outboxDropCmd  `cmd:"" help:"Delete a dead message for good."`
}

type outboxListCmd struct {
	State  string `enum:"dead,waiting,all" default:"dead" help:"One of ${enum} (${default})."`
	Topic  string `help:"Only messages of this topic."`
	ID     string `help:"Only messages with this id."`
	Bodies bool   `help:"Also show the payloads."`
	listFlags
}

func (c outboxListCmd) Run(a *app) error {
	messages, err := a.openMessages()
	if err != nil {
		return err
	}
	filter, noun := outbox.Filter{Topic: c.Topic, ID: c.ID, Payloads: c.Bodies}, "undelivered messages"
	if c.State != operate.StateAll {
		filter.State, noun = outbox.State(c.State), c.State+" messages"
	}
	found, err := messages.List(a.ctx, filter, int(c.Limit))
	if err != nil {
		return withKeyHint(err)
	}
	view := func(e outbox.Entry) messageView {
		m := viewMessage(e)
		if c.Bodies {
			m.Payload = new(body(e.Payload))
		}
		return m
	}
	return viewPage(found, view).print(a, c.listFlags, noun, messageTable)
}

type messageView struct {
	ID        string       `json:"id"`
	Topic     string       `json:"topic"`
	Recipient string       `json:"recipient"`
	State     outbox.State `json:"state"`
	Tries     int          `json:"tries"`
	CreatedAt *time.Time   `json:"created_at"`
	NextTryAt *time.Time   `json:"next_try_at"`
	DiedAt    *time.Time   `json:"died_at"`
	LastError string       `json:"last_error"`
	Payload   *body        `json:"payload,omitempty"`
}

func viewMessage(e outbox.Entry) messageView {
	return messageView{
		ID: e.ID, Topic: e.Topic, Recipient: e.Recipient, State: e.State, Tries: e.Tries, LastError: e.LastError,
		CreatedAt: utcOrNil(e.CreatedAt), NextTryAt: utcOrNil(e.NextTryAt), DiedAt: utcOrNil(e.DiedAt),
	}
}

func messageTable(p tabular, items []messageView) {
	p.row("ID", "TOPIC", "RECIPIENT", "STATE", "TRIES", "CREATED", "NEXT TRY", "LAST ERROR")
	for _, m := range items {
		p.row(m.ID, m.Topic, m.Recipient, m.State, m.Tries, m.CreatedAt, m.NextTryAt, m.LastError)
	}
	for _, m := range items {
		p.body("Payload of "+m.ID, m.Payload)
	}
}
