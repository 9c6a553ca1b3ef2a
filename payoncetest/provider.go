package payoncetest

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
)

// Keys is how a provider treats an idempotency key that it has seen before.
type Keys int

const (
	// HonorsKeys repeats the first reply, with Idempotent-Replayed: true. It answers 400 if the call differs.
	HonorsKeys Keys = iota
	// IgnoresKeys passes every call on to the fake.
	IgnoresKeys
	// ForgetsKeys honours a key during one attempt, and has forgotten it by the next.
	ForgetsKeys
)

// Provider describes an outside service. Name and Fake are required.
type Provider struct {
	// Name tells providers apart. All processes of a run that use one name reach one stand-in.
	Name string
	// Fake returns the application's own fake of the service, in its starting state. It gets one call at a
	// time, and need not know about keys. If it has a Close method, a crash test calls that after the run.
	Fake func() http.Handler
	// Keys should be the worst that the provider's documentation allows. Default HonorsKeys.
	Keys Keys
	// Key finds a call's key, and may read the body. If keys are kept apart by account, return the account
	// with it. Default: the Idempotency-Key header.
	Key func(r *http.Request) string
	// IsEffect reports whether a call changes anything at the provider, and may read the body. Return false for
	// a search or a token that is asked for by POST. Default: any method but GET, HEAD and OPTIONS.
	IsEffect func(r *http.Request) bool
}

// StandIn is a provider around a fake. It is an [http.Handler] for a server, and an [http.RoundTripper] that
// takes calls to any host. It is safe for concurrent use.
type StandIn struct {
	provider Provider
	fake     http.Handler

	mu         sync.Mutex
	calls      []arrival
	remembered map[string]arrival // by key
	toLose     int
	held       *heldCall
}

// arrival is a call that has reached the stand-in.
type arrival struct {
	call   *call
	reply  reply
	effect bool // the fake has accepted it
	keys   Keys
}

// NewStandIn returns a stand-in for an ordinary test. A crash test makes its own; see [Process.URL].
func NewStandIn(provider Provider) *StandIn {
	if provider.Name == "" || provider.Fake == nil {
		panic("payoncetest: a Provider needs a Name and a Fake")
	}
	return &StandIn{provider: provider, fake: provider.Fake(), remembered: map[string]arrival{}}
}

// Fake returns what the provider's Fake function gave.
func (s *StandIn) Fake() http.Handler { return s.fake }

// Effects counts the calls that changed something: those that IsEffect picks, that reached the fake, and that
// it answered with a status below 400.
func (s *StandIn) Effects() int {
	return len(slices.DeleteFunc(s.arrivals(), func(a arrival) bool { return !a.effect }))
}

// LoseReply lets the next call that IsEffect picks be carried out, and breaks the connection in place of its reply.
func (s *StandIn) LoseReply() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.toLose++
}

// Forget drops the keys that the stand-in has seen.
func (s *StandIn) Forget() {
	s.mu.Lock()
	defer s.mu.Unlock()
	clear(s.remembered)
	if s.held != nil {
		s.held.forgotten = true
	}
}

// RoundTrip implements [http.RoundTripper].
func (s *StandIn) RoundTrip(r *http.Request) (*http.Response, error) { return s.gateway().RoundTrip(r) }

// ServeHTTP implements [http.Handler].
func (s *StandIn) ServeHTTP(w http.ResponseWriter, r *http.Request) { s.gateway().ServeHTTP(w, r) }

func (s *StandIn) gateway() gateway {
	return gateway{s.provider, func(c *call) (reply, error) { return s.receive(c, func() bool { return true }) }}
}

// receive answers a call, unless its sender has died. That is asked under the mutex, so a call never
// arrives after one from the sender's successor.
func (s *StandIn) receive(c *call, alive func() bool) (reply, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !alive() {
		return reply{}, errLost
	}
	if c.changes {
		s.land() // it came first, and this call may be its repeat
	}
	arrived := s.record(c)
	if c.changes && s.toLose > 0 {
		s.toLose--
		return reply{}, errLost
	}
	return arrived.reply, nil
}

func (s *StandIn) record(c *call) arrival {
	arrived := s.answer(c)
	arrived.keys = s.provider.Keys
	s.calls = append(s.calls, arrived)
	return arrived
}

func (s *StandIn) answer(c *call) arrival {
	keyed := c.changes && c.key != "" && s.provider.Keys != IgnoresKeys
	first, known := s.remembered[c.key]
	switch {
	case keyed && known && first.call.sameAs(c):
		again := first.reply
		again.header = again.header.Clone()
		again.header.Set("Idempotent-Replayed", "true")
		return arrival{call: c, reply: again}
	case keyed && known:
		const body = `{"error":{"type":"idempotency_error","message":"payoncetest: this key was used for another call"}}`
		return arrival{call: c, reply: reply{http.StatusBadRequest, http.Header{"Content-Type": {"application/json"}}, []byte(body)}}
	}
	got := ask(s.fake, c)
	arrived := arrival{call: c, reply: got, effect: c.changes && got.status < http.StatusBadRequest}
	if keyed && !asksForRetry(got.status) {
		s.remembered[c.key] = arrived
	}
	return arrived
}

func (s *StandIn) arrivals() []arrival {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.calls)
}

// ask gives a call to a fake. A panic is a 500 that says so, since a server would not end the test for it either.
func ask(fake http.Handler, c *call) (got reply) {
	defer func() {
		if value := recover(); value != nil {
			got = reply{http.StatusInternalServerError, http.Header{}, fmt.Appendf(nil, "payoncetest: the fake panicked: %v", value)}
		}
	}()
	w := httptest.NewRecorder()
	fake.ServeHTTP(w, c.request())
	return reply{w.Code, w.Header(), bytes.Clone(w.Body.Bytes())}
}

// asksForRetry reports whether a provider's status says nothing about the call itself.
func asksForRetry(status int) bool {
	switch status {
	case http.StatusUnauthorized, http.StatusRequestTimeout, http.StatusConflict, http.StatusTooManyRequests:
		return true
	}
	return status >= http.StatusInternalServerError
}

func closeFake(fake http.Handler) {
	switch fake := fake.(type) {
	case interface{ Close() }:
		fake.Close()
	case interface{ Close() error }:
		_ = fake.Close()
	}
}

// providers are the stand-ins of one run. They outlive its processes.
type providers struct {
	mu  sync.Mutex
	all []*StandIn
}

func (p *providers) get(provider Provider) *StandIn {
	p.mu.Lock()
	defer p.mu.Unlock()
	if i := p.index(provider.Name); i >= 0 {
		return p.all[i]
	}
	p.all = append(p.all, NewStandIn(provider))
	return p.all[len(p.all)-1]
}

func (p *providers) find(name string) *StandIn {
	p.mu.Lock()
	defer p.mu.Unlock()
	if i := p.index(name); i >= 0 {
		return p.all[i]
	}
	return nil
}

func (p *providers) index(name string) int {
	return slices.IndexFunc(p.all, func(s *StandIn) bool { return s.provider.Name == name })
}

func (p *providers) list() []*StandIn {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.all)
}

func (p *providers) arrivals() (all []arrival) {
	for _, s := range p.list() {
		all = append(all, s.arrivals()...)
	}
	return all
}

// timePasses is called between attempts.
func (p *providers) timePasses() {
	for _, s := range p.list() {
		if s.provider.Keys == ForgetsKeys {
			s.Forget()
		}
	}
}
