package payoncetest

// A search that lags is played by keeping one call from the fake for a while. The fake then knows all that came
// before, such as the tokens that it has issued, and lacks only that call.

// heldCall has reached the provider, and does not show there yet.
type heldCall struct {
	call *call
	// forgotten says that the stand-in has dropped its keys since the call came.
	forgotten bool
}

// hold takes a call whose reply is lost.
func (s *StandIn) hold(c *call) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.held = &heldCall{call: c}
}

// land gives the held call to the fake, if there is one. The caller has the mutex.
func (s *StandIn) land() {
	if s.held == nil {
		return
	}
	s.record(s.held.call)
	if s.held.forgotten {
		delete(s.remembered, s.held.call.key)
	}
	s.held = nil
}

// catchUp ends the lag.
func (p *providers) catchUp() {
	for _, s := range p.list() {
		s.mu.Lock()
		s.land()
		s.mu.Unlock()
	}
}
