package engine

import (
	"time"

	"github.com/payonce/payonce/hashing"
	"github.com/payonce/payonce/internal/life"
	"github.com/payonce/payonce/internal/settings"
)

// Outcome is how a guarded request ended.
type Outcome string

// The adapters export and explain these.
const (
	OutcomeFinished Outcome = "finished"
	OutcomeReleased Outcome = "released"
	OutcomeUnknown  Outcome = "unknown"
	OutcomeReplayed Outcome = "replayed"
	OutcomeRefused  Outcome = "refused"
)

// Observation describes one guarded request.
type Observation = ObservationOf[Outcome]

// ObservationOf has the fields of each adapter's Observation, which explains them. An adapter declares
// its own types, so that they are part of its API, and the compiler checks that they still convert.
type ObservationOf[O ~string] struct {
	Outcome O
	Code    string
	Status  int
	Route   string
	Waited  time.Duration
	Attempt int

	TookOver, Replaced, LockLost, RedisBypassed, Unsaved, SkippedStep, Resumed bool
}

// Convert gives an observation another package's type of outcome.
func Convert[To, From ~string](seen ObservationOf[From]) ObservationOf[To] {
	return ObservationOf[To]{
		To(seen.Outcome), seen.Code, seen.Status, seen.Route, seen.Waited, seen.Attempt,
		seen.TookOver, seen.Replaced, seen.LockLost, seen.RedisBypassed, seen.Unsaved, seen.SkippedStep, seen.Resumed,
	}
}

func observed(answer life.Answer) Observation {
	seen := Observation{
		Outcome: OutcomeRefused, Waited: answer.Waited, Attempt: answer.Attempt, TookOver: answer.TookOver,
		Replaced: answer.Replaced, LockLost: answer.LockLost, RedisBypassed: answer.RedisBypassed, Unsaved: answer.Unsaved,
		SkippedStep: answer.SkippedStep,
	}
	switch {
	case answer.Verdict == life.Finished && answer.Own:
		seen.Outcome = OutcomeFinished
	case answer.Verdict == life.Finished:
		seen.Outcome = OutcomeReplayed
	case answer.Verdict == life.Released:
		seen.Outcome = OutcomeReleased
	case answer.Verdict == life.Unknown:
		seen.Outcome = OutcomeUnknown
	}
	return seen
}

// report tells the observer about every request, and the log about those that need a person.
func (e *Engine) report(x Exchange, seen Observation, cause error, key hashing.KeyHash) {
	ctx := x.Request().Context()
	seen.Status, seen.Route = x.Writer().Status(), x.Route()
	if resumption := resumptionFrom(ctx); resumption != nil {
		seen.Resumed = true
		resumption.observed.Store(new(seen))
	}
	if cause != nil || seen.Replaced || (seen.Outcome == OutcomeUnknown && seen.Attempt > 0) {
		logger := life.Logger(ctx, e.cfg.Logger)
		if key != (hashing.KeyHash{}) {
			logger = logger.With("key_hash", key.String())
		}
		logger.ErrorContext(ctx, "payonce: a request did not end cleanly",
			"route", seen.Route, "outcome", string(seen.Outcome), "status", seen.Status,
			"replaced", seen.Replaced, "unsaved", seen.Unsaved, "error", cause)
	}
	settings.Observe(ctx, e.cfg.Adapter, e.cfg.Logger, e.cfg.Observe, seen)
}
