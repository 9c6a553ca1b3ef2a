package payoncetest

import (
	"errors"
	"fmt"
	"slices"
	"strings"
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
		var mistake string
		switch final, ended := run.final(); {
		case run.hangs:
			mistake = errHangs.Error()
		case !run.traces[0].started:
			mistake = "no guarded handler ran; check the Request's path and credentials, and that middleware passes the request's context on"
		case !ended:
			mistake = "its answer is not final"
		case want == 0 && final.status >= 300:
			mistake = fmt.Sprintf("it was answered with %d; check the Request and what Setup seeds, or set Status to test a refusal", final.status)
		case want != 0 && final.status != want:
			mistake = fmt.Sprintf("it was answered with %d, and Status is %d", final.status, want)
		case run.uncut > 0:
			mistake = "the application has a database connection that a crash would not cut; build on Process.Pool, as with stdlib.OpenDBFromPool"
		case len(run.traces[0].points) > maxPoints:
			mistake = fmt.Sprintf("it has more than %d points; test a smaller request", maxPoints)
		default:
			continue
		}
		if err := run.traces[0].stepErr; err != nil {
			run.story = append(run.story, err.Error())
		}
		return errors.New("a run without faults must succeed first, but " + mistake + "\n\t" + strings.Join(run.story, "\n\t"))
	}
	return nil
}
