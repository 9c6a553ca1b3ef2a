package operate

import (
	"context"
	"time"

	"github.com/payonce/payonce/webhook"
)

// EventQuery selects received webhook events. A zero field selects all.
type EventQuery struct {
	Source, Type string
	// Since and Before bound the time at which an event was first received.
	Since, Before time.Time
}

func (q EventQuery) filter() webhook.Filter {
	return webhook.Filter{Source: q.Source, Type: q.Type, Since: q.Since, Before: q.Before}
}

// Events lists events, oldest first. The state is a webhook.Status, StateStuck or StateAll.
func (s *Service) Events(ctx context.Context, state string, q EventQuery, limit int) (Page[webhook.Record], error) {
	f := q.filter()
	switch state {
	case StateAll:
	case StateStuck:
		f.Stuck = true
	default:
		f.Status = webhook.Status(state)
	}
	return s.listEvents(ctx, f, limit)
}

func (s *Service) listEvents(ctx context.Context, f webhook.Filter, limit int) (Page[webhook.Record], error) {
	return collect(limit, func(after *webhook.Record, size int) ([]webhook.Record, error) {
		f.After, f.Limit = after, size
		return s.inbox.List(ctx, f)
	})
}

// CheckEventID refuses an empty id, which as a filter would select every event.
func CheckEventID(id string) error {
	if id == "" {
		return Invalid.errorf("the event's id is empty")
	}
	return nil
}

// Event reads the only event with this id. An empty source means any.
func (s *Service) Event(ctx context.Context, source, id string) (webhook.Record, error) {
	if err := CheckEventID(id); err != nil {
		return webhook.Record{}, err
	}
	missing := NotFound.errorf("no such event")
	if source == "" { // the primary key starts with the source, so a filter by id alone reads all of it
		sources, err := s.eventSources(ctx, id)
		switch {
		case err != nil:
			return webhook.Record{}, err
		case len(sources) == 0:
			return webhook.Record{}, missing
		case len(sources) > 1:
			return webhook.Record{}, Refused.coded(CodeAmbiguousEvent, "several sources have an event with that id")
		}
		source = sources[0]
	}
	found, err := s.listEvents(ctx, webhook.Filter{Source: source, ID: id}, 1)
	switch {
	case err != nil:
		return webhook.Record{}, err
	case len(found.Items) == 0:
		return webhook.Record{}, missing
	}
	return found.Items[0], nil
}

// EventHistory reads what has happened to an event. Its errors may quote the payload.
func (s *Service) EventHistory(ctx context.Context, event webhook.Record) ([]webhook.Entry, error) {
	return s.inbox.History(ctx, event.Source, event.ID)
}

// EventPayload reads an event's stored bytes.
func (s *Service) EventPayload(ctx context.Context, event webhook.Record) ([]byte, error) {
	return s.inbox.Payload(ctx, event.Source, event.ID)
}

// PlanReplay selects one unfinished event, for a running receiver to try again.
func (s *Service) PlanReplay(ctx context.Context, id string, q EventQuery) (Bulk[webhook.Record], error) {
	event, err := s.Event(ctx, q.Source, id)
	if err != nil {
		return Bulk[webhook.Record]{}, err
	}
	if event.Status == webhook.StatusDone {
		return Bulk[webhook.Record]{}, Refused.errorf("the event is done, and is never handled twice")
	}
	f := q.filter()
	f.Source, f.ID = event.Source, event.ID
	replay, err := s.planReplay(ctx, f, 1)
	if err == nil && len(replay.Selected.Items) == 0 {
		err = Refused.coded(CodeEventLeftOut, "the event has just finished, or a filter leaves it out")
	}
	return replay, err
}

// PlanReplayOfStuck selects stuck events, for a running receiver to try again.
func (s *Service) PlanReplayOfStuck(ctx context.Context, q EventQuery, limit int) (Bulk[webhook.Record], error) {
	f := q.filter()
	f.Stuck = true
	return s.planReplay(ctx, f, limit)
}

func (s *Service) planReplay(ctx context.Context, f webhook.Filter, limit int) (Bulk[webhook.Record], error) {
	f.Unfinished = true
	selected, err := s.listEvents(ctx, f, limit)
	return Bulk[webhook.Record]{Selected: selected, change: s.replay}, err
}

func (s *Service) replay(ctx context.Context, event webhook.Record) (bool, error) {
	asked, err := s.inbox.Replay(ctx, webhook.Filter{Source: event.Source, ID: event.ID})
	return len(asked) == 1 && asked[0].ReplayRequested, err
}
