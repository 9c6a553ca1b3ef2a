package engine

import (
	"context"
	"time"

	"github.com/payonce/payonce/internal/budget"
	"github.com/payonce/payonce/internal/life"
)

const (
	// storeCopies is how many copies of a body exist on its way to the database: encoded, sealed, and
	// two in the driver.
	storeCopies = 4
	// storeWait bounds the wait for a turn at storing a large response.
	storeWait = 30 * time.Second
)

// store ends the attempt with its captured response. Without room for the copies that this takes, a
// large response waits for a turn. If none comes it is stored all the same, since its handler has run.
func (e *Engine) store(ctx context.Context, attempt *life.Attempt, capture *Capture) life.Answer {
	body := &capture.body
	if budget.Small < body.size && body.size <= body.limit {
		counted := storeCopies * body.size
		if body.spilled > 0 || !body.hold.Grow(counted) {
			// Waiting past the handler's deadline would put its answer in doubt.
			wait := storeWait
			if deadline, ok := attempt.Context().Deadline(); ok {
				wait = min(wait, time.Until(deadline)/2)
			}
			if done, err := e.budget.Writes.Take(attempt.Context(), body.hold.Party(), wait); err == nil {
				defer done()
			}
			counted = body.size
			body.hold.Force(counted)
		}
		defer body.hold.Shrink(counted)
	}
	return attempt.Finish(ctx, capture.result())
}
