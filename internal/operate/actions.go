package operate

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/payonce/payonce/internal/db"
	"github.com/payonce/payonce/records"
)

// ActionKind says what an action does to each of its targets. The values are stored.
type ActionKind string

// The kinds of action.
const (
	ActionResolve ActionKind = "resolve" // a record
	ActionSettle  ActionKind = "settle"  // a record's step
	ActionResume  ActionKind = "resume"  // records
	ActionReplay  ActionKind = "replay"  // events
	ActionRetry   ActionKind = "retry"   // dead messages
	ActionDrop    ActionKind = "drop"    // one dead message
)

// Result is what became of one target. The values are stored.
type Result string

// The values of [Result].
const (
	ResultPending Result = ""
	ResultDone    Result = "done"
	ResultRefused Result = "refused" // nothing was changed
	ResultFailed  Result = "failed"  // the database gave an error, perhaps after making the change
	ResultSkipped Result = "skipped" // the action had stopped, so nothing was changed
)

const (
	// MaxTargets bounds one action.
	MaxTargets     = 1000
	maxReasonBytes = 2000
	// itemTimeout bounds the work on one target. An action that is silent for twice as long has died.
	itemTimeout = 45 * time.Second
)

// Order is an action that an operator has agreed to.
type Order struct {
	// ID is made when the action is shown, so that agreeing twice acts once.
	ID         uuid.UUID
	Kind       ActionKind
	By, Reason string
	Targets    []Target
}

// Task is a checked order. Call [Task.Begin], and then [Task.Run].
type Task struct {
	s      *Service
	order  Order
	change func(context.Context, Target) error
}

// NewTask checks an order to resume, replay, retry or drop.
func (s *Service) NewTask(o Order) (Task, error) {
	for _, target := range o.Targets {
		if target.Seen == "" {
			return Task{}, Invalid.errorf("a target lacks the version that was shown")
		}
	}
	if err := checkTargets(o.Kind, o.Targets); err != nil {
		return Task{}, err
	}
	return s.task(o, func(ctx context.Context, target Target) error {
		c, err := s.candidate(ctx, o.Kind, target, len(o.Targets) > 1)
		if err != nil {
			return err
		}
		if c.Refusal != "" {
			return Refused.errorf("%s", c.Refusal)
		}
		return c.apply(ctx)
	})
}

// ResolutionTask is [Service.Resolve] as an action.
func (s *Service) ResolutionTask(id uuid.UUID, plan ResolutionPlan) (Task, error) {
	order := Order{id, ActionResolve, plan.resolution.By, plan.resolution.Reason, []Target{recordTarget(plan.record)}}
	return s.task(order, func(ctx context.Context, _ Target) error { return s.Resolve(ctx, plan) })
}

// StepTask is [Service.ResolveStep] as an action.
func (s *Service) StepTask(id uuid.UUID, plan StepPlan) (Task, error) {
	order := Order{id, ActionSettle, plan.resolution.By, plan.resolution.Reason, []Target{recordTarget(plan.record)}}
	return s.task(order, func(ctx context.Context, _ Target) error {
		return asRefusal(s.store.ResolveStep(ctx, plan.record, plan.resolution))
	})
}

func (s *Service) task(o Order, change func(context.Context, Target) error) (Task, error) {
	if len(o.Reason) > maxReasonBytes {
		return Task{}, Invalid.errorf("the reason is over %d bytes", maxReasonBytes)
	}
	return Task{s: s, order: o, change: change}, checkAuthor(o.By, o.Reason)
}

const (
	beginActionSQL = `
WITH action AS (
	INSERT INTO payonce.actions (id, kind, done_by, reason) VALUES ($1::uuid, $2, $3, $4) ON CONFLICT DO NOTHING RETURNING id)
INSERT INTO payonce.action_items (action_id, position, subject, source)
SELECT id, position, subject, source FROM action, unnest($5::text[], $6::text[]) WITH ORDINALITY AS item(subject, source, position)`

	endItemsSQL = `
WITH alive AS (UPDATE payonce.actions SET updated_at = now() WHERE id = $1::uuid)
UPDATE payonce.action_items SET result = $4, detail = $5 WHERE action_id = $1::uuid AND position BETWEEN $2 AND $3`
)

// Begin logs the action and its targets, before any of them changes. It reports false if an action with
// this id has begun already; then the task must not be run.
func (t Task) Begin(ctx context.Context) (fresh bool, err error) {
	var subjects, sources []string
	for _, target := range t.order.Targets {
		subjects, sources = append(subjects, db.Text(target.Subject)), append(sources, db.Text(target.Source))
	}
	o := t.order
	err = db.Write(ctx, t.s.pool, func(b *pgx.Batch) {
		b.Queue(beginActionSQL, o.ID.String(), string(o.Kind), db.Text(o.By), db.Text(o.Reason), subjects, sources).Exec(db.Affected(&fresh))
	})
	if err != nil {
		return false, fmt.Errorf("log the action: %w", err)
	}
	return fresh, nil
}

// Run changes the targets one by one, and logs each result. It goes on after a refusal. After a failure,
// or once ctx has ended, it logs the rest as skipped.
func (t Task) Run(ctx context.Context) error {
	last := len(t.order.Targets)
	for i, target := range t.order.Targets {
		if ctx.Err() != nil {
			return t.end(ctx, i+1, last, ResultSkipped, "the console was shutting down")
		}
		result, err := t.try(ctx, target)
		detail := ""
		if err != nil {
			detail = err.Error()
		}
		if err := t.end(ctx, i+1, i+1, result, detail); err != nil {
			return err
		}
		if result == ResultFailed {
			return errors.Join(err, t.end(ctx, i+2, last, ResultSkipped, "an earlier one failed"))
		}
	}
	return nil
}

// try outlasts ctx, since a change that is cut off has an unknown result.
func (t Task) try(ctx context.Context, target Target) (Result, error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), itemTimeout)
	defer cancel()
	err := t.change(ctx, target)
	if _, refused := errors.AsType[*Error](err); refused {
		return ResultRefused, err
	}
	if err != nil {
		return ResultFailed, err
	}
	return ResultDone, nil
}

func (t Task) end(ctx context.Context, from, to int, result Result, detail string) error {
	err := db.Retry(context.WithoutCancel(ctx), func(ctx context.Context) error {
		return db.Write(ctx, t.s.pool, func(b *pgx.Batch) {
			b.Queue(endItemsSQL, t.order.ID.String(), from, to, string(result), db.Text(detail))
		})
	})
	if err != nil {
		return fmt.Errorf("log an action's result: %w", err)
	}
	return nil
}

func recordTarget(r records.Record) Target {
	return Target{Subject: r.KeyHash.String(), Seen: r.Version()}
}
