package life

import (
	"fmt"
	"slices"
	"sync"

	"github.com/payonce/payonce/internal/db"
	"github.com/payonce/payonce/records"
)

const (
	maxSteps       = 1000
	maxResourceIDs = 10_000
	maxNameBytes   = 512
)

// outcome is what became of a step in this attempt.
type outcome int

const (
	running outcome = iota
	// stored has its result, from this attempt or an earlier one.
	stored
	// declined returned an error that may be an answer about the request.
	declined
	// interrupted had no effect, but for a reason that says nothing about the request: it was
	// never called, or its transaction timed out.
	interrupted
	// inDoubt may have had its effect, and has no result.
	inDoubt
)

// stepKind is what a step does.
type stepKind int

const (
	transaction stepKind = iota
	// call goes outside, and an earlier attempt may have made it too.
	call
	// firstCall is a StepOnce that no attempt has made yet. If it is seen to fail, it was never made.
	firstCall
)

type entry struct {
	name     string // as it is stored
	kind     stepKind
	parallel bool
	outcome  outcome
	// tx collects resource ids while the step's transaction is open. Writing them from outside would
	// take a second connection, and fail a transaction at REPEATABLE READ.
	tx *records.TxResult
}

func (e *entry) outside() bool { return e.kind != transaction }

// mayHaveEffect counts any outside call: one that returned an error may have paid all the same.
func (e *entry) mayHaveEffect() bool {
	return e.outcome != interrupted && (e.outside() || e.outcome != declined)
}

// progress is how far the earlier attempts came. Its fields are as in records.Record.
type progress struct {
	Steps    []records.Step
	Begun    []records.BegunStep
	Unmarked bool
}

// journal is what the handler has declared and done, and what earlier attempts had. It does no I/O.
type journal struct {
	earlier progress

	mu      sync.Mutex
	entries []*entry
	// calls are the names whose downstream keys the handler took outside any step.
	calls []string
	// callUnmarked says that one of those could not be marked. The handler may have made it anyway.
	callUnmarked bool
	// misused says that a step was refused before it could have an entry.
	misused  bool
	released bool
	addedIDs int
}

// CheckName refuses a step's name or a resource id that could not be stored.
func CheckName(what, name string) error {
	if name == "" || len(name) > maxNameBytes {
		return fmt.Errorf("attempt: a %s must have 1 to %d bytes, and this one has %d", what, maxNameBytes, len(name))
	}
	return nil
}

// enter adds a running step, and reports whether an earlier attempt finished it.
func (j *journal) enter(at position, name string, kind stepKind) (e *entry, finished bool, err error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	e = &entry{name: db.Text(name), kind: kind, parallel: at.parallel}
	rival := j.enclosing(at)
	if rival == nil && !at.parallel {
		rival = j.find(func(e *entry) bool { return e.outcome == running })
	}
	switch {
	case rival != nil:
		err = fmt.Errorf("attempt: step %q began inside step %q; steps run one after another, or side by side under attempt.Parallel", name, rival.name)
	case j.outcomeIs(e.name, running, stored, declined, interrupted, inDoubt):
		err = fmt.Errorf("attempt: the step name %q was used twice; give each step its own", name)
	case len(j.entries) == maxSteps:
		err = fmt.Errorf("attempt: more than %d steps", maxSteps)
	default:
		err = CheckName("step name", name)
	}
	if err != nil {
		j.misused = true
		return nil, false, err
	}
	j.entries = append(j.entries, e)
	return e, slices.ContainsFunc(j.earlier.Steps, func(s records.Step) bool { return s.Name == e.name }), nil
}

// leave ends a running step.
func (j *journal) leave(e *entry, result outcome) {
	j.mu.Lock()
	defer j.mu.Unlock()
	e.outcome = result
}

func (j *journal) noteMisuse() {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.misused = true
}

// isNewCall reports whether a downstream key for name is for a call that nothing shows yet.
func (j *journal) isNewCall(at position, name string) bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	name = db.Text(name)
	return j.enclosing(at) == nil && !j.outcomeIs(name, running, stored, declined, inDoubt) &&
		!slices.Contains(j.calls, name) && len(j.calls) < maxSteps
}

