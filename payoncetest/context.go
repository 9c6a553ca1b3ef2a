package payoncetest

import (
	"context"
	"testing"

	"github.com/payonce/payonce/internal/life"
)

// Context returns a context in which package attempt works with no database and no middleware. Pass it
// to the code under test, or put it on a request for a Gin or net/http handler. A Gin handler that passes
// c itself to a step needs a router with ContextWithFallback.
//
// Each call is the first attempt at a new request, so it has downstream keys of its own. The rules are
// those of a real attempt: a result goes through JSON, and a step name that is used twice, or a step
// inside a step, is an error. Nothing is stored, so no step is replayed and Once.Find is never called.
// attempt.StepTx returns an error, since it needs [Database] and the middleware.
//
// The context ends with the test, or after an hour.
func Context(t testing.TB) context.Context {
	ctx, end := life.Rehearse(t.Context())
	t.Cleanup(end)
	return ctx
}
