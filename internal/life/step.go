package life

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payonce/payonce/hashing"
	"github.com/payonce/payonce/internal/db"
	"github.com/payonce/payonce/records"
)

// stepRecord is what a handler's calls need of a [records.Claim], short of a transaction.
type stepRecord interface {
	EarlierOnce(name string) bool
	EarlierCall(name string) (age time.Duration, begun bool)
	MarkStep(ctx context.Context, name string, inDoubt bool) error
	MarkOnce(ctx context.Context, name string) error
	SaveStep(ctx context.Context, name string, result []byte) error
	SetResourceID(ctx context.Context, id string) error
	AddResourceID(ctx context.Context, id string) error
}

// Release records the handler's word that nothing happened.
func (a *Attempt) Release() { a.steps.release() }

// DownstreamKey is the same in every attempt on the record, and is right even beside an error.
//
// A handler that takes it outside a step is about to make a call that no step shows. So on a Rerun
// route the name is marked as begun, and a rerun that refuses without getting here is not believed.
func (a *Attempt) DownstreamKey(ctx context.Context, name string) (string, error) {
	if !a.steps.isNewCall(a.position(ctx), name) {
		return a.downstreamKey(name), nil
	}
	var err error
	if a.rerun() && !errors.Is(a.owner.check(), errEnded) {
		err = a.owner.afterWrite(a.record.MarkStep(ctx, name, false))
	}
	a.steps.addCall(name, err)
	return a.downstreamKey(name), err
}

func (a *Attempt) downstreamKey(name string) string {
	return hashing.DownstreamKey(a.req.KeyHash, a.req.Fingerprint, name)
}

// SetResourceID stores id at once, or with the open step's transaction.
func (a *Attempt) SetResourceID(ctx context.Context, id string) error {
	if a.steps.addToTx(a.position(ctx), func(tx *records.TxResult) { tx.ResourceID = id }) {
		return nil
	}
	return a.owner.afterWrite(a.record.SetResourceID(ctx, id))
}

// AddResourceID is SetResourceID for further ids.
func (a *Attempt) AddResourceID(ctx context.Context, id string) error {
	if err := a.steps.countResourceID(); err != nil {
		return err
	}
	if a.steps.addToTx(a.position(ctx), func(tx *records.TxResult) { tx.MoreResourceIDs = append(tx.MoreResourceIDs, id) }) {
		return nil
	}
	return a.owner.afterWrite(a.record.AddResourceID(ctx, id))
}

// Call is an outside call under a downstream key. It returns the JSON of its result.
type Call func(ctx context.Context, key string) ([]byte, error)

// Step passes the named step's stored result to replay, or if there is none, stores what do returns.
func (a *Attempt) Step(ctx context.Context, name string, replay func([]byte) error, do Call) error {
	return a.step(ctx, name, call, replay, func(ctx context.Context, _ *entry) (outcome, error) {
		// During a deploy, one version may have a Step where the other has a StepOnce.
		if a.record.EarlierOnce(name) {
			return inDoubt, fmt.Errorf("%w: %q is not called again, since an earlier attempt began it as a StepOnce", ErrInDoubt, name)
		}
		if err := a.record.MarkStep(ctx, name, true); err != nil {
			return interrupted, err
		}
		if err := a.mayGoOn(ctx); err != nil { // the mark may have taken seconds
			return interrupted, err
		}
		result, err := do(ctx, a.downstreamKey(name))
		switch {
		case err != nil && !notSent(err) && a.doubts(ctx, err):
			return inDoubt, err
		case err != nil:
			return declined, err
		}
		return a.save(ctx, name, result)
	})
}

// save stores the result of a call that has happened.
func (a *Attempt) save(ctx context.Context, name string, result []byte) (outcome, error) {
	if err := a.record.SaveStep(ctx, name, result); err != nil {
		return inDoubt, err
	}
	return stored, nil
}

// StepTx is Step for writes that commit together with the result.
func (a *Attempt) StepTx(ctx context.Context, name string, opts pgx.TxOptions, replay func([]byte) error, write func(context.Context, pgx.Tx) ([]byte, error)) error {
	if a.isRehearsal() {
		return errNoDatabase
	}
	return a.step(ctx, name, transaction, replay, func(ctx context.Context, e *entry) (outcome, error) {
		inTx := func(tx pgx.Tx) (result records.TxResult, err error) {
			a.steps.setTx(e, &result)
			defer a.steps.setTx(e, nil)
			defer a.probe.TxLent(ctx, tx)()
			result.JSON, err = write(ctx, tx)
			return result, cmp.Or(err, a.owner.check())
		}
		err := db.RetryConflicts(ctx, func() error { return a.claim.StepTx(ctx, name, opts, inTx) })
		switch {
		case err == nil:
			return stored, nil
		case errors.Is(err, records.ErrCommitUnknown):
			return inDoubt, err
		case errors.Is(err, records.ErrReplaced) || a.doubts(ctx, err):
			return interrupted, err
		}
		return declined, err
	})
}

func (a *Attempt) step(ctx context.Context, name string, kind stepKind, replay func([]byte) error, run func(context.Context, *entry) (outcome, error)) error {
	at := a.position(ctx)
	e, finished, err := a.steps.enter(at, name, kind)
	if err != nil {
		return err
	}
	result := interrupted // if the function panics
	if e.outside() {
		result = inDoubt
	}
	defer func() { a.steps.leave(e, result) }()
	if at.parallel {
		at.step = e
		ctx = at.in(ctx)
	}

	if finished {
		result, err = a.replay(ctx, name, replay)
		a.probe.StepReplayed(name, err)
		return a.owner.afterWrite(err)
	}
	ctx, ended := a.probe.StepStarted(ctx, name, e.outside())
	if err = a.mayGoOn(ctx); err != nil {
		result = interrupted
	} else {
		result, err = run(ctx, e)
	}
	ended(err)
	return a.owner.afterWrite(err)
}

// replay needs no wait for a standby: the claim committed after the step did.
func (a *Attempt) replay(ctx context.Context, name string, decode func([]byte) error) (outcome, error) {
	result, err := a.policy.Store.StepResult(ctx, a.req.KeyHash, name)
	if err == nil {
		err = decode(result)
	}
	if err != nil {
		return inDoubt, err
	}
	return stored, nil
}

// mayGoOn reads the clock itself, because after a freeze the handler can wake before its context's
// timer does.
func (a *Attempt) mayGoOn(ctx context.Context) error {
	err := cmp.Or(a.owner.check(), context.Cause(ctx))
	if deadline, ok := ctx.Deadline(); ok && err == nil && !time.Now().Before(deadline) {
		return context.DeadlineExceeded
	}
	return err
}

// doubts holds any error in doubt once the step has been told to stop, however it is worded.
func (a *Attempt) doubts(ctx context.Context, err error) bool {
	return doubtful(err) || a.mayGoOn(ctx) != nil
}
