package webhook

import (
	"context"
	"math/rand/v2"
	"sync"
	"time"
)

const (
	// slotWaitBudget is how long after an endpoint's last success a worker still waits for a slot.
	// So a burst for a quick endpoint is not postponed, and one for a dead endpoint holds no
	// worker.
	slotWaitBudget = 100 * time.Millisecond
	// stalledAfter is how long a busy endpoint may go without a success before its backlog is put off.
	stalledAfter = time.Second
	// maxRemembered bounds how many hanging endpoints are remembered, and how many paused ones.
	maxRemembered = 4096
)

// endpointLimiter bounds the requests in flight to each endpoint. One whose last request timed out
// gets one at a time, or a few such endpoints would hold every worker.
type endpointLimiter struct {
	limit int

	mu      sync.Mutex
	byName  map[string]*endpointSlots // only those in use
	hanging map[string]bool
}

type endpointSlots struct {
	slots        chan struct{}
	users        int       // sending or waiting
	lastProgress time.Time // the last success, or when the endpoint came into use
}

func newEndpointLimiter(limit int) *endpointLimiter {
	return &endpointLimiter{limit: limit, byName: map[string]*endpointSlots{}, hanging: map[string]bool{}}
}

// acquire takes a slot of the named endpoint, or reports that it is busy.
func (l *endpointLimiter) acquire(ctx context.Context, name string) (release func(succeeded, timedOut bool), ok bool) {
	l.mu.Lock()
	endpoint := l.byName[name]
	if endpoint == nil {
		endpoint = &endpointSlots{slots: make(chan struct{}, l.limit), lastProgress: time.Now()}
		l.byName[name] = endpoint
	} else if l.hanging[name] {
		l.mu.Unlock()
		return nil, false
	}
	endpoint.users++
	ctx, cancel := context.WithDeadline(ctx, endpoint.lastProgress.Add(slotWaitBudget))
	defer cancel()
	l.mu.Unlock()

	if !takeSlot(ctx, endpoint.slots) {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.dropUser(name, endpoint)
		return nil, false
	}
	return func(succeeded, timedOut bool) {
		l.mu.Lock()
		defer l.mu.Unlock()
		<-endpoint.slots
		if succeeded {
			endpoint.lastProgress = time.Now()
		}
		l.setHanging(name, timedOut)
		l.dropUser(name, endpoint)
	}, true
}

func (l *endpointLimiter) dropUser(name string, endpoint *endpointSlots) {
	endpoint.users--
	if endpoint.users == 0 {
		delete(l.byName, name)
	}
}

func (l *endpointLimiter) setHanging(name string, hanging bool) {
	delete(l.hanging, name)
	if hanging {
		makeRoom(l.hanging)
		l.hanging[name] = true
	}
}

// makeRoom forgets any one endpoint, if there are too many. If it is still in trouble, its next
// request will show that.
func makeRoom[K comparable, V any](endpoints map[K]V) {
	for other := range endpoints {
		if len(endpoints) < maxRemembered {
			return
		}
		delete(endpoints, other)
	}
}

// stalledFor is how long the named endpoint has been in use without a success.
func (l *endpointLimiter) stalledFor(name string) time.Duration {
	l.mu.Lock()
	defer l.mu.Unlock()
	if endpoint := l.byName[name]; endpoint != nil {
		return time.Since(endpoint.lastProgress)
	}
	return 0
}

// senderPostponement is how long a message waits when its endpoint is busy. It grows with the
// message's age, so that a dead endpoint's backlog is tried less and less often.
func senderPostponement(age time.Duration) time.Duration {
	d := min(max(age/4, 500*time.Millisecond), 10*time.Minute)
	return d - rand.N(d/2)
}