func (j *journal) addCall(name string, markErr error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if markErr != nil {
		j.callUnmarked = true
		return
	}
	j.calls = append(j.calls, db.Text(name))
}

func (j *journal) release() {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.released = true
}

// setTx opens a step's transaction to resource ids, or with nil closes it.
func (j *journal) setTx(e *entry, tx *records.TxResult) {
	j.mu.Lock()
	defer j.mu.Unlock()
	e.tx = tx
}

// addToTx calls add if the caller is inside a step's open transaction, and reports whether it did.
func (j *journal) addToTx(at position, add func(*records.TxResult)) bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	e := j.enclosing(at)
	if e == nil || e.tx == nil {
		return false
	}
	add(e.tx)
	return true
}

// countResourceID bounds the ids that one attempt adds.
func (j *journal) countResourceID() error {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.addedIDs == maxResourceIDs {
		return fmt.Errorf("attempt: more than %d resource ids", maxResourceIDs)
	}
	j.addedIDs++
	return nil
}

// summary is what the journal has to say about an ending.
type summary struct {
	released bool // the handler called Release
	ran      bool // a step of this attempt may have had an effect, or was replayed
	troubled bool // a step gave the handler an error
	// owed says that a step has failed, and is still to be done. Not so if a sequential call succeeded
	// after it: that may have been in its place, and a rerun would make both.
	owed    bool
	doubts  doubts
	skipped string // a step that an earlier attempt began, and this one did not reach
	// failed are the steps that a rerun must reach, although they leave no doubt. A transaction that
	// rolled back has no mark, and a rerun that refused just short of it would seem to have accounted
	// for the outside call before it.
	failed []records.BegunStep
}

func (j *journal) summary() summary {
	j.mu.Lock()
	defer j.mu.Unlock()
	cutShort := j.misused || j.callUnmarked
	calledOut := len(j.calls) > 0 || j.callUnmarked
	s := summary{released: j.released, troubled: cutShort}
	for _, e := range j.entries {
		s.ran = s.ran || e.mayHaveEffect()
		s.troubled = s.troubled || e.outcome != stored
		s.owed = e.outcome != stored || (s.owed && (e.parallel || !e.outside()))
		s.doubts.add(stepInDoubt, e.outcome == inDoubt || e.outcome == running)
		cutShort = cutShort || e.outcome == interrupted
		calledOut = calledOut || (e.outside() && e.mayHaveEffect())
		if (e.outside() && (e.outcome == declined || e.outcome == interrupted)) || (!e.outside() && calledOut && e.outcome != stored) {
			s.failed = append(s.failed, records.BegunStep{Name: e.name, NotSent: e.kind == firstCall})
		}
	}
	for _, step := range j.earlier.Steps {
		if !j.outcomeIs(step.Name, stored) {
			s.skipped = step.Name
		}
	}
	for _, step := range j.earlier.Begun {
		// Some providers answer a repeat with an error, so only a result clears an earlier doubt.
		s.doubts.add(stepInDoubt, step.InDoubt && !j.outcomeIs(step.Name, stored))
		if !j.outcomeIs(step.Name, stored, declined, inDoubt) && !slices.Contains(j.calls, step.Name) {
			s.skipped = step.Name
		}
	}
	s.owed = s.owed || cutShort
	s.doubts.add(stepCutShort, cutShort && (s.ran || calledOut))
	s.doubts.add(stepSkipped, s.skipped != "")
	s.doubts.add(unmarkedAttempt, j.earlier.Unmarked)
	return s
}

// The methods below need j.mu.

// enclosing is the running step that a caller is inside, or nil. A sequential step encloses whatever
// happens while it runs. Parallel ones can be told apart only by the context that each was given.
func (j *journal) enclosing(at position) *entry {
	return j.find(func(e *entry) bool { return e.outcome == running && (e == at.step || !e.parallel) })
}

func (j *journal) find(match func(*entry) bool) *entry {
	if i := slices.IndexFunc(j.entries, match); i >= 0 {
		return j.entries[i]
	}
	return nil
}

func (j *journal) outcomeIs(name string, oneOf ...outcome) bool {
	return slices.ContainsFunc(j.entries, func(e *entry) bool { return e.name == name && slices.Contains(oneOf, e.outcome) })
}
