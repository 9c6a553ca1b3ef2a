package budget

// Hold is the bytes of one request. It is safe for concurrent use, and must not be copied once it has
// grown. Use one for all that a request needs: with two, the first could keep the second out for good.
type Hold struct {
	budget *Budget
	party  string // this and size are guarded by budget.mu
	size   int64
}

// Hold returns an empty hold. Callers that are not known yet share the party "".
func (b *Budget) Hold(party string) Hold { return Hold{budget: b, party: party} }

// Grow adds n bytes, or reports false and changes nothing.
func (h *Hold) Grow(n int64) bool {
	h.budget.mu.Lock()
	defer h.budget.mu.Unlock()
	return n == 0 || h.setIfAdmitted(h.party, h.size+n)
}

// Fits reports whether Grow would succeed now. It takes nothing.
func (h *Hold) Fits(n int64) bool {
	h.budget.mu.Lock()
	defer h.budget.mu.Unlock()
	return h.admitted(h.party, h.size+n)
}

// Force adds n bytes even past the limit. It is for what must not be refused, such as the answer of a
// handler that has run. Other holds are refused in its place.
func (h *Hold) Force(n int64) {
	h.budget.mu.Lock()
	defer h.budget.mu.Unlock()
	h.set(h.party, h.size+n)
}

// Shrink gives n bytes back.
func (h *Hold) Shrink(n int64) { h.Force(-n) }

// Move counts the hold as another party's, once the caller is known. If that party has no room for
// it, Move reports false and changes nothing.
func (h *Hold) Move(party string) bool {
	h.budget.mu.Lock()
	defer h.budget.mu.Unlock()
	if h.size == 0 || party == h.party {
		h.party = party
		return true
	}
	return h.setIfAdmitted(party, h.size)
}

// Party is whose the hold is.
func (h *Hold) Party() string {
	h.budget.mu.Lock()
	defer h.budget.mu.Unlock()
	return h.party
}

// Release gives everything back. It may be called more than once.
func (h *Hold) Release() {
	h.budget.mu.Lock()
	defer h.budget.mu.Unlock()
	h.set(h.party, 0)
}

func (h *Hold) admitted(party string, size int64) bool {
	own := h.budget.classOf(h.size)
	own.add(h.party, -h.size)
	defer own.add(h.party, h.size)
	return h.budget.admits(party, size)
}

func (h *Hold) setIfAdmitted(party string, size int64) bool {
	ok := h.admitted(party, size)
	if ok {
		h.set(party, size)
	}
	return ok
}

func (h *Hold) set(party string, size int64) {
	h.budget.classOf(h.size).add(h.party, -h.size)
	h.party, h.size = party, max(size, 0)
	h.budget.classOf(h.size).add(h.party, h.size)
}
