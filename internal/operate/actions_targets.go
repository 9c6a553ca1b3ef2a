package operate

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/payonce/payonce/hashing"
	"github.com/payonce/payonce/outbox"
	"github.com/payonce/payonce/records"
	"github.com/payonce/payonce/webhook"
)

const (
	changedText = "it has changed since you looked at it"
	// maxTargetBytes is the length of the longest event id.
	maxTargetBytes = 1024
)

// Target names a record, an event or a message, and says how it was when the operator saw it.
type Target struct {
	// Subject is a key hash, or an event's or a message's id. Source is an event's source, or a message's row.
	Subject, Source string
	// Seen is its version. It may be empty in a preview, which then fills it in.
	Seen string
}

// Candidate is a target with what an action would do to it.
type Candidate struct {
	Target
	// About describes it in a line.
	About string
	// Refusal, if set, says why the action would leave it alone.
	Refusal  string
	Warnings []Warning

	apply func(context.Context) error
}

func checkTargets(kind ActionKind, targets []Target) error {
	switch {
	case kind != ActionResume && kind != ActionReplay && kind != ActionRetry && kind != ActionDrop:
		return Invalid.errorf("there is no such action")
	case len(targets) == 0:
		return Invalid.errorf("nothing is selected")
	case len(targets) > MaxTargets:
		return Invalid.errorf("one action takes at most %d", MaxTargets)
	case kind == ActionDrop && len(targets) > 1:
		return Invalid.errorf("messages are dropped one at a time")
	}
	for _, t := range targets {
		if t.Subject == "" || len(t.Subject) > maxTargetBytes || len(t.Source) > maxTargetBytes || (t.Source == "") != (kind == ActionResume) {
			return Invalid.errorf("the selection is damaged; select again")
		}
	}
	return nil
}

// Preview says what an action would do to each target. It changes nothing.
func (s *Service) Preview(ctx context.Context, kind ActionKind, targets []Target) (Page[Candidate], error) {
	if err := checkTargets(kind, targets); err != nil {
		return Page[Candidate]{}, err
	}
	return candidates(Page[Target]{Items: targets}, func(t Target) (Candidate, error) { return s.candidate(ctx, kind, t, len(targets) > 1) })
}

// PreviewResume selects the oldest records that match q and can be resumed.
func (s *Service) PreviewResume(ctx context.Context, q RecordQuery) (Page[Candidate], error) {
	f := q.filter()
	f.Resumable = true
	found, err := collect(MaxTargets, func(after *records.Record, size int) ([]records.Record, error) {
		f.After, f.Limit = after, size
		return s.store.List(ctx, f)
	})
	if err != nil {
		return Page[Candidate]{}, err
	}
	return candidates(found, func(r records.Record) (Candidate, error) { return s.resumeCandidate(r), nil })
}

// PreviewReplay selects the oldest unfinished events that match.
func (s *Service) PreviewReplay(ctx context.Context, state string, q EventQuery) (Page[Candidate], error) {
	f, err := q.unfinished(state)
	if err != nil {
		return Page[Candidate]{}, err
	}
	found, err := s.listEvents(ctx, f, MaxTargets)
	if err != nil {
		return Page[Candidate]{}, err
	}
	return candidates(found, func(e webhook.Record) (Candidate, error) { return s.replayCandidate(ctx, e, true) })
}

// PreviewRetry selects the oldest dead messages. An empty topic means any.
func (m *Messages) PreviewRetry(ctx context.Context, topic string) (Page[Candidate], error) {
	found, err := m.List(ctx, outbox.Filter{State: outbox.Dead, Topic: topic}, MaxTargets)
	if err != nil {
		return Page[Candidate]{}, err
	}
	return candidates(found, func(e outbox.Entry) (Candidate, error) { return m.candidate(ActionRetry, e), nil })
}

func candidates[T any](rows Page[T], judge func(T) (Candidate, error)) (Page[Candidate], error) {
	page := Page[Candidate]{More: rows.More}
	for _, row := range rows.Items {
		c, err := judge(row)
		if err != nil {
			return Page[Candidate]{}, err
		}
		page.Items = append(page.Items, c)
	}
	return page, nil
}

// candidate reads a target afresh, and refuses it if it has gone or is no longer as seen.
func (s *Service) candidate(ctx context.Context, kind ActionKind, t Target, bulk bool) (Candidate, error) {
	c, exists, err := ifFound(s.readCandidate(ctx, kind, t, bulk))
	switch {
	case err != nil:
		return Candidate{}, err
	case !exists:
		return Candidate{Target: t, Refusal: "it is no longer there"}, nil
	case t.Seen != "" && t.Seen != c.Seen && c.Refusal != "":
		c.Refusal = changedText + ": " + c.Refusal
	case t.Seen != "" && t.Seen != c.Seen:
		c.Refusal = changedText
	}
	return c, nil
}

