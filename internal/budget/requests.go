package budget

import "runtime"

// Requests is what all the guarded requests of one store share.
type Requests struct {
	*Budget
	// Fingerprints are the turns at fingerprinting a large body, which takes a processor and several
	// times the body's size.
	Fingerprints *Turns
	// Reads and Writes are the turns at moving a large response from and to the database, which takes a
	// connection and several copies.
	Reads, Writes *Turns
	// Drains are the turns at reading a refused body to its end. Nobody waits for one.
	Drains *Turns
}

// NewRequests leaves most of the processors, and of the pool's connections, to small requests.
func NewRequests(limit int64, connections int) *Requests {
	few := func(n int) *Turns { return NewTurns(min(max(n, 1), 4)) }
	return &Requests{
		Budget:       New(limit),
		Fingerprints: few(runtime.GOMAXPROCS(0) / 2),
		Reads:        few(connections / 4),
		Writes:       few(connections / 4),
		Drains:       NewTurns(8),
	}
}
