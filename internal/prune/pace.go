package prune

import (
	"math"
	"time"
)

const (
	// firstFactor is the first rest, as a multiple of the time that the pass took. So a small backlog is
	// cleared in a tenth of one connection's time, and a busy database gets longer rests.
	firstFactor = 9
	// halfLife is how long a backlog must last for the rests to halve.
	halfLife = 5 * time.Second
	// longestLastRest caps the rest once pruning is far behind. A pass that takes longer has mostly
	// waited behind payments, for a connection or a core, and has made room for them already.
	longestLastRest = 25 * time.Millisecond
)

// rest returns the pause after a full pass, from the time that it took and from how long pruning has been
// at work without clearing the backlog. No fixed share of time suits every rate of new rows, so the
// share grows for as long as it proves too small. It never exceeds one connection, with a rest after each
// pass.
func rest(took, behind time.Duration) time.Duration {
	factor := firstFactor * math.Exp2(-float64(behind)/float64(halfLife))
	return max(time.Duration(factor*float64(took)), min(took, longestLastRest))
}
