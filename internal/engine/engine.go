// Package engine is the HTTP side of a guarded request, on net/http alone: it reads the key and the
// body, captures the handler's response, and writes replays and refusals. Whether a handler may run,
// and what its ending means, is decided in package life.
//
// Packages middleware and httpguard adapt it to a server, each by implementing [Exchange].
package engine

import (
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/payonce/payonce/internal/budget"
	"github.com/payonce/payonce/internal/life"
	"github.com/payonce/payonce/internal/private"
)

// ErrBypassed is for [Exchange.Run]: the response has reached the client without passing the capture.
var ErrBypassed = errors.New("the response went around the idempotency middleware and could not be stored")

// Exchange is one request and its response, as a server presents them.
type Exchange interface {
	Request() *http.Request
	Writer() Writer
	// Route is the method and the route's template.
	Route() string
	// Path is the escaped path that the fingerprint covers.
	Path() string
	// SavedBody is the body, if the framework kept it when earlier middleware read it.
	SavedBody() (body []byte, ok bool)

	// Scope and Resource call the application's functions. Each may read the body.
	Scope() string
	Resource() string
	// Answered reports whether one of those two has answered the request itself.
	Answered() bool
	// Mute makes whatever they answer go nowhere, until unmute is called.
	Mute() (unmute func())

	// Run calls the handler under the attempt's context, and has it write to capture. An error says
	// why the capture does not hold the handler's response. A panic passes through.
	Run(attempt *life.Attempt, capture *Capture) error
	// Skip says that the handler must not be called, or not any further.
	Skip()
	// Refuse writes the body of a refusal whose status and headers are set.
	Refuse(refusal Refusal)
	// Commit says that a handler's response has been written whole, even if it has no body.
	Commit()
}

// Writer leads to the client. Its WriteHeader only sets the status, which is sent with the body, so
// that the application's OnError may still add headers.
type Writer interface {
	http.ResponseWriter
	Status() int
}

// Engine guards requests under one Config. It starts no goroutines.
type Engine struct {
	cfg    Config
	policy life.Policy
	budget *budget.Requests
}

// New returns an engine, or an error that names each mistake in cfg.
func New(cfg Config) (*Engine, error) {
	cfg = cfg.withDefaults()
	if err := cfg.validate(); err != nil {
		return nil, err
	}
	e := &Engine{cfg: cfg, budget: private.Of(cfg.Store).Budget(), policy: life.Policy{
		Store: cfg.Store, Locker: cfg.Locker, Resume: cfg.Resume,
		Wait: max(cfg.Wait, 0), Lease: cfg.Lease, HandlerTimeout: cfg.HandlerTimeout, Retention: cfg.Retention,
	}}
	if cfg.Rerun {
		e.policy.RerunWindow = cfg.RerunWindow
	}
	return e, nil
}

// Guards reports whether requests with this method need a key. The others pass through.
func (e *Engine) Guards(method string) bool { return slices.Contains(e.cfg.Methods, method) }

// Serve answers a guarded request. The handler runs only with an attempt, and only
// [life.Policy.Begin] makes one.
func (e *Engine) Serve(x Exchange) {
	held := &budget.Carrier{Hold: e.budget.Hold("")}
	defer held.Hold.Release()
	req, bad := e.parse(x, &held.Hold)
	if bad != nil {
		e.reject(x, req, bad)
		return
	}
	if x.Answered() {
		e.report(x, Observation{Outcome: OutcomeRefused}, nil, req.KeyHash)
		return
	}
	held.Context = withoutResumption(x.Request().Context())
	attempt, answer := e.policy.Begin(held, req)
	held.Hide()
	if attempt == nil {
		x.Skip()
		e.answer(x, req, answer, nil)
		return
	}
	e.run(x, req, attempt, &held.Hold)
}

// run calls the handler, stores how it ended, and only then answers.
func (e *Engine) run(x Exchange, req life.Request, attempt *life.Attempt, hold *budget.Hold) {
	ctx := x.Request().Context()
	capture := newCapture(x.Writer(), e.cfg.MaxResponseBytes, hold)
	defer capture.close()

	// A panic is not recovered, so that it reaches the server's own recovery with its stack.
	returned := false
	defer func() {
		if !returned {
			e.panicked(x, req, attempt.Finish(ctx, life.Result{}))
		}
	}()
	err := x.Run(attempt, capture)
	returned = true

	if err == nil {
		answer := e.store(ctx, attempt, capture)
		// A provisional success asks for a retry, and a retry without a key would be a new payment.
		answer.Provisional = answer.Provisional && req.Saved != nil
		e.answer(x, req, answer, capture)
		return
	}
	answer := attempt.Finish(ctx, life.Result{})
	if errors.Is(err, ErrBypassed) {
		e.report(x, observed(answer), err, req.KeyHash)
		return
	}
	if answer.Err != nil {
		answer.Err = fmt.Errorf("%w: %w", answer.Err, err)
	}
	e.answer(x, req, answer, nil)
}
