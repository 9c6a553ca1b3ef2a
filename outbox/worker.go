package outbox

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
	"slices"
	"time"

	"github.com/riverqueue/river"

	"github.com/payonce/payonce/internal/tasks"
)

const (
	maxBackoff = 4 * time.Hour
	maxPause   = 24 * time.Hour
)

// worker runs tries for River.
type worker struct {
	river.WorkerDefaults[envelope]
	cfg      Config
	handlers map[string]Handler
	pauser   *pauser
}

// Work runs one try, and tells River what becomes of the message.
func (w *worker) Work(ctx context.Context, job *river.Job[envelope]) error {
	start, message := time.Now(), job.Args
	payload, err := w.cfg.Keyring.Open(message.Payload, message.associatedData("payload"))
	if err == nil {
		err = w.call(ctx, Delivery{
			ID: message.ID, Topic: message.Topic, Recipient: message.Recipient,
			Payload: slices.Clone(payload), Try: job.Attempt, CreatedAt: job.CreatedAt,
		})
	}
	if asked, ok := errors.AsType[*recipientPauseError](err); ok {
		w.pauser.request(recipient{message.Topic, message.Recipient}, asked.pause)
	}
	var failingFor time.Duration
	if len(job.Errors) > 0 {
		failingFor = start.Sub(job.Errors[0].At)
	}
	outcome, pause := decide(w.cfg, err, len(job.Errors), failingFor)
	w.cfg.observe(ctx, Observation{
		Topic: message.Topic, Outcome: outcome, Try: job.Attempt,
		Lag: max(job.AttemptedAt.Sub(job.ScheduledAt), 0), Duration: time.Since(start),
	})
	switch outcome {
	case OutcomeDelivered:
		return nil
	case OutcomePostponed:
		return river.JobSnooze(pause)
	}

	text := redactError(err, payload)
	// River gets a new error, so that it sees neither the raw text nor a handler's own River errors.
	stored := errors.New(message.sealError(w.cfg.Keyring, text))
	logger := w.cfg.Logger.With("topic", message.Topic, "id", message.ID, "try", job.Attempt, "error", text)
	if outcome == OutcomeDead {
		logger.ErrorContext(ctx, "outbox: a message is dead; see `payonce outbox list`")
		return river.JobCancel(stored)
	}
	logger.WarnContext(ctx, "outbox: a try failed", "next_try_in", pause)
	job.Args.pause = pause
	return stored
}

// NextRetry tells River when to try a failed message again. River passes it the same job value as
// it passed to Work, which has left the pause there.
func (w *worker) NextRetry(job *river.Job[envelope]) time.Time {
	return time.Now().Add(job.Args.pause)
}

// decide is the retry policy. failures and failingFor describe the tries before this one.
func decide(cfg Config, err error, failures int, failingFor time.Duration) (Outcome, time.Duration) {
	if err == nil {
		return OutcomeDelivered, 0
	}
	if _, ok := errors.AsType[*permanentError](err); ok {
		return OutcomeDead, 0
	}
	if pause, ok := errors.AsType[postponedError](err); ok {
		return OutcomePostponed, min(max(time.Duration(pause), cfg.PollInterval), maxPause)
	}
	if failingFor >= cfg.GiveUpAfter {
		return OutcomeDead, 0
	}
	pause := tasks.Backoff(failures, cfg.Backoff, maxBackoff)
	if asked, ok := errors.AsType[*retryAfterError](err); ok {
		pause = max(pause, min(asked.pause, maxPause))
	}
	return OutcomeFailed, pause
}

// call runs the topic's handler, and turns a panic into an error.
func (w *worker) call(ctx context.Context, d Delivery) (err error) {
	defer func() {
		value := recover()
		if value == nil {
			return
		}
		// Only a runtime error is quoted, because any other value could hold the payload.
		err, _ = value.(runtime.Error)
		if err == nil {
			err = fmt.Errorf("a value of type %T", value)
		}
		err = fmt.Errorf("the handler panicked: %w", err)
		w.cfg.Logger.ErrorContext(ctx, "outbox: a handler panicked", "topic", d.Topic, "id", d.ID, "stack", string(debug.Stack()))
	}()
	return w.handlers[d.Topic](ctx, d)
}
