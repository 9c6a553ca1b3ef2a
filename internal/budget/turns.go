package budget

import (
	"context"
	"sync"
	"time"
)

// Turns lets only a few callers at once do work that takes much time or scratch memory. A party has no
// more callers in the common queue than there are turns, so its backlog delays mostly itself.
//
// The queue has no bound of its own: a caller should already have a [Hold] for what it waits with.
type Turns struct {
	running chan struct{}

	mu    sync.Mutex
	lines map[string]*line
}

// line is one party's callers.
type line struct {
	callers int
	front   chan struct{} // one value for each that is running or in the common queue
}

// NewTurns returns n turns.
func NewTurns(n int) *Turns {
	return &Turns{running: make(chan struct{}, n), lines: map[string]*line{}}
}

// Take waits for a turn, which lasts until done is called. It returns [ErrFull] if wait passes or ctx
// ends first. A turn that is free is taken even then.
func (t *Turns) Take(ctx context.Context, party string, wait time.Duration) (done func(), err error) {
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	l := t.join(party)
	if !enter(ctx, l.front) {
		t.leave(party, l)
		return nil, ErrFull
	}
	if !enter(ctx, t.running) {
		<-l.front
		t.leave(party, l)
		return nil, ErrFull
	}
	return func() {
		<-t.running
		<-l.front
		t.leave(party, l)
	}, nil
}

func enter(ctx context.Context, places chan<- struct{}) bool {
	select {
	case places <- struct{}{}:
		return true
	default:
	}
	select {
	case places <- struct{}{}:
		return true
	case <-ctx.Done():
		return false
	}
}

func (t *Turns) join(party string) *line {
	t.mu.Lock()
	defer t.mu.Unlock()
	l := t.lines[party]
	if l == nil {
		l = &line{front: make(chan struct{}, cap(t.running))}
		t.lines[party] = l
	}
	l.callers++
	return l
}

func (t *Turns) leave(party string, l *line) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if l.callers--; l.callers == 0 {
		delete(t.lines, party)
	}
}
