package payoncetest

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// signs reads a failed run for what points to its cause.
type signs struct {
	*result
	broken []rule
}

func (s signs) breaks(rules ...rule) bool {
	return slices.ContainsFunc(rules, func(r rule) bool { return slices.Contains(s.broken, r) })
}

func (r *result) lastTrace() trace { return r.traces[len(r.traces)-1] }

func (r *result) lastStepFailedTo(text string) bool {
	err := r.lastTrace().stepErr
	return err != nil && strings.Contains(err.Error(), text)
}

// meetsStepOnce reports whether a Step has found its call in doubt from when it was a StepOnce.
func (r *result) meetsStepOnce() bool { return r.lastStepFailedTo("began it as a StepOnce") }

func (s signs) paidTwice() bool { return len(s.effects()) > len(s.first.sample().effects()) }

func (s signs) paidAt(keys Keys) bool {
	return slices.ContainsFunc(s.effects(), func(a arrival) bool { return a.keys == keys })
}

func (s signs) paidWithoutStepsKey() bool {
	return slices.ContainsFunc(s.effects(), func(a arrival) bool {
		return a.call.step == nil || !strings.Contains(a.call.key, a.call.step.key)
	})
}

func (s signs) allPoints() (points []point) {
	for _, t := range s.traces {
		points = append(points, t.points...)
	}
	return points
}

// searchedInItsStep reports whether a step that calls a provider has also searched one.
func (s signs) searchedInItsStep() bool {
	return slices.ContainsFunc(s.allPoints(), func(p point) bool {
		return p.action == searches && p.step != nil &&
			slices.ContainsFunc(s.effects(), func(a arrival) bool { return a.call.step != nil && a.call.step.name == p.step.name })
	})
}

// lastOnlySearched reports whether the last attempt has searched in the step that met the fault, and made no call.
func (s signs) lastOnlySearched() bool {
	does := func(a action) bool {
		return slices.ContainsFunc(s.lastTrace().points, func(p point) bool {
			return p.action == a && p.step != nil && s.fault.at.step != nil && p.step.label == s.fault.at.step.label
		})
	}
	return does(searches) && !does(calls)
}

// forgottenStep returns a step of the first attempt, if a retry had one with another new name in its place.
func (s signs) forgottenStep() string {
	first := s.traces[0].ran
	_, known := s.first.varyingNames()
	for _, retry := range s.traces[1:] {
		had := slices.Concat(retry.ran, retry.replayed)
		if firstMissing(had, slices.Concat(first, known)) != "" {
			return firstMissing(first, slices.Concat(had, known))
		}
	}
	return ""
}

// deedAfterFault describes a step, a write or a call that no clean run has.
func (s signs) deedAfterFault() string {
	clean := s.first.sample().traces[0].points
	for _, p := range s.allPoints() {
		sameStep := func(q point) bool { return q.action == runsStep && q.name == p.name }
		sameDeed := func(q point) bool { return withoutIDs(q.detail) == withoutIDs(p.detail) }
		switch {
		case p.action == runsStep && !slices.ContainsFunc(clean, sameStep):
			return fmt.Sprintf("run step %q", p.step.name)
		case p.strayWrite && !slices.ContainsFunc(clean, sameDeed):
			return "write " + p.detail
		case p.action == calls && !slices.ContainsFunc(clean, sameDeed):
			return "call " + p.detail
		}
	}
	return ""
}

var (
	wordWithDigit = regexp.MustCompile(`[\w-]*\d[\w-]*`)
	number        = regexp.MustCompile(`\d+`)
)

func withoutIDs(text string) string { return wordWithDigit.ReplaceAllString(text, "") }

// numbersSteps reports whether two steps have names that differ only in a number.
func (s signs) numbersSteps() bool {
	var stems []string
	for _, name := range s.first.steps() {
		stems = append(stems, number.ReplaceAllString(name, ""))
	}
	slices.Sort(stems)
	return len(slices.Compact(stems)) < len(s.first.steps())
}

// strayWrite returns a write of the application's own that no StepTx holds. Of several, it picks one that names
// a table whose rows differ, since others may be harmless.
func (s signs) strayWrite() (point, bool) {
	if !s.breaks(sameRows, passesCheck) {
		return point{}, false
	}
	writes := s.first.points(func(p point) bool { return p.strayWrite })
	for _, d := range s.first.model().Compare(s.tables) {
		_, table, isReal := strings.Cut(d.Table, ".")
		if i := slices.IndexFunc(writes, func(p point) bool { return strings.Contains(p.detail, table) }); isReal && i >= 0 {
			return writes[i], true
		}
	}
	// Only a transaction's first write is known, so the one that matters may be behind any that was made twice.
	made := slices.DeleteFunc(s.allPoints(), func(p point) bool { return !p.strayWrite || !p.after })
	if len(writes) > 0 && len(made) > len(writes)/2 && !s.breaks(sameAnswer) {
		return writes[0], true
	}
	return point{}, false
}

// changedSteps returns a step that the first version has run and the second lacks, and one that only the second has.
func (s signs) changedSteps() (removed, added string) {
	varying, _ := s.first.varyingNames()
	if len(varying) > 0 {
		return "", "" // the names say nothing then
	}
	return firstMissing(s.traces[0].ran, s.second.steps()), firstMissing(s.second.steps(), s.first.steps())
}
