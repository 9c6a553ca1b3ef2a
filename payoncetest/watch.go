package payoncetest

import (
	"context"
	"fmt"
	"log/slog"
	"reflect"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/payonce/payonce/attempt"
	"github.com/payonce/payonce/internal/life"
)

// watch follows one request through one process. It names the points that the request passes, and strikes
// when it reaches its fault's.
type watch struct {
	process *Process
	fault   fault
	// stopped is closed when the process has crashed or frozen.
	stopped chan struct{}

	mu         sync.Mutex
	seen       trace
	uses       map[string]int // of each label, by its subtest's name
	unnamed    int            // the steps whose names vary from run to run
	running    []*step
	conflicted transaction
}

// trace is what a watch has seen.
type trace struct {
	points []point
	struck bool

	// started says that a handler ran, and ended that it has returned.
	started, ended bool
	rerun, resume  bool
	// ran and replayed are the names of steps.
	ran, replayed []string
	// stepErr is the last error that a step gave.
	stepErr error
	// took is set once the request has its answer.
	took time.Duration
}

type (
	watchKey struct{}
	stepKey  struct{}
)

func newWatch(p *Process, f fault) *watch {
	return &watch{process: p, fault: f, stopped: make(chan struct{}), uses: map[string]int{}}
}

func (w *watch) trace() trace {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.seen
}

func (w *watch) answered(sent time.Time) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.seen.took = time.Since(sent)
}

// HandlerStarted implements [life.Probe]. A guarded route that the handler calls in process counts as part of it.
func (w *watch) HandlerStarted(rerun, resume bool) func() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.seen.started {
		return func() {}
	}
	w.seen.started, w.seen.rerun, w.seen.resume = true, rerun, resume
	return func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.seen.ended = true
	}
}

// StepStarted implements [life.Probe].
func (w *watch) StepStarted(ctx context.Context, name string, outside bool) (context.Context, func(error)) {
	key, _ := attempt.DownstreamKey(ctx, name) // inside its step, this writes nothing
	s := &step{name: name, key: key, label: name, outside: outside}
	w.mu.Lock()
	if !w.process.run.explorer.isFixedName(name) {
		w.unnamed++
		s.label = fmt.Sprintf("no. %d", w.unnamed)
	}
	w.running = append(w.running, s)
	w.seen.ran = append(w.seen.ran, name)
	w.mu.Unlock()

	// A crash ends the context, so that the step's function is not called, and does not wait.
	ctx, cancel := context.WithCancel(context.WithValue(ctx, stepKey{}, s))
	context.AfterFunc(w.process.ctx, cancel)
	_, after := w.pass("step "+s.label, point{action: runsStep, step: s})
	return ctx, func(err error) {
		w.mu.Lock()
		w.running = slices.DeleteFunc(w.running, func(other *step) bool { return other == s })
		w.noteError(name, err)
		w.mu.Unlock()
		after()
	}
}

// StepReplayed implements [life.Probe].
func (w *watch) StepReplayed(name string, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.seen.replayed = append(w.seen.replayed, name)
	w.noteError(name, err)
}

// Logger implements [life.Probe].
func (w *watch) Logger() *slog.Logger { return w.process.Logger }

func (w *watch) noteError(name string, err error) {
	if err != nil {
		w.seen.stepErr = fmt.Errorf("step %q: %w", name, err)
	}
}

// pass goes through the point before an action, and returns the fault that the caller must bring about, if
// any. after goes through the point after the action.
func (w *watch) pass(label string, at point) (_ faultKind, after func()) {
	w.mu.Lock()
	w.uses[subtestName(label)]++
	if n := w.uses[subtestName(label)]; n > 1 {
		label = fmt.Sprintf("%s, no. %d", label, n)
	}
	w.mu.Unlock()

	before, later := at, at
	before.name = "before " + label
	later.name, later.after = "after "+label, true
	return w.reach(before), func() { w.reach(later) }
}

