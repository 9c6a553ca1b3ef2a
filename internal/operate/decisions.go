package operate

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/payonce/payonce/hashing"
	"github.com/payonce/payonce/records"
)

// Ruling is the kind of decision that a line of a file holds.
type Ruling string

// The values of [Ruling], as a file spells them.
const (
	RulingRelease       Ruling = "release"
	RulingRespond       Ruling = "respond"
	RulingStepResult    Ruling = "step result"
	RulingNeverHappened Ruling = "never happened"
)

// DecisionLine is one line of a file of decisions.
type DecisionLine struct {
	Number int
	// Problem is why the line could not be read, or nil. If it is set, the fields below may be empty.
	Problem *Error

	Hash     hashing.KeyHash
	Version  string
	Ruling   Ruling
	Reason   string
	Response ResponseDraft // for RulingRespond
	Step     string        // for RulingStepResult and RulingNeverHappened
	Result   []byte        // for RulingStepResult

	// Fits, if set, checks that the rest of the line is about the record that its hash names.
	Fits func(records.Record) error
}

// LineOutcome says what has become of a line.
type LineOutcome string

// The values of [LineOutcome]. Scripts depend on them.
const (
	LineReady          LineOutcome = "ready"           // it has passed every check, and is not applied yet
	LineBad            LineOutcome = "bad"             // it keeps the whole file from being applied
	LineApplied        LineOutcome = "applied"         // this run applied it
	LineAlreadyApplied LineOutcome = "already_applied" // an earlier run did
	LineRefused        LineOutcome = "refused"         // its record changed after the checks
	LineFailed         LineOutcome = "failed"          // the database failed, so it may or may not be applied
)

// PlannedLine is a line with what the checks found. Its Problem says why it is bad or refused.
type PlannedLine struct {
	DecisionLine
	Outcome LineOutcome
	// Warnings name nothing that is particular to the record, so that equal ones can be counted.
	Warnings []Warning

	apply func(context.Context) error
}

// DecisionsPlan is what a file of decisions would do, line by line.
type DecisionsPlan []PlannedLine

// Count returns the number of lines with this outcome.
func (p DecisionsPlan) Count(outcome LineOutcome) (n int) {
	for i := range p {
		if p[i].Outcome == outcome {
			n++
		}
	}
	return n
}

// PlanDecisions checks every line against its record, and changes nothing. reason is for the lines
// that have none.
func (s *Service) PlanDecisions(ctx context.Context, lines []DecisionLine, by, reason string, progress Progress) (DecisionsPlan, error) {
	plan, known := make(DecisionsPlan, len(lines)), examples{}
	for i, line := range lines {
		line.Reason = cmp.Or(strings.TrimSpace(line.Reason), strings.TrimSpace(reason))
		plan[i] = PlannedLine{DecisionLine: line, Outcome: LineBad}
		if line.Problem == nil {
			err := s.planLine(ctx, &plan[i], by, known)
			if problem, ok := errors.AsType[*Error](err); ok {
				plan[i].Outcome, plan[i].Problem, plan[i].Warnings = LineBad, problem, nil
			} else if err != nil {
				return nil, err
			}
		}
		progress(1)
	}
	return plan, nil
}

func (s *Service) planLine(ctx context.Context, line *PlannedLine, by string, known examples) error {
	decision, err := line.check(by)
	if err != nil {
		return err
	}
	record, err := s.Record(ctx, line.Hash)
	if err != nil {
		return err
	}
	if earlier, ok := line.findIn(record); ok {
		line.Outcome = LineAlreadyApplied
		line.Warnings, err = s.checkApplied(ctx, record, earlier, decision)
		return err
	}
	// Only the version that was exported can be compared. Any other is refused below, as changed.
	if line.Fits != nil && bareVersion(line.Version) == record.Version() {
		if err := line.Fits(record); err != nil {
			return err
		}
	}
	line.Outcome = LineReady
	if line.settlesStep() {
		plan, err := s.planStep(ctx, record, decision.step, known)
		line.Warnings = withoutDownstreamKeys(plan.Warnings, record, line.Step)
		line.apply = func(ctx context.Context) error { return s.store.ResolveStep(ctx, record, plan.resolution) }
		return err
	}
	plan, err := s.PlanResolution(ctx, record, decision.whole)
	warnings := warningList(withoutDownstreamKeys(plan.Warnings, record))
	// A cell is easier to leave empty by mistake than a flag is to leave out.
	warnings.addIf(plan.Response != nil && len(plan.Response.Body) == 0, "the response has no body.")
	line.Warnings = warnings
	line.apply = func(ctx context.Context) error { return s.store.Resolve(ctx, record, plan.resolution) }
	return err
}

func (l DecisionLine) settlesStep() bool {
	return l.Ruling == RulingStepResult || l.Ruling == RulingNeverHappened
}

// checkedLine has one of its fields set.
type checkedLine struct {
	whole CheckedDecision
	step  CheckedStepDecision
}

func (l DecisionLine) check(by string) (checked checkedLine, err error) {
	if err := checkAuthor(by, l.Reason); err != nil {
		return checked, err
	}
	reason := l.Reason + l.mark()
	if l.settlesStep() {
		checked.step, err = StepDecision{
			SeenVersion: l.Version, Step: l.Step, By: by, Reason: reason, Result: l.Result, NeverHappened: l.Ruling == RulingNeverHappened,
		}.Check()
		return checked, err
	}
	decision := Decision{SeenVersion: l.Version, By: by, Reason: reason, Release: l.Ruling == RulingRelease}
	if l.Ruling == RulingRespond {
		decision.Response = &l.Response
	}
	checked.whole, err = decision.Check()
	return checked, err
}

func withoutDownstreamKeys(warnings []Warning, record records.Record, steps ...string) []Warning {
	for _, step := range record.Begun {
		steps = append(steps, step.Name)
	}
	warnings = slices.Clone(warnings)
	for _, step := range steps {
		key := record.DownstreamKey(step)
		for i := range warnings {
			warnings[i].Text = strings.ReplaceAll(warnings[i].Text, key, "its downstream key")
		}
	}
	return warnings
}

// Apply carries out the ready lines, each in its own transaction, and updates their outcomes. It
// refuses a plan with a bad line, passes over a record that has changed, and stops at the first failure.
func (p DecisionsPlan) Apply(ctx context.Context, progress Progress) error {
	if p.Count(LineBad) > 0 {
		return Refused.errorf("the file has a bad line")
	}
	for i := range p {
		line := &p[i]
		if line.Outcome != LineReady {
			continue
		}
		err := asRefusal(line.apply(ctx))
		refusal, refused := errors.AsType[*Error](err)
		switch {
		case refused:
			line.Outcome, line.Problem = LineRefused, refusal
		case err != nil:
			line.Outcome = LineFailed
			return err
		default:
			line.Outcome = LineApplied
		}
		progress(1)
	}
	return nil
}
