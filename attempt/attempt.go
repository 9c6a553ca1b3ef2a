package attempt

import (
	"context"
	"errors"

	"github.com/payonce/payonce/internal/life"
)

// ErrNotGuarded means that the context does not come from a request behind the middleware.
var ErrNotGuarded = errors.New("attempt: the context is not that of a request guarded by the idempotency middleware")

// Release says that nothing happened, so a retry with this key may run the handler again. The
// client gets the handler's response, which is not stored.
//
// It does not count once a step has run. A default route's outcome is then unknown, and a
// Rerun route resumes on the next retry. Outside a guarded request it returns [ErrNotGuarded].
func Release(ctx context.Context) error {
	a, _ := life.From(ctx)
	if a == nil {
		return ErrNotGuarded
	}
	a.Release()
	return nil
}

// DownstreamKey returns a UUID to send as the provider's idempotency key. It is the same in
// every attempt at this request, differs for every name, and is the key that [Step] passes.
//
// On a Rerun route, outside any step, it first marks the name as begun. If that fails, it returns
// the error beside the key, and the call should not be made.
func DownstreamKey(ctx context.Context, name string) (string, error) {
	a, ctx, done, err := enter(ctx)
	if err != nil {
		return "", err
	}
	defer done()
	if err := life.CheckName("name", name); err != nil {
		return "", err
	}
	return a.DownstreamKey(ctx, name)
}

// SetResourceID stores the id of what the request creates, by which operators can find its
// record. It is durable on return; inside [StepTx] it commits with that step.
func SetResourceID(ctx context.Context, id string) error {
	a, ctx, done, err := enter(ctx)
	if err != nil {
		return err
	}
	defer done()
	if err := life.CheckName("resource id", id); err != nil {
		return err
	}
	return a.SetResourceID(ctx, id)
}

// AddResourceID gives the record a further id to be found by, such as each payout of a batch. It is
// stored as [SetResourceID]'s is. An attempt may add up to 10,000.
func AddResourceID(ctx context.Context, id string) error {
	a, ctx, done, err := enter(ctx)
	if err != nil {
		return err
	}
	defer done()
	if err := life.CheckName("resource id", id); err != nil {
		return err
	}
	return a.AddResourceID(ctx, id)
}

// Parallel returns a context under which steps with different names may run at once, from the
// handler's goroutines. The handler must wait for them: a step that is still running when it returns
// is in doubt.
//
// Inside a step, use the context that its function was given. That is how payonce knows which step a
// resource id belongs to, and refuses a step inside a step.
//
// Do not cancel the other steps when one fails, as errgroup.WithContext would. That puts their calls
// in doubt too.
func Parallel(ctx context.Context) context.Context {
	a, _ := life.From(ctx)
	if a == nil {
		return ctx // its steps will return ErrNotGuarded
	}
	return a.Parallel(ctx)
}

// enter finds the attempt, and returns a context that is safe to work under. A *gin.Context is
// not: it is reused by the next request, and is not cancelled when the attempt is.
func enter(ctx context.Context) (_ *life.Attempt, _ context.Context, done func(), _ error) {
	a, viaGin := life.From(ctx)
	switch {
	case a == nil:
		return nil, nil, nil, ErrNotGuarded
	case !viaGin:
		return a, ctx, func() {}, nil
	}
	ctx, done = a.Detach(ctx)
	return a, ctx, done, nil
}
