package payoncetest

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"sync"

	"github.com/payonce/payonce/payoncetest/internal/outcome"
)

const (
	firstCleanRuns = 2
	// confirmingRuns are made before a difference is believed. A field that is one of two values at random then
	// passes for a fixed one once in 256 tests.
	confirmingRuns = 7
	maxPoints      = 400
)

// version is an application with the request that it gets, and what its clean runs have shown.
type version struct {
	app     App
	request request
	// isPrevious says that app is Test.Previous.
	isPrevious bool

	mu    sync.Mutex
	clean []*result
}

// learn makes clean runs until there are at least n.
func (e *explorer) learn(v *version, n int) error {
	v.mu.Lock()
	defer v.mu.Unlock()
	for len(v.clean) < n {
		got, err := e.execute(scenario{first: v, skipNumbers: 3 * len(v.clean)})
		if err != nil {
			return err
		}
		v.clean = append(v.clean, got)
	}
	return nil
}

// confirm makes at least one more clean run, by when a field that holds the time in seconds may have changed.
func (e *explorer) confirm(v *version) error {
	return e.learn(v, max(len(v.runs())+1, firstCleanRuns+confirmingRuns))
}

func (v *version) runs() []*result {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.clean
}

// sample is a clean run, for what is the same in all.
func (v *version) sample() *result { return v.runs()[0] }

// status is that of the clean runs' answer, or 0 if it is not final.
func (v *version) status() int {
	final, _ := v.sample().final()
	return final.status
}

func (v *version) reruns() bool { return v.sample().traces[0].rerun }

// steps returns the names of a clean run's steps.
func (v *version) steps() []string { return v.sample().traces[0].ran }

// resultFields returns the JSON names in a step's result.
func (v *version) resultFields(step string) []string {
	return slices.Sorted(maps.Keys(outcome.NewRow(v.sample().stepResults[step])))
}

func (v *version) model() outcome.Model {
	var tables []outcome.Tables
	for _, run := range v.runs() {
		tables = append(tables, run.tables)
	}
	return outcome.Learn(tables)
}

// points returns those that match in every clean run.
func (v *version) points(match func(point) bool) []point {
	points := slices.Clone(v.sample().traces[0].points)
	for _, run := range v.runs() {
		points = slices.DeleteFunc(points, func(p point) bool {
			return !slices.ContainsFunc(run.traces[0].points, func(q point) bool { return q.name == p.name && match(q) })
		})
	}
	return points
}

// varyingNames returns the steps that some clean runs have and others lack, as when a name holds a new id.
func (v *version) varyingNames() (varying, fixed []string) {
	for _, run := range v.runs() {
		for _, name := range run.traces[0].ran {
			if slices.ContainsFunc(v.runs(), func(other *result) bool { return !slices.Contains(other.traces[0].ran, name) }) {
				varying = append(varying, name)
			} else {
				fixed = append(fixed, name)
			}
		}
	}
	return varying, fixed
}

// usable says why a version's clean runs cannot be a standard for the others. want is Test.Status.
func (v *version) usable(want int) error {
	for _, run := range v.runs() {
		if findings, cure := unusable(run, want); len(findings) > 0 {
			return errors.New("a run without faults must succeed first\n" + explain(run, findings, cure))
		}
	}
	return nil
}

func unusable(run *result, want int) (_ []finding, advice string) {
	because := func(format string, args ...any) []finding { return []finding{{succeeds, fmt.Sprintf(format, args...)}} }
	seen := run.traces[0]
	final, ended := run.final()
	refused := want == 0 && final.status >= http.StatusMultipleChoices
	unexpected := want != 0 && final.status != want
	switch repeats := changedRepeats(run); {
	case run.hangs:
		return because("%v", errHangs), "Look for a wait that never ends."
	case !seen.started:
		return because("no guarded handler ran"), "Check the Request's path and credentials, and that middleware passes the request's context on."
	case len(repeats) > 0 && (!ended || refused || unexpected):
		// The provider has refused the second call, which says more than the answer does.
		return repeats, cure(run, []rule{sameBytes})
	case !ended && seen.stepErr != nil:
		return because("its answer is not final, after %v", seen.stepErr), "Check that Setup creates all that the step needs, and that the fake answers its call."
	case !ended:
		return because("its answer is not final"), "No step's function has failed, so log the handler's error to Process.Logger. A step cannot start under context.Background(): give it the handler's context."
	case refused && len(run.effects()) > 0:
		return refusalAfter(run.effects()[0], final), "Validate inside the first step, before any call. If the provider has declined with a 2xx, set Status to test that."
	case refused:
		return because("it was answered with %d", final.status), "Check the Request and what Setup seeds, or set Status to test a refusal."
	case unexpected:
		return because("it was answered with %d, and Status is %d", final.status, want), "Check the Request and what Setup seeds."
	case run.uncut > 0:
		return because("the application has a database connection that a crash would not cut"), "Build on Process.Pool, as with stdlib.OpenDBFromPool."
	case len(seen.points) > maxPoints:
		return because("it has more than %d points", maxPoints), "Test a smaller request."
	}
	return nil, ""
}
