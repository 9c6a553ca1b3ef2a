package operate

import (
	"context"
	"errors"
	"time"

	"github.com/payonce/payonce/hashing"
	"github.com/payonce/payonce/internal/keyheader"
	"github.com/payonce/payonce/records"
)

// The states that a listing can ask for, besides those in which a record or an event is stored.
const (
	StateAll        = "all"
	StateUnfinished = "unfinished" // records that are unknown or half-done
	StateHalfDone   = "half-done"  // records that were released after a possible effect
	StateResumable  = "resumable"  // unfinished records that the service will resume by itself
	StateCanceled   = "canceled"   // finished records whose keys were given up before anything ran
	StateStuck      = "stuck"      // events that failed, or are long unfinished
)

// RecordQuery selects records.
type RecordQuery struct {
	// State is a records.State, or one of the states above. Default: StateUnfinished, or StateAll if
	// Scope or ResourceID is set.
	State      string
	Scope      string
	ResourceID string
	Route      string
	// Since and Before bound the time at which a record was created.
	Since, Before time.Time
}

func (q RecordQuery) filter() records.Filter {
	f := records.Filter{Scope: q.Scope, ResourceID: q.ResourceID, Route: q.Route, Since: q.Since, Before: q.Before}
	switch q.State {
	case "":
		f.Unfinished = q.Scope == "" && q.ResourceID == ""
	case StateAll:
	case StateUnfinished:
		f.Unfinished = true
	case StateHalfDone:
		f.Unfinished, f.State = true, records.Released
	case StateResumable:
		f.Resumable = true
	case StateCanceled:
		f.Canceled = true
	default:
		f.State = records.State(q.State)
	}
	return f
}

// Records lists records, oldest first.
func (s *Service) Records(ctx context.Context, q RecordQuery, limit int) (Page[records.Record], error) {
	f := q.filter()
	return collect(limit, func(after *records.Record, size int) ([]records.Record, error) {
		f.After, f.Limit = after, size
		return s.store.List(ctx, f)
	})
}

// HashKey returns the hash of a raw key, which may be in quotes as a header spells it.
func HashKey(scope, key string) hashing.KeyHash {
	bare, ok := keyheader.Parse(key)
	if ok && key[0] == '"' {
		key = bare
	}
	return hashing.Key(scope, key)
}

// Record reads the record with this hash.
func (s *Service) Record(ctx context.Context, hash hashing.KeyHash) (records.Record, error) {
	record, err := s.store.Get(ctx, hash)
	if errors.Is(err, records.ErrNotFound) {
		err = NotFound.errorf("no such record: the key was never claimed in that scope, or its record was pruned")
	}
	return record, err
}

// RecordOfResource reads the only record with this resource id. An empty scope means any.
func (s *Service) RecordOfResource(ctx context.Context, scope, resourceID string) (records.Record, error) {
	if resourceID == "" { // as a filter, it would select every record
		return records.Record{}, Invalid.errorf("the resource id is empty")
	}
	found, err := s.Records(ctx, RecordQuery{Scope: scope, ResourceID: resourceID}, 1)
	switch {
	case err != nil:
		return records.Record{}, err
	case len(found.Items) == 0:
		return records.Record{}, NotFound.errorf("no record has that resource id")
	case found.More:
		return records.Record{}, Refused.coded(CodeAmbiguousResource, "several records have that resource id")
	}
	return found.Items[0], nil
}

// MayHaveEffect reports whether the record's request may have changed anything.
func MayHaveEffect(r records.Record) bool {
	return r.MayHaveEffect || (r.State == records.Finished && !r.Canceled)
}

// Resumable reports whether a retry could still run the record's handler again.
func Resumable(r records.Record) bool { return r.Rerunnable && r.State != records.Finished }

// Next says what can finish a record without an operator.
type Next string

// The values of [Next]. Scripts depend on them.
const (
	NextNothing  Next = "nothing"  // the record is finished
	NextAttempt  Next = "attempt"  // its attempt is running
	NextResume   Next = "resume"   // package resume sends its saved request again
	NextRetry    Next = "retry"    // only its client's retry runs the handler again
	NextDecision Next = "decision" // no handler will run: it needs Reconcile or an operator
)

// FindNext says what the record is waiting for.
func FindNext(r records.Record) Next {
	switch {
	case r.State == records.Finished:
		return NextNothing
	case r.State == records.Running:
		return NextAttempt
	case r.Resumable:
		return NextResume
	case r.State == records.Released, r.Rerunnable:
		return NextRetry
	}
	return NextDecision
}

// StepGap is a reason why a record's steps may not name the call that is in doubt.
type StepGap int

// The values of [StepGap].
const (
	NoGap       StepGap = iota
	GapUnmarked         // an attempt ran on a release that does not mark steps as begun
	GapOutside          // the outcome is unknown with no step unfinished, so the call may be outside any step
)

// FindStepGap says whether an operator has to look beyond the record's steps.
func FindStepGap(r records.Record) StepGap {
	switch {
	case r.Unmarked && r.State != records.Running:
		return GapUnmarked
	case r.State == records.Unknown && len(r.Begun) == 0:
		return GapOutside
	}
	return NoGap
}

// Bodies is what a record stores of its request's results.
type Bodies struct {
	// Response is nil if none is stored.
	Response *records.Response
	// Steps has one element for each of the record's finished steps, in the same order.
	Steps []StepResult
}

// StepResult is a finished step's stored result, or the reason why it is gone.
type StepResult struct {
	Value []byte
	Gone  error
}

// RecordBodies reads a record's response and its steps' results.
func (s *Service) RecordBodies(ctx context.Context, record records.Record) (Bodies, error) {
	var bodies Bodies
	if record.Canceled { // its status would read as a response that was erased
		return bodies, nil
	}
	response, err := s.store.Response(ctx, record.KeyHash)
	if err == nil {
		bodies.Response = response
	} else if !errors.Is(err, records.ErrNotFound) {
		return Bodies{}, err
	}
	// Erasing a scope leaves a response without a body, and results that cannot be read.
	maybeErased := bodies.Response != nil && bodies.Response.BodyOmitted
	for _, step := range record.Steps {
		value, err := s.store.StepResult(ctx, record.KeyHash, step.Name)
		erased := maybeErased && errors.Is(err, records.ErrUnreadable)
		if err != nil && !erased {
			return Bodies{}, err
		}
		bodies.Steps = append(bodies.Steps, StepResult{Value: value, Gone: err})
	}
	return bodies, nil
}