func (s *Service) readCandidate(ctx context.Context, kind ActionKind, t Target, bulk bool) (Candidate, error) {
	switch kind {
	case ActionResume:
		hash, _ := hashing.ParseKeyHash(t.Subject) // no record has the zero hash
		record, err := s.Record(ctx, hash)
		return s.resumeCandidate(record), err
	case ActionReplay:
		event, err := s.Event(ctx, t.Source, t.Subject)
		if err != nil {
			return Candidate{}, err
		}
		return s.replayCandidate(ctx, event, bulk)
	}
	messages, err := s.Messages(ctx)
	if err != nil {
		return Candidate{}, err
	}
	message, err := messages.Message(ctx, t, false)
	return messages.candidate(kind, message), err
}

func (s *Service) resumeCandidate(r records.Record) Candidate {
	c := Candidate{Target: recordTarget(r), About: strings.TrimSpace(fmt.Sprintf("%s by %s %s", r.Route, r.Scope, r.ResourceID))}
	if next := FindNext(r); next != NextResume {
		c.Refusal = map[Next]string{
			NextNothing:  "it is finished",
			NextAttempt:  "it is running",
			NextRetry:    "it has no saved request, so only its client can retry it",
			NextDecision: "no handler may run for it, so it needs a decision",
		}[next]
	}
	c.apply = func(ctx context.Context) error {
		err := s.store.ResumeNow(ctx, r)
		if errors.Is(err, records.ErrChanged) {
			return Refused.errorf(changedText)
		}
		return err
	}
	return c
}

// EventTarget names an event as it is now, given its history.
func EventTarget(e webhook.Record, history []webhook.Entry) Target {
	seen := fmt.Sprintf("%d-%s-%d-%t-%t-%t", e.ReceivedAt.UnixMicro(), e.Status, e.Attempts, e.ReplayRequested, IsHeld(history), IsOld(e))
	return Target{Subject: e.ID, Source: e.Source, Seen: seen}
}

// IsOld reports whether the event's handler may have paid under a key that the provider has since
// forgotten. It need not be held yet: a receiver holds an event only when it next meets it.
func IsOld(e webhook.Record) bool { return e.Attempts > 0 && time.Since(e.ReceivedAt) > providerMemory }

// IsHeld reports whether a receiver has held the event past its RerunWindow since it was last replayed.
func IsHeld(history []webhook.Entry) (held bool) {
	for _, entry := range history {
		held = entry.Outcome == webhook.OutcomeHeld || (held && entry.Outcome != webhook.OutcomeRequested)
	}
	return held
}

func (s *Service) replayCandidate(ctx context.Context, e webhook.Record, bulk bool) (Candidate, error) {
	history, err := s.EventHistory(ctx, e)
	if err != nil && !errors.Is(err, webhook.ErrNotFound) {
		return Candidate{}, err
	}
	c := Candidate{Target: EventTarget(e, history), About: fmt.Sprintf("%s from %s, %s", e.Type, e.Source, e.Status)}
	const mayHavePaid = "its handler may have paid under a key that the provider has since forgotten"
	switch {
	case e.Status == webhook.StatusDone:
		c.Refusal = "it is done, and is never handled twice"
	case e.Status == webhook.StatusRunning:
		c.Refusal = "its handler is running"
	case e.ReplayRequested:
		c.Refusal = "a replay is already waiting for a receiver"
	case IsHeld(history) && bulk:
		c.Refusal = "it is held, since " + mayHavePaid + "; check it there, and replay it alone"
	case IsHeld(history):
		c.Warnings = []Warning{{Text: "the event is held, since " + mayHavePaid + ". Look that call up first: a replay can pay again."}}
	case IsOld(e):
		c.About += ", over six hours old"
		c.Warnings = []Warning{{Text: "the event is over six hours old. If " + mayHavePaid + ", a replay pays again."}}
	}
	c.apply = func(ctx context.Context) error {
		requested, err := s.inbox.ReplaySeen(ctx, e)
		if err == nil && !requested {
			return Refused.errorf("%s, or is being handled", changedText)
		}
		return err
	}
	return c, nil
}

// MessageTarget names a message as it is now.
func MessageTarget(e outbox.Entry) Target {
	return Target{Subject: e.ID, Source: strconv.FormatInt(e.Cursor, 10), Seen: strconv.FormatInt(e.DiedAt.UnixMicro(), 10)}
}

func (m *Messages) candidate(kind ActionKind, e outbox.Entry) Candidate {
	c := Candidate{Target: MessageTarget(e), About: strings.TrimSuffix(e.Topic+" for "+e.Recipient, " for ")}
	change := m.box.RetrySeen
	if kind == ActionDrop {
		change = m.box.DropSeen
	}
	if e.State != outbox.Dead {
		c.Refusal = "it is not dead"
	} else if kind == ActionDrop && strings.HasPrefix(e.Topic, "payonce.") {
		c.Warnings = []Warning{{Text: "this message is payonce's own. Without it, a payment or payout may never learn its outcome."}}
	}
	c.apply = func(ctx context.Context) error {
		err := change(ctx, e)
		if errors.Is(err, outbox.ErrNotFound) {
			return Refused.errorf(changedText)
		}
		return err
	}
	return c
}
