package payoncetest

import (
	"crypto/rand"
	"fmt"
	"net/http/httptest"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/payonce/payonce/encryption"
	"github.com/payonce/payonce/internal/testdb"
)

// maxFailures is enough to see a pattern. One mistake in a handler often fails dozens of runs.
const maxFailures = 3

// slots bounds the runs of all of a binary's tests at once, and with that their connections, of which Postgres
// allows 100 by default.
var slots = make(chan struct{}, min(runtime.GOMAXPROCS(0)+1, 5))

func takeSlot() (release func()) {
	slots <- struct{}{}
	return sync.OnceFunc(func() { <-slots })
}

// explorer is one crash test.
type explorer struct {
	test     Test
	name     string
	skip     *skipList
	template *testdb.Database
	keyring  *encryption.Keyring
	// current is App, and previous is Previous or nil.
	current, previous *version
	// fixedNames are the steps that have one name in every run. It is nil if all have.
	fixedNames []string

	runs, missed, waiting, failures atomic.Int32

	// background stops the crashed processes, which may be slow to give up on their database.
	background sync.WaitGroup
	mu         sync.Mutex
	servers    []*httptest.Server
	// idleIgnores are the entries of Ignore that have covered nothing so far.
	idleIgnores []string
}

func newExplorer(t *testing.T, test Test) (*explorer, error) {
	request, err := newRequest(test.Request)
	if err != nil {
		return nil, err
	}
	e := &explorer{test: test, name: t.Name(), skip: newSkipList(test.Skip), current: &version{app: test.App, request: request}}
	e.idleIgnores = slices.Clone(test.Ignore)
	if test.Previous != nil {
		e.previous = &version{app: test.Previous, request: request, isPrevious: true}
	}
	secret := make([]byte, 32)
	_, _ = rand.Read(secret) // never fails
	if e.keyring, err = encryption.NewKeyring(secret); err != nil {
		return nil, err
	}

	defer takeSlot()()
	if e.template, err = newTemplate(t, test.Setup); err != nil {
		return nil, err
	}
	t.Cleanup(func() { e.close(t) })
	return e, e.learnVersions()
}

// learnVersions makes the first clean runs.
func (e *explorer) learnVersions() error {
	versions := slices.DeleteFunc([]*version{e.current, e.previous}, func(v *version) bool { return v == nil })
	var varying []string
	fixed := []string{}
	for _, v := range versions {
		if err := e.learn(v, firstCleanRuns); err != nil {
			return err
		}
		if err := e.usable(v); err != nil {
			return err
		}
		changing, lasting := v.varyingNames()
		varying, fixed = append(varying, changing...), append(fixed, lasting...)
	}
	if len(varying) == 0 || e.fixedNames != nil {
		return nil
	}
	// The points of those steps must go by number instead, so learn them again.
	e.fixedNames = fixed
	for _, v := range versions {
		v.clean = nil
	}
	return e.learnVersions()
}

func (e *explorer) usable(v *version) error {
	want := e.test.Status
	if v != e.previous {
		return v.usable(want)
	}
	// The versions may differ in what they answer, since that is one thing that a deploy can change.
	if err := v.usable(v.status()); err != nil {
		return fmt.Errorf("with Previous, %w", err)
	}
	return nil
}

func (e *explorer) isFixedName(step string) bool {
	return e.fixedNames == nil || slices.Contains(e.fixedNames, step)
}

// ignores is Test.ignores, and notes which entries are of use.
func (e *explorer) ignores(name string) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.idleIgnores = slices.DeleteFunc(e.idleIgnores, func(entry string) bool { return covers(entry, name) })
	return e.test.ignores(name)
}

// ignoreHint is only added to a failure, since an entry may be meant for a table that few runs write to.
func (e *explorer) ignoreHint() string {
	e.mu.Lock()
	defer e.mu.Unlock()
	if len(e.idleIgnores) == 0 {
		return ""
	}
	return fmt.Sprintf("\nNo run has had a table or a field for Ignore's %q. Spell each as a report does.", e.idleIgnores)
}

func (e *explorer) keep(server *httptest.Server) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.servers = append(e.servers, server)
}

func (e *explorer) close(t *testing.T) {
	if !waitFor(&e.background) {
		t.Errorf("payoncetest: after a crash, %v", errNotStopped)
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, server := range e.servers {
		server.Close()
	}
}

func (e *explorer) explore(t *testing.T) {
	t.Helper()
	for _, f := range families() {
		if (f.applies == nil || f.applies(e)) && !e.skip.skips(f.name) && e.failures.Load() < maxFailures {
			e.run(t, f.name, func(t *testing.T) { f.run(e, t) })
		}
	}
	if !t.Failed() { // a failure cuts the list of subtests short
		for _, mistake := range e.skip.mistakes() {
			t.Error("payoncetest: " + mistake)
		}
	}
	runs, missed := e.runs.Load(), e.missed.Load()
	if missed > runs/2+1 {
		t.Errorf("payoncetest: %d of %d runs never reached their points, so the handler takes another path each time", missed, runs)
	}
	if waiting := e.waiting.Load(); waiting > 0 {
		t.Logf("payoncetest: runs that wait for an operator, as a route without Rerun or a StepOnce without Find must: %d", waiting)
	}
	if e.failures.Load() >= maxFailures {
		t.Logf("payoncetest: stopped after %d failures", e.failures.Load())
	}
	t.Logf("payoncetest: runs with faults: %d", runs-missed)
}

// run is t.Run, and tells the skip list of a subtest that reaches its end.
func (e *explorer) run(t *testing.T, name string, body func(*testing.T)) {
	t.Run(name, func(t *testing.T) {
		body(t)
		e.skip.ran(e.nameOf(t))
	})
}

// nameOf returns a subtest's name as Skip knows it.
func (e *explorer) nameOf(t *testing.T) string { return strings.TrimPrefix(t.Name(), e.name+"/") }

// subtest is a scenario, and what follows from how it went.
type subtest struct {
	name     string
	scenario scenario
	then     func(*result) []subtest
}

// runAll runs subtests side by side, and starts them in order.
func (e *explorer) runAll(t *testing.T, subtests []subtest) {
	var running sync.WaitGroup
	defer running.Wait()
	for _, s := range subtests {
		name := subtestName(s.name)
		if e.skip.skips(e.nameOf(t) + "/" + name) {
			continue
		}
		release := takeSlot()
		if e.failures.Load() >= maxFailures {
			release()
			return
		}
		running.Go(func() {
			defer release()
			e.run(t, name, func(t *testing.T) {
				got := e.runOne(t, s.scenario)
				release()
				if s.then != nil && !t.Failed() {
					e.runAll(t, s.then(got))
				}
			})
		})
	}
}

func (e *explorer) runOne(t *testing.T, s scenario) *result {
	got, err := e.execute(s)
	var verdict verdict
	if err == nil {
		verdict, err = e.judge(got)
	}
	if err != nil {
		e.failures.Add(1)
		t.Fatalf("payoncetest: %v", err)
	}
	e.runs.Add(1)
	switch {
	case len(verdict.findings) > 0:
		e.fail(t, got, verdict.findings)
	case !got.struck():
		e.missed.Add(1)
		t.Skip("this run did not reach the point, as happens with parallel steps, or with a transaction that has no statement")
	case verdict.waits:
		e.waiting.Add(1)
		t.Log("the request waits for an operator")
	}
	return got
}

func (e *explorer) fail(t *testing.T, got *result, findings []finding) {
	e.failures.Add(1)
	fmt.Fprint(t.Output(), report(t.Name(), got, findings, e.ignoreHint()))
	t.Fail()
}
