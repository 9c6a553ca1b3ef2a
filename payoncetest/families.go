package payoncetest

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"testing"
)

// secondCrashes is how many of a retry's commits and calls are each followed by another crash. By then it is
// past the step that was cut short, and does only what a first attempt would.
const secondCrashes = 3

// family is a group of subtests.
type family struct {
	name    string
	applies func(*explorer) bool // nil for always
	run     func(*explorer, *testing.T)
}

func families() []family {
	resumes := func(e *explorer) bool { return e.current.sample().traces[0].resume }
	deploys := func(e *explorer) bool { return e.previous != nil }
	return []family{
		{"clean", nil, (*explorer).cleanRuns},
		{"crash", nil, (*explorer).crashEverywhere},
		{"lost", nil, (*explorer).loseReplies},
		{"conflict", nil, (*explorer).provokeConflicts},
		{"freeze", nil, (*explorer).freeze},
		{"resumed", resumes, func(e *explorer, t *testing.T) {
			e.crashAfterChanges(t, scenario{first: e.current, second: e.current, resumed: true})
		}},
		{"respelled", nil, (*explorer).respell},
		{"deploy", deploys, func(e *explorer, t *testing.T) {
			e.crashAfterChanges(t, scenario{first: e.previous, second: e.current})
		}},
		{"rollback", deploys, func(e *explorer, t *testing.T) {
			e.crashAfterChanges(t, scenario{first: e.current, second: e.previous})
		}},
	}
}

func familyNames() (names []string) {
	for _, f := range families() {
		names = append(names, f.name)
	}
	return names
}

// with is the current version's scenario for one fault.
func (e *explorer) with(kind faultKind, at point) scenario {
	return scenario{first: e.current, second: e.current, fault: fault{kind, at}}
}

// cleanRuns holds the clean runs against the rules that need no fault, each in a subtest that Skip can name.
func (e *explorer) cleanRuns(t *testing.T) {
	for _, check := range cleanChecks() {
		if e.skip.skips("clean/" + check.name) {
			continue
		}
		e.run(t, check.name, func(t *testing.T) {
			if len(check.find(e.current)) == 0 {
				return
			}
			defer takeSlot()()
			if err := e.confirm(e.current); err != nil {
				t.Fatalf("payoncetest: %v", err)
			}
			if findings := check.find(e.current); len(findings) > 0 {
				e.fail(t, e.current.sample(), findings)
			}
		})
	}
}

func (e *explorer) crashEverywhere(t *testing.T) {
	points := e.current.points(func(point) bool { return true })
	results := make([]*result, len(points))
	var subtests []subtest
	for i, at := range points {
		s := subtest{name: at.name, scenario: e.with(crashes, at)}
		s.scenario.waitsForClock = at.action == calls && at.after
		s.then = func(got *result) []subtest {
			results[i] = got
			return nil
		}
		subtests = append(subtests, s)
	}
	e.runAll(t, subtests)

	// What one crash breaks, two break as well, and their reports would bury the plainer ones.
	if !t.Failed() && !e.skip.skips("crash/twice") {
		e.run(t, "twice", func(t *testing.T) { e.crashTwice(t, points, results) })
	}
}

// crashTwice follows each first crash that leaves something new behind with a second. results has the run with
// only the first crash at each point, or nil if -run or Skip has left that out.
func (e *explorer) crashTwice(t *testing.T, points []point, results []*result) {
	var running sync.WaitGroup
	defer running.Wait()
	for i, at := range points {
		name := subtestName(at.name)
		if !at.changed() || e.skip.skips("crash/twice/"+name) {
			continue
		}
		running.Go(func() {
			e.run(t, name, func(t *testing.T) {
				got := results[i]
				if got == nil {
					release := takeSlot()
					defer release()
					got = e.runOne(t, e.with(crashes, at))
					release()
				}
				if !t.Failed() {
					e.runAll(t, crashAgain(got))
				}
			})
		})
	}
}

