package operate

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/payonce/payonce/records"
)

// StepDecision is what an operator has found out about one call to a provider.
type StepDecision struct {
	// SeenVersion is the version that the operator looked at. An attempt's number would not do, since
	// settling a step leaves it as it was.
	SeenVersion string
	Step        string
	// By and Reason are required, and are kept for good.
	By, Reason string
	// Set one of these three. Result is the JSON that the step would have stored, and OpenResultFile
	// supplies it from a file. NeverHappened lets the handler make the call again.
	Result         []byte
	OpenResultFile func() (io.ReadCloser, error)
	NeverHappened  bool
}

// CheckedStepDecision is a decision that has passed [StepDecision.Check].
type CheckedStepDecision struct {
	seen       sighting
	resolution records.StepResolution
}

// Check makes the checks that need no database.
func (d StepDecision) Check() (CheckedStepDecision, error) {
	checked := CheckedStepDecision{
		seen:       sighting{version: bareVersion(d.SeenVersion)},
		resolution: records.StepResolution{Step: d.Step, NeverHappened: d.NeverHappened, By: strings.TrimSpace(d.By), Reason: strings.TrimSpace(d.Reason)},
	}
	typed, inFile := len(d.Result) > 0, d.OpenResultFile != nil
	unsigned := checkAuthor(d.By, d.Reason)
	switch {
	case checked.seen.version == "":
		return CheckedStepDecision{}, Invalid.coded(CodeStepVersion, "give the version that you looked at")
	case unsigned != nil:
		return CheckedStepDecision{}, unsigned
	case d.Step == "", typed && inFile, d.NeverHappened == (typed || inFile):
		return CheckedStepDecision{}, Invalid.coded(CodeStepUnclear, "name the step, and either give one result or say that it never happened")
	case d.NeverHappened:
		return checked, nil
	}
	text, err := readInput(d.Result, d.OpenResultFile)
	if err != nil {
		return CheckedStepDecision{}, Invalid.coded(CodeResultFile, "%v", err)
	}
	checked.resolution.Result, err = cleanResult(text)
	if err != nil {
		return CheckedStepDecision{}, err
	}
	return checked, nil
}

// StepPlan is what settling a step would do.
type StepPlan struct {
	// Result is nil if the call never happened.
	Result   []byte
	Warnings []Warning

	record     records.Record
	resolution records.StepResolution
}

// PlanStep checks a decision against a record that has just been read. It changes nothing.
func (s *Service) PlanStep(ctx context.Context, record records.Record, d CheckedStepDecision) (StepPlan, error) {
	return s.planStep(ctx, record, d, examples{})
}

func (s *Service) planStep(ctx context.Context, record records.Record, d CheckedStepDecision, known examples) (StepPlan, error) {
	if err := d.seen.check(record); err != nil {
		return StepPlan{}, err
	}
	now := time.Now()
	step, err := findCall(record, d.resolution, now)
	if err != nil {
		return StepPlan{}, err
	}
	plan := StepPlan{Result: d.resolution.Result, Warnings: stepWarnings(record, step, d.resolution, now), record: record, resolution: d.resolution}
	if d.resolution.NeverHappened {
		reports, err := s.checkReports(ctx, record)
		plan.Warnings = slices.Concat(reports, plan.Warnings)
		return plan, err
	}
	keyWarnings, err := s.checkKeyring(ctx, record)
	if err != nil {
		return StepPlan{}, err
	}
	stored, err := s.findExample(ctx, routeStep{record.Route, d.resolution.Step}, known)
	if err != nil {
		return StepPlan{}, err
	}
	plan.Warnings = slices.Concat(plan.Warnings, keyWarnings, stored.checkShape(plan.Result), checkNumbers(plan.Result))
	return plan, nil
}

// findCall returns the mark of the call to be settled. That is nil if only the first release, which
// wrote no marks, can have made the call.
func findCall(record records.Record, resolution records.StepResolution, now time.Time) (*records.BegunStep, error) {
	name := resolution.Step
	calls := slices.DeleteFunc(slices.Clone(record.Begun), func(step records.BegunStep) bool { return step.Deadline.IsZero() })
	i := slices.IndexFunc(calls, func(step records.BegunStep) bool { return step.Name == name })
	switch {
	case slices.ContainsFunc(record.Steps, func(step records.Step) bool { return step.Name == name }):
		return nil, Refused.errorf("step %q has finished, and its result cannot be changed", name)
	case i < 0 && record.Unmarked:
		return nil, nil
	case len(calls) == 0:
		return nil, NotFound.errorf("the record has no unfinished call to a provider")
	case i < 0:
		return nil, NotFound.errorf("the record has no unfinished call named %q; the first of its %d is %q", name, len(calls), calls[0].Name)
	case resolution.NeverHappened && calls[i].Deadline.After(now):
		// The store checks this again, by the database's clock.
		return nil, tooSoon(calls[i].Deadline)
	}
	return &calls[i], nil
}

// ResolveStep carries out a plan, for good, and says what the record then waits for. It is refused if
// the record has changed since it was read.
func (s *Service) ResolveStep(ctx context.Context, plan StepPlan) (Next, error) {
	if err := s.store.ResolveStep(ctx, plan.record, plan.resolution); err != nil {
		return "", asRefusal(err)
	}
	record, err := s.store.Get(ctx, plan.record.KeyHash)
	if err != nil {
		return "", fmt.Errorf("the step is settled, but its record could not be read again: %w", err)
	}
	return FindNext(record), nil
}
