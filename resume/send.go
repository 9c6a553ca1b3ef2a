package resume

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/payonce/payonce/internal/engine"
	"github.com/payonce/payonce/internal/schedule"
	"github.com/payonce/payonce/records"
)

// routerTimeout bounds the middleware around the guard. The handler has its own HandlerTimeout.
const routerTimeout = 5 * time.Minute

var errUnguarded = errors.New("the router answered a resumed request with a 2xx, and no guard saw it, so its handler may have " +
	"run unprotected; this record will not be resumed again, and this process resumes none on the route until it restarts; " +
	"mount the idempotency middleware on the route again, and check this record with the provider")

// turn is this process's try at a record, as package records gives it.
type turn interface {
	Request() (*records.SavedRequest, error)
	DropRequest(ctx context.Context) error
}

// resume sends the saved request through the router, and works out what became of it.
func (r *Resumer) resume(ctx context.Context, due schedule.Due, try turn) (Outcome, error) {
	saved, err := try.Request()
	if err != nil {
		return OutcomeFailed, err
	}
	ctx, cancel := context.WithTimeout(ctx, routerTimeout)
	defer cancel()
	resumption := &engine.Resumption{KeyHash: due.KeyHash, Attempts: due.Attempts, Saved: saved, OnGuard: func() { r.guards.found(due.Route) }}
	request, err := resumption.Request(ctx)
	if err != nil {
		return OutcomeFailed, err
	}
	w := &statusWriter{header: http.Header{}}
	panicked := contain(func() error {
		r.router.ServeHTTP(w, request)
		return nil
	})

	metGuard, seen := resumption.Result()
	status := cmp.Or(w.status, http.StatusOK)
	switch {
	case metGuard:
		outcome, err := guardsOutcome(seen)
		return outcome, errors.Join(err, panicked)
	case panicked != nil:
		return OutcomeRefused, fmt.Errorf("the router panicked before the guard; its middleware must allow for resume.Caller: %w", panicked)
	case status == http.StatusOK && !w.hasBody && ctx.Err() != nil:
		// Middleware often writes nothing once a request's context has ended, and that reads as a 200.
		return OutcomeRefused, fmt.Errorf("the router gave up before the guard: %w", ctx.Err())
	case status < http.StatusMultipleChoices:
		r.guards.lose(due.Route)
		return OutcomeUnguarded, errors.Join(errUnguarded, try.DropRequest(ctx))
	}
	return OutcomeRefused, fmt.Errorf("the router answered %d before the guard; %s", status, cure(status))
}

func guardsOutcome(seen *engine.Observation) (Outcome, error) {
	switch {
	case seen == nil: // a time-out middleware has left the handler running
		return OutcomeUnfinished, nil
	case seen.Outcome == engine.OutcomeFinished, seen.Outcome == engine.OutcomeReplayed:
		return OutcomeFinished, nil
	case seen.Outcome != engine.OutcomeRefused, seen.Attempt > 0, engine.Passing(seen.Code):
		return OutcomeUnfinished, nil
	}
	return OutcomeRefused, fmt.Errorf("the guard refused the resumed request with %d %q; its scope, key headers and "+
		"fingerprint options must be as they were when the client sent it", seen.Status, seen.Code)
}

func cure(status int) string {
	if status == http.StatusNotFound || status == http.StatusMethodNotAllowed {
		return "keep the route until its records have finished, and give resume.Start the server's outermost handler"
	}
	return "authentication, and any other check before the guard, must accept resume.Caller, and the route must still have its guard"
}

// statusWriter keeps only the status. The response itself is stored for the client's next retry.
type statusWriter struct {
	header  http.Header
	status  int
	hasBody bool
}

func (w *statusWriter) Header() http.Header { return w.header }
func (w *statusWriter) Flush()              {}

func (w *statusWriter) WriteHeader(status int) {
	if w.status == 0 && status >= http.StatusOK {
		w.status = status
	}
}

func (w *statusWriter) Write(p []byte) (int, error) {
	w.WriteHeader(http.StatusOK)
	w.hasBody = w.hasBody || len(p) > 0
	return len(p), nil
}
