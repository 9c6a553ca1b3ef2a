package operate

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/payonce/payonce/records"
)

// Decision is what an operator has found out about an unknown or half-done record.
type Decision struct {
	// SeenVersion and SeenAttempt say what the operator looked at. At least one is required.
	SeenVersion string
	SeenAttempt int
	// By and Reason are required, and are kept for good.
	By, Reason string
	// Release lets a retry run the handler again. Set either it or Response.
	Release bool
	// Response is what every retry will get.
	Response *ResponseDraft
}

// CheckedDecision is a decision that has passed [Decision.Check].
type CheckedDecision struct {
	seen       sighting
	resolution records.Resolution
}

// Check makes the checks that need no database.
func (d Decision) Check() (CheckedDecision, error) {
	checked := CheckedDecision{
		seen:       sighting{version: bareVersion(d.SeenVersion), attempt: d.SeenAttempt},
		resolution: records.Resolution{Release: d.Release, By: strings.TrimSpace(d.By), Reason: strings.TrimSpace(d.Reason)},
	}
	unsigned := checkAuthor(d.By, d.Reason)
	switch {
	case checked.seen.version == "" && d.SeenAttempt == 0:
		return CheckedDecision{}, Invalid.coded(CodeVersionMissing, "give the version or the attempt that you looked at")
	case unsigned != nil:
		return CheckedDecision{}, unsigned
	case d.Release == (d.Response != nil):
		return CheckedDecision{}, Invalid.coded(CodeOutcomeUnclear, "either release the record or give a response")
	case d.Release:
		return checked, nil
	}
	response, err := d.Response.build()
	if err != nil {
		return CheckedDecision{}, err
	}
	checked.resolution.Response = response
	return checked, nil
}

func checkAuthor(by, reason string) error {
	if strings.TrimSpace(by) == "" || strings.TrimSpace(reason) == "" {
		return Invalid.coded(CodeAuthorMissing, "the name and the reason must not be blank")
	}
	return nil
}

// sighting is what an operator looked at. One of its fields may be empty.
type sighting struct {
	version string
	attempt int
}

// check makes sure that the record can be resolved, and is as the operator saw it.
func (seen sighting) check(now records.Record) error {
	const lookAgain = "look at it and ask the provider again"
	switch {
	case now.State != records.Unknown && !now.HalfDone():
		return Refused.errorf("the record is %s, and only an unknown or half-done one can be resolved", now.State)
	case seen.attempt != 0 && now.Attempts != seen.attempt:
		return Refused.errorf("the record is at attempt %d, not %d; %s", now.Attempts, seen.attempt, lookAgain)
	case seen.version != "" && !IsVersion(seen.version):
		return Refused.errorf("that is not the record's version, which is 12 hexadecimal digits")
	case seen.version != "" && seen.version != now.Version():
		return Refused.errorf("the record has changed since that version; %s", lookAgain)
	case seen.version == "" && now.Revived:
		return Refused.coded(CodeVersionRequired,
			"the record has changed since attempt %d first showed as unknown: its process came back and went on; %s", now.Attempts, lookAgain)
	}
	return nil
}

// ResolutionPlan is what resolving a record would do.
type ResolutionPlan struct {
	// State is the record's state afterwards: records.Released or records.Finished.
	State records.State
	// Response is nil if the record is to be released.
	Response *records.Response
	Warnings []Warning

	record     records.Record
	resolution records.Resolution
}

// PlanResolution checks a decision against a record that has just been read. It changes nothing.
func (s *Service) PlanResolution(ctx context.Context, record records.Record, d CheckedDecision) (ResolutionPlan, error) {
	if err := d.seen.check(record); err != nil {
		return ResolutionPlan{}, err
	}
	plan := ResolutionPlan{
		State: records.Released, Response: d.resolution.Response, Warnings: warningsFor(record, d.resolution, time.Now()),
		record: record, resolution: d.resolution,
	}
	if saysUnpaid(d.resolution) {
		reports, err := s.checkReports(ctx, record)
		if err != nil {
			return ResolutionPlan{}, err
		}
		plan.Warnings = slices.Concat(reports, plan.Warnings)
	}
	if d.resolution.Release {
		return plan, checkOnceDeadlines(record, time.Now())
	}
	plan.State = records.Finished
	keyWarnings, err := s.checkKeyring(ctx, record)
	if err != nil {
		return ResolutionPlan{}, err
	}
	plan.Warnings = append(plan.Warnings, keyWarnings...)
	return plan, nil
}

// checkOnceDeadlines refuses a release while a call that must not be repeated may still be under way.
// The store checks this again, by the database's clock.
func checkOnceDeadlines(record records.Record, now time.Time) error {
	last := now
	for _, step := range record.Begun {
		if step.Once && step.Deadline.After(last) {
			last = step.Deadline
		}
	}
	if last.After(now) {
		return tooSoon(last)
	}
	return nil
}

func tooSoon(deadline time.Time) error {
	return Refused.errorf("the call's deadline has not passed; ask the provider again after %s", deadline.UTC().Format(time.RFC3339))
}

// Resolve carries out a plan, for good. It is refused if the record has changed since it was read.
func (s *Service) Resolve(ctx context.Context, plan ResolutionPlan) error {
	return asRefusal(s.store.Resolve(ctx, plan.record, plan.resolution))
}

// asRefusal tells the store's refusals of a decision from its failures.
func asRefusal(err error) error {
	switch {
	case errors.Is(err, records.ErrChanged):
		return Refused.errorf("the record changed meanwhile, and was not resolved; look at it again")
	case errors.Is(err, records.ErrTooSoon):
		return Refused.errorf("%s", strings.TrimPrefix(err.Error(), "records: "))
	}
	return err
}
