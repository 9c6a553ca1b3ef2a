package life

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// ErrNoFind marks the doubt that only an operator can clear.
var ErrNoFind = errors.New("there is no Find to ask with")

// Once is attempt.Once, with results as JSON.
type Once struct {
	Do Call
	// Find returns nil, and no error, if the provider knows of no such call. It may be nil.
	Find        Call
	ResendAfter time.Duration
}

func (o Once) check() error {
	switch {
	case o.Do == nil:
		return errors.New("attempt: Once.Do is nil")
	case o.ResendAfter < 0 || (o.ResendAfter > 0 && o.ResendAfter < time.Millisecond):
		return errors.New("attempt: Once.ResendAfter must be 0, for never, or at least 1ms; write it as 30 * time.Minute")
	case o.ResendAfter > 0 && o.Find == nil:
		return errors.New("attempt: Once.ResendAfter needs Once.Find, since only \"not found\" allows another call")
	}
	return nil
}

// StepOnce is Step for a call that must not be repeated.
func (a *Attempt) StepOnce(ctx context.Context, name string, replay func([]byte) error, once Once) error {
	if err := once.check(); err != nil {
		a.steps.noteMisuse()
		return err
	}
	// The age is taken before Find is called. A "not found" from before ResendAfter had passed must not
	// count just because it was slow to arrive.
	age, begun := a.record.EarlierCall(name)
	if !begun {
		return a.step(ctx, name, firstCall, replay, func(ctx context.Context, _ *entry) (outcome, error) {
			return a.send(ctx, name, once)
		})
	}
	return a.step(ctx, name, call, replay, func(ctx context.Context, _ *entry) (outcome, error) {
		if once.Find == nil {
			return inDoubt, fmt.Errorf("%w: an earlier attempt began %q, and %w", ErrInDoubt, name, ErrNoFind)
		}
		result, err := once.Find(ctx, a.downstreamKey(name))
		switch {
		case err != nil:
			return inDoubt, asDoubt(err)
		case result != nil:
			return a.save(ctx, name, result)
		case once.ResendAfter == 0 || age < once.ResendAfter:
			return inDoubt, fmt.Errorf("%w: an earlier attempt began %q, and the provider does not show it", ErrInDoubt, name)
		}
		// Whatever becomes of this call, only a result clears the earlier one's doubt.
		if _, err := a.send(ctx, name, once); err != nil {
			return inDoubt, asDoubt(err)
		}
		return stored, nil
	})
}

// send marks the step, and calls Do.
func (a *Attempt) send(ctx context.Context, name string, once Once) (outcome, error) {
	// The mark records this deadline, and resends and operators rely on it. It is set before the mark
	// is written, so it ends well before ResendAfter has passed by the mark's time.
	deadline, _ := a.ctx.Deadline()
	if half := time.Now().Add(once.ResendAfter / 2); once.ResendAfter > 0 && half.Before(deadline) {
		deadline = half
	}
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()

	if err := a.record.MarkOnce(ctx, name); err != nil {
		return interrupted, err
	}
	if err := a.mayGoOn(ctx); err != nil { // the mark may have taken seconds
		return interrupted, err
	}
	result, err := once.Do(ctx, a.downstreamKey(name))
	switch {
	case notSent(err):
		return declined, err
	case err != nil:
		return inDoubt, asDoubt(err)
	}
	return a.save(ctx, name, result)
}

func asDoubt(err error) error {
	if errors.Is(err, ErrInDoubt) {
		return err
	}
	return fmt.Errorf("%w: %w", ErrInDoubt, err)
}