func (w *watch) reach(at point) faultKind {
	network := &w.process.network
	if network.Pass() != nil { // this also holds a frozen handler's other goroutines
		return noFault
	}
	w.mu.Lock()
	w.seen.points = append(w.seen.points, at)
	strikes := at.name == w.fault.at.name && w.fault.kind != conflicts
	w.seen.struck = w.seen.struck || strikes
	w.mu.Unlock()
	if !strikes {
		return noFault
	}

	w.process.run.story.add("%s", w.fault)
	switch w.fault.kind {
	case crashes:
		w.process.crash()
		close(w.stopped)
	case freezes:
		network.Freeze()
		close(w.stopped)
		_ = network.Pass()
	}
	return w.fault.kind
}

// call lets a call to a provider pass through its points, unless one of the application's workers has made it.
func (w *watch) call(c *call, deliver func() (reply, error)) (reply, error) {
	c.step = w.stepOfCall(c)
	if c.step == nil && c.ctx != nil && !w.owns(c.ctx) {
		return deliver()
	}
	c.stepUnknown = c.step == nil && w.inStep()
	at := point{action: searches, detail: c.method + " " + c.url.Path, step: c.step, inProcess: c.ctx != nil}
	verb := "searches"
	if c.changes {
		at.action, verb = calls, "calls"
	}
	label := "the handler " + verb
	if c.step != nil {
		label = "step " + c.step.label + " " + verb
		at.detached = c.ctx != nil && !fromHandler(c.ctx)
	}

	strikes, after := w.pass(label, at)
	if strikes == losesCall {
		return reply{}, errLost
	}
	if run := w.process.run; strikes == losesReply && run.searchLags {
		run.providers.find(c.provider).hold(c)
		after()
		return reply{}, errLost
	}
	got, err := deliver()
	after()
	switch strikes {
	case losesReply:
		return reply{}, errLost
	case timesOut:
		return reply{}, context.DeadlineExceeded
	case answers504:
		got = gatewayTimeout()
	}
	if err == nil {
		err = w.process.network.Pass()
	}
	return got, err
}

// stepOfCall goes by the context, or else by the downstream key. A call that came over a socket with neither
// is taken for the handler's.
func (w *watch) stepOfCall(c *call) *step {
	w.mu.Lock()
	running := slices.Clone(w.running)
	w.mu.Unlock()
	keyed := slices.IndexFunc(running, func(s *step) bool { return c.mentions(s.key) })
	switch {
	case keyed >= 0:
		return running[keyed]
	case c.ctx == nil:
		return w.stepOf(context.Background())
	case w.owns(c.ctx):
		return w.stepOf(c.ctx)
	}
	return nil
}

func (w *watch) inStep() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return len(w.running) > 0
}

// stepOf returns the step that the handler's work under ctx belongs to, or nil.
func (w *watch) stepOf(ctx context.Context) *step {
	w.mu.Lock()
	defer w.mu.Unlock()
	if s, ok := ctx.Value(stepKey{}).(*step); ok && slices.Contains(w.running, s) {
		return s
	}
	if len(w.running) == 1 {
		return w.running[0]
	}
	return nil
}

// owns reports whether work under ctx is the request's. The application's workers use the pool and the
// providers too, but at no fixed times, so nothing of theirs is a point. An ORM is often given no context, so
// the goroutine counts as well.
func (w *watch) owns(ctx context.Context) bool {
	return ctx.Value(watchKey{}) == w || ctx.Value(life.GinKey) != nil || onRequestGoroutine()
}

func fromHandler(ctx context.Context) bool {
	a, _ := life.From(ctx)
	return a != nil
}

func onRequestGoroutine() bool {
	root := runtime.FuncForPC(reflect.ValueOf(serve).Pointer()).Name()
	var callers [256]uintptr
	frames := runtime.CallersFrames(callers[:runtime.Callers(0, callers[:])])
	for {
		frame, more := frames.Next()
		if frame.Function == root || !more {
			return frame.Function == root
		}
	}
}
