package records

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"time"

	"github.com/payonce/payonce/hashing"
)

// Record is an operator's view of one key. It holds no bodies, so it can be read without the
// keyring; [Store.Response] and [Store.StepResult] return those.
type Record struct {
	KeyHash      hashing.KeyHash
	Fingerprint  hashing.Fingerprint
	Scope, Route string
	// State is Unknown as soon as a running record's lease lapses.
	State    State
	Attempts int
	// MayHaveEffect says that an attempt which did not finish may have had an effect.
	MayHaveEffect bool
	// Rerunnable says that the rerun window is open: a retry would resume an unknown record.
	Rerunnable bool
	// RequestSaved says that the record is unsettled, and its request is stored.
	RequestSaved bool
	// Resumable says that both hold, so package resume will finish the record without a retry.
	Resumable bool
	// Tries counts the tries at resuming or reconciling the record, while it is unfinished.
	Tries int
	// NextResume is when a record that is Resumable and not running is due for its next try. It is zero
	// if that is not known yet: the first pause is as long as the resumer's Backoff, or down to half.
	NextResume time.Time
	// Canceled says that its client gave the key up before anything ran. The record is finished.
	Canceled bool
	// Status is the stored response's, or 0.
	Status     int
	ResourceID string
	// MoreResourceIDs are those from attempt.AddResourceID, sorted.
	MoreResourceIDs []string
	// Steps are the finished steps, oldest first.
	Steps []Step
	// Begun are the unfinished ones, oldest first. It is empty once the record is settled.
	Begun []BegunStep
	// Unmarked says that an attempt which may have had an effect ran on a release that did not
	// mark steps as begun, so Begun may lack some.
	Unmarked bool
	// Lapsed says that the record is Unknown because its lease ran out: the last attempt never reported its end.
	Lapsed bool
	// Revived says that the last attempt went on after its lease had lapsed. Whoever looked at
	// the record meanwhile saw this same attempt as unknown, and saw less than there is now.
	Revived bool
	// Decisions are the operators' resolutions, oldest first.
	Decisions []Decision
	// ExpiresAt is zero while the record must be kept.
	CreatedAt, UpdatedAt, ExpiresAt time.Time
	// LeaseUntil is the end of the last attempt's lease, or zero. It matters until the record is settled.
	LeaseUntil time.Time
}

// Step is a finished step.
type Step struct {
	Name       string    `json:"name"`
	Attempt    int       `json:"attempt"`
	FinishedAt time.Time `json:"finished_at"`
}

// Decision is the trace that [Store.Resolve] leaves. One from [Store.ResolveStep] has the state
// Released, and its Reason starts with what was found about the step.
type Decision struct {
	State   State     `json:"state"`
	Attempt int       `json:"attempt"`
	By      string    `json:"by"`
	Reason  string    `json:"reason"`
	At      time.Time `json:"at"`
}

// DownstreamKey returns the key that the named step sent or would send to the provider.
func (r Record) DownstreamKey(step string) string {
	return hashing.DownstreamKey(r.KeyHash, r.Fingerprint, step)
}

// HalfDone reports whether the record was released after it may have had an effect. It waits for
// a retry or to be resumed, and becomes unknown if its rerun window closes first.
func (r Record) HalfDone() bool { return r.State == Released && r.MayHaveEffect }

// Version is a short text that changes whenever the record does. A tool that shows a record now
// and resolves it later passes this through the operator, and compares it with a fresh reading's.
func (r Record) Version() string {
	sum := sha256.New()
	fmt.Fprintln(sum, r.KeyHash, r.State, r.Attempts, r.MayHaveEffect, r.Status, len(r.Steps), len(r.Decisions),
		r.CreatedAt.UnixMicro(), r.UpdatedAt.UnixMicro(), r.LeaseUntil.UnixMicro())
	fmt.Fprintf(sum, "%q %q", r.ResourceID, r.MoreResourceIDs)
	for _, step := range r.Begun {
		fmt.Fprintf(sum, "%q %t %d", step.Name, step.InDoubt, step.BegunAt.UnixMicro())
	}
	return hex.EncodeToString(sum.Sum(nil)[:6])
}
