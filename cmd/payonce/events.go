package main

import (
	"time"

	"github.com/payonce/payonce/internal/operate"
	"github.com/payonce/payonce/webhook"
)

type eventsCmd struct {
	List   eventsListCmd   `cmd:"" help:"List events, oldest first; by default the stuck ones."`
	Show   eventsShowCmd   `cmd:"" help:"Show an event with its history."`
	Replay eventsReplayCmd `cmd:"" help:"Have a running receiver try unfinished events again."`
}

type eventFlags struct {
	Source string    `help:"Only events from this source."`
	Type   string    `help:"Only events of this type."`
	Since  time.Time `placeholder:"TIME" help:"Only events first received at or after this time, such as '2026-01-31 15:04' (UTC)."`
	Before time.Time `placeholder:"TIME" help:"Only events first received before this time."`
}

func (f eventFlags) query() operate.EventQuery {
	return operate.EventQuery{Source: f.Source, Type: f.Type, Since: f.Since, Before: f.Before}
}

type eventsListCmd struct {
	State string `enum:"stuck,pending,running,failed,done,all" default:"stuck" help:"One of ${enum} (${default})."`
	eventFlags
	listFlags
}

func (c eventsListCmd) Run(a *app) error {
	if err := a.open(); err != nil {
		return err
	}
	found, err := a.service.Events(a.ctx, c.State, c.query(), int(c.Limit))
	if err != nil {
		return err
	}
	noun := c.State + " events"
	if c.State == operate.StateAll {
		noun = "events"
	}
	return viewPage(found, viewEvent).print(a, c.listFlags, noun, eventTable)
}

type eventsReplayCmd struct {
	ID  *string `arg:"" optional:"" help:"The provider's id of one event."`
	All bool    `help:"Every stuck event that the filters select."`
	eventFlags
	limitFlag
	changeFlags
}

func (c eventsReplayCmd) Run(a *app) error {
	if (c.ID != nil) == c.All {
		return exitUsage.because("give either an event's id or --all")
	}
	replay, err := c.plan(a)
	if err != nil {
		return err
	}
	return bulk[webhook.Record, eventView]{
		changeFlags: c.changeFlags, verb: "Replay", noun: "events", change: replay, view: viewEvent, table: eventTable,
	}.run(a)
}

func (c eventsReplayCmd) plan(a *app) (none operate.Bulk[webhook.Record], err error) {
	if c.ID != nil {
		if err := operate.CheckEventID(*c.ID); err != nil {
			return none, err
		}
	}
	if err := a.open(); err != nil {
		return none, err
	}
	if c.All {
		return a.service.PlanReplayOfStuck(a.ctx, c.query(), int(c.Limit))
	}
	return a.service.PlanReplay(a.ctx, *c.ID, c.query())
}

type eventView struct {
	Source          string         `json:"source"`
	ID              string         `json:"id"`
	Type            string         `json:"type"`
	State           webhook.Status `json:"state"`
	Attempts        int            `json:"attempts"`
	ReplayRequested bool           `json:"replay_requested"`
	ReceivedAt      *time.Time     `json:"received_at"`
	FinishedAt      *time.Time     `json:"finished_at"`
	ExpiresAt       *time.Time     `json:"expires_at"`
}

func viewEvent(r webhook.Record) eventView {
	return eventView{
		Source: r.Source, ID: r.ID, Type: r.Type, State: r.Status, Attempts: r.Attempts, ReplayRequested: r.ReplayRequested,
		ReceivedAt: utcOrNil(r.ReceivedAt), FinishedAt: utcOrNil(r.FinishedAt), ExpiresAt: utcOrNil(r.ExpiresAt),
	}
}

func eventTable(p tabular, items []eventView) {
	p.row("SOURCE", "ID", "TYPE", "STATE", "ATTEMPTS", "RECEIVED", "REPLAY REQUESTED")
	for _, e := range items {
		p.row(e.Source, e.ID, e.Type, e.State, e.Attempts, e.ReceivedAt, e.ReplayRequested)
	}
}
