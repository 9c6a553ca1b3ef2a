package life

import (
	"context"
	"time"

	"github.com/payonce/payonce/hashing"
	"github.com/payonce/payonce/internal/private"
	"github.com/payonce/payonce/records"
)

// Attempt is one run of a handler.
type Attempt struct {
	policy   *Policy
	req      records.Request
	resource string
	resumes  int // see Request.Resumes

	// The watchdogs and the handler's goroutines share these two, and each has its own mutex.
	owner ownership
	steps journal

	// The rest is written only by the request's goroutine.
	claim      *records.Claim // nil in a rehearsal
	record     stepRecord     // the claim, outside a rehearsal
	waitBudget time.Duration  // what is left of Policy.Wait
	report     Report
	ctx        context.Context
	expire     context.CancelFunc
	overdue    *time.Timer
	probe      Probe
	probeEnded func()
}

type contextKey struct{}

// GinKey names the attempt among a gin.Context's keys, which its Value method serves by string.
const GinKey = "payonce.attempt"

// handlerContext hides an outer attempt. A guarded handler may call a guarded route in process,
// and the inner request must not get the outer one's steps and downstream keys.
type handlerContext struct {
	context.Context
	attempt *Attempt
}

func (c handlerContext) Value(key any) any {
	switch key {
	case contextKey{}:
		return c.attempt
	case GinKey:
		return nil
	}
	return c.Context.Value(key)
}

// Context is the handler's. It survives the client's disconnect.
func (a *Attempt) Context() context.Context { return a.ctx }

// KeyHash names the attempt's record.
func (a *Attempt) KeyHash() hashing.KeyHash { return a.req.KeyHash }

// Route is the method and the template of the attempt's request.
func (a *Attempt) Route() string { return a.req.Route }

// From finds the attempt that ctx belongs to, or nil. viaGin says that ctx is, or is derived
// from, a *gin.Context.
func From(ctx context.Context) (a *Attempt, viaGin bool) {
	if a, ok := ctx.Value(GinKey).(*Attempt); ok {
		return a, true
	}
	a, _ = ctx.Value(contextKey{}).(*Attempt)
	return a, false
}

// arm makes the handler's context, unless the claim was lost on the way here.
func (a *Attempt) arm(ctx context.Context) error {
	a.probe = probeFrom(ctx) // first, since a lookup through WithoutCancel allocates
	ctx, cancel := context.WithCancelCause(handlerContext{context.WithoutCancel(ctx), a})
	if err := a.owner.begin(cancel); err != nil {
		return err
	}
	a.ctx, a.expire = context.WithTimeout(ctx, a.policy.HandlerTimeout)
	// A handler that ignores its deadline must not hold the key for ever.
	a.overdue = time.AfterFunc(a.policy.HandlerTimeout+a.policy.Lease, func() {
		a.claim.Abandon()
		a.owner.unlock(resourceLock)
		a.owner.unlock(keyLock)
	})
	a.steps.earlier = progress(private.Of(a.claim).Earlier())
	a.report.Attempt = a.claim.Attempt()
	a.probeEnded = a.probe.HandlerStarted(a.rerun(), a.policy.Resume)
	return nil
}

func (a *Attempt) rerun() bool { return a.policy.RerunWindow > 0 }
