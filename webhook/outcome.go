package webhook

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"time"

	"github.com/payonce/payonce/internal/settings"
)

// Outcome is how a delivery or an attempt ended.
type Outcome string

// The outcomes, with the status that a provider gets for each.
const (
	OutcomeProcessed    Outcome = "processed"     // 200: the handler succeeded
	OutcomeQueued       Outcome = "queued"        // 200: stored for the workers
	OutcomeDuplicate    Outcome = "duplicate"     // 200: already processed
	OutcomeInvalid      Outcome = "invalid"       // 400: no event id, or the body was cut short
	OutcomeBadSignature Outcome = "bad_signature" // 401: or a stale timestamp
	OutcomeInFlight     Outcome = "in_flight"     // 409: another attempt has the event
	OutcomeAccountBusy  Outcome = "account_busy"  // 409: another event has the account
	OutcomeTooLarge     Outcome = "too_large"     // 413
	OutcomeChanged      Outcome = "changed"       // 422: see Config.RefuseChanged
	OutcomeFailed       Outcome = "failed"        // 503: the handler or its commit failed
	OutcomeUnavailable  Outcome = "unavailable"   // 503: the database or the signature check is down, or see Config.MaxHeldBytes
	OutcomeHeld         Outcome = "held"          // 503: see Config.RerunWindow
	OutcomeUnreadable   Outcome = "unreadable"    // 503: see ErrUnreadable

	// These appear only in a history.
	OutcomeReceived  Outcome = "received"  // the first delivery
	OutcomeAbandoned Outcome = "abandoned" // the attempt's process died or froze
	OutcomeRequested Outcome = "requested" // an operator asked for a replay
)

// answer is what a provider is told. It never holds an error's text.
func (o Outcome) answer() (status int, text string) {
	switch o {
	case OutcomeProcessed, OutcomeQueued:
		return http.StatusOK, string(o)
	case OutcomeDuplicate:
		return http.StatusOK, "already processed"
	case OutcomeInvalid:
		return http.StatusBadRequest, "the body is incomplete, or has no usable event id"
	case OutcomeBadSignature:
		return http.StatusUnauthorized, "bad signature or stale timestamp"
	case OutcomeInFlight, OutcomeAccountBusy:
		return http.StatusConflict, "busy; deliver it again later"
	case OutcomeTooLarge:
		return http.StatusRequestEntityTooLarge, "the body is too large"
	case OutcomeChanged:
		return http.StatusUnprocessableEntity, "this event id came before with another payload"
	default:
		return http.StatusServiceUnavailable, "not processed; deliver it again later"
	}
}

// Kind is the occasion of an [Observation] or an [Entry].
type Kind string

// The kinds.
const (
	KindDelivery Kind = "delivery" // a provider's request
	KindAttempt  Kind = "attempt"  // a run of the handler; in an Observation, a worker's
	KindReplay   Kind = "replay"   // an operator's request
)

// Observation describes one outcome. It holds no event id or payload.
type Observation struct {
	Source  string
	Kind    Kind
	Outcome Outcome
	// Attempt is 1 for an event's first run, and 0 if the handler did not run.
	Attempt int
	// Changed says that a known id came with another payload.
	Changed bool
	// TookOver says that the attempt replaced one whose process had died or frozen.
	TookOver bool
	Duration time.Duration
}

// result is an outcome, with the details that the log and Config.Observe get.
type result struct {
	outcome           Outcome
	attempt           int
	changed, tookOver bool
	err               error
}

// noRoom reports that the attempt did not start, for lack of memory or of a connection.
func (res result) noRoom() bool {
	return res.outcome == OutcomeUnavailable && (errors.Is(res.err, errNoRoom) || errors.Is(res.err, errNoConnection))
}

// internalFailure is the result for an error that did not come from the handler, such as a database
// that is down.
func internalFailure(err error) result {
	if errors.Is(err, ErrUnreadable) {
		return result{outcome: OutcomeUnreadable, err: err}
	}
	return result{outcome: OutcomeUnavailable, err: err}
}

// report logs a result's error, if it has one, and calls Config.Observe.
func (r *Receiver) report(ctx context.Context, kind Kind, eventID string, started time.Time, res result) {
	if res.err != nil {
		level := slog.LevelError
		if status, _ := res.outcome.answer(); status < http.StatusInternalServerError {
			level = slog.LevelWarn
		}
		r.cfg.Logger.Log(ctx, level, "payonce: a webhook was not processed", "source", r.cfg.Source, "event_id", eventID,
			"kind", string(kind), "outcome", string(res.outcome), "attempt", res.attempt, "error", res.err)
	}
	settings.Observe(ctx, "webhook", r.cfg.Logger, r.cfg.Observe, Observation{
		Source: r.cfg.Source, Kind: kind, Outcome: res.outcome, Attempt: res.attempt,
		Changed: res.changed, TookOver: res.tookOver, Duration: time.Since(started),
	})
}
