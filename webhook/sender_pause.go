package webhook

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/payonce/payonce/internal/tasks"
)

const (
	// downAfter is how many requests in a row must go unserved before an endpoint counts as down.
	downAfter      = 8
	firstDownPause = 2 * time.Second
	maxDownPause   = 10 * time.Minute
	gonePause      = time.Hour
	maxAskedPause  = 24 * time.Hour
)

// reply is how a request ended.
type reply struct {
	status     int // zero if there was no answer
	retryAfter time.Duration
	err        error // nil for a 2xx
}

// unserved reports whether the reply speaks of the endpoint, and not just of one message. A 400 or a
// 500 does not: if it did, a few bad messages could hold up all the good ones.
func (r reply) unserved() bool {
	switch r.status {
	case 0, http.StatusGone, http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return true
	}
	return false
}

// askedPause is how long the endpoint itself asks to be left alone.
func (r reply) askedPause() time.Duration {
	switch {
	case r.status == http.StatusGone:
		return gonePause
	case r.unserved():
		return min(r.retryAfter, maxAskedPause)
	}
	return 0
}

// endpointID is a hash of the whole URL and the secrets. A shared host may tell its customers apart by
// the query or the signature alone, and one that is gone must not pause the others. Nor must a customer
// who registers another's URL.
type endpointID [sha256.Size]byte

func newEndpointID(url string, secrets []string) endpointID {
	return sha256.Sum256(fmt.Appendf(nil, "%q %q", url, slices.Sorted(slices.Values(secrets))))
}

// endpointPauses remembers the endpoints whose last request went unserved, and which of them are paused.
type endpointPauses struct {
	mu   sync.Mutex
	byID map[endpointID]*endpointState
}

type endpointState struct {
	unserved int       // requests in a row, but not those that asked for a pause or ended during one
	until    time.Time // zero if it has not been paused
	cause    error
	probing  bool // the pause is over, and one request is finding out whether the endpoint is back
}

// countUnserved returns the pause for an endpoint that has not asked for one.
func (s *endpointState) countUnserved() time.Duration {
	s.unserved++
	if s.unserved < downAfter {
		return 0
	}
	return tasks.Backoff(s.unserved-downAfter, firstDownPause, maxDownPause)
}

// admission says what a message may do: be sent, unless it is paused or must wait for a probe.
type admission struct {
	pause      time.Duration // what is left of it
	cause      error         // of the pause
	awaitProbe bool
}

func newEndpointPauses() *endpointPauses {
	return &endpointPauses{byID: map[endpointID]*endpointState{}}
}

// admit must be followed by record if the message is sent.
func (p *endpointPauses) admit(id endpointID, now time.Time) admission {
	p.mu.Lock()
	defer p.mu.Unlock()
	state := p.byID[id]
	switch {
	case state == nil || state.until.IsZero():
		return admission{}
	case now.Before(state.until):
		return admission{pause: state.until.Sub(now), cause: state.cause}
	case state.probing:
		return admission{awaitProbe: true}
	}
	state.probing = true
	return admission{}
}

// record notes a request's end, and returns for how long its endpoint is now paused.
func (p *endpointPauses) record(id endpointID, r reply, now time.Time) time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	state, pause := p.byID[id], r.askedPause()
	switch {
	case state != nil && now.Before(state.until):
		// The request was sent before the pause began. It can lengthen the pause, but not end it.
	case !r.unserved():
		delete(p.byID, id)
		return 0
	default:
		if state == nil {
			state = &endpointState{}
			makeRoom(p.byID)
			p.byID[id] = state
		}
		state.probing = false
		if pause == 0 {
			pause = state.countUnserved()
		}
	}
	if until := now.Add(pause); pause > 0 && until.After(state.until) {
		// A probe that has just begun will now end during the pause, and so must not be waited for.
		state.until, state.cause, state.probing = until, r.err, false
	}
	return max(state.until.Sub(now), 0)
}