// crashAgain uses the points that the first retry of a run has passed.
func crashAgain(got *result) (subtests []subtest) {
	if len(got.traces) < 2 || !got.traces[1].started {
		return nil
	}
	points := slices.DeleteFunc(slices.Clone(got.traces[1].points), func(p point) bool { return !p.changed() })
	// A takeover tries a few claims, and only the last one changes the record.
	isClaim := func(i int) bool {
		return i < len(points) && strings.HasPrefix(points[i].name, "after the claim commits")
	}
	for isClaim(1) {
		points = points[1:]
	}
	if isClaim(0) {
		points[0].title = "after the takeover commits"
	}
	for _, at := range points[:min(len(points), secondCrashes)] {
		s := got.scenario
		s.again, s.waitsForClock = fault{crashes, at}, false
		subtests = append(subtests, subtest{name: "again " + cmp.Or(at.title, at.name), scenario: s})
	}
	return subtests
}

func (e *explorer) loseReplies(t *testing.T) {
	var subtests []subtest
	for _, at := range e.current.points(func(p point) bool { return !p.after && p.action != runsStep }) {
		when := " when " + strings.TrimPrefix(at.name, "before ")
		lostReply := subtest{name: "reply" + when, scenario: e.with(losesReply, at)}
		if at.action == calls {
			lostReply.then = lagSearch
			subtests = append(subtests, subtest{name: "call" + when, scenario: e.with(losesCall, at)},
				subtest{name: "504" + when, scenario: e.with(answers504, at)})
		}
		// Over a socket, a time-out would take as long as the SDK is willing to wait.
		if at.action == calls && at.inProcess {
			subtests = append(subtests, subtest{name: "time-out" + when, scenario: e.with(timesOut, at)})
		}
		subtests = append(subtests, lostReply)
	}
	e.runAll(t, subtests)
}

// lagSearch repeats a run in which the handler searched for its call, with a search that does not show it yet.
func lagSearch(got *result) []subtest {
	if !slices.ContainsFunc(got.arrivals, func(a arrival) bool { return !a.call.changes }) {
		return nil
	}
	s := got.scenario
	s.searchLags = true
	return []subtest{{name: "and the search lags", scenario: s}}
}

func (e *explorer) provokeConflicts(t *testing.T) {
	var subtests []subtest
	for _, at := range e.current.points(func(p point) bool { return !p.after && p.action == runsStep && !p.step.outside }) {
		subtests = append(subtests, subtest{name: "in step " + at.step.label, scenario: e.with(conflicts, at)})
	}
	e.runAll(t, subtests)
}

// freeze also stops just before each call, where the attempt has passed its last check.
func (e *explorer) freeze(t *testing.T) {
	var subtests []subtest
	for _, at := range e.current.points(func(p point) bool { return p.changed() || p.action == calls }) {
		subtests = append(subtests, subtest{name: at.name, scenario: e.with(freezes, at)})
	}
	e.runAll(t, subtests)
}

func (e *explorer) respell(t *testing.T) {
	request, ok := e.current.request.respelled()
	if !ok {
		t.Skip("the body has no other spelling")
	}
	other := &version{app: e.current.app, request: request}
	release := takeSlot()
	defer release()
	if err := e.learn(other, firstCleanRuns); err != nil {
		t.Fatalf("payoncetest: %v", err)
	}
	release()
	if got := other.sample(); !got.traces[0].started && (other.status() == 401 || other.status() == 403) {
		t.Skip("authentication refuses another spelling, so the body seems to be signed")
	}
	e.crashAfterChanges(t, scenario{first: e.current, second: other})
}

// crashAfterChanges plays s with a crash in each of the states that the request passes through.
func (e *explorer) crashAfterChanges(t *testing.T, s scenario) {
	var subtests []subtest
	for _, at := range s.first.points(point.changed) {
		s.fault = fault{crashes, at}
		subtests = append(subtests, subtest{name: at.name, scenario: s})
	}
	e.runAll(t, subtests)
}
