package life

import (
	"context"
	"errors"
	"time"

	"github.com/payonce/payonce/internal/db"
	"github.com/payonce/payonce/internal/private"
	"github.com/payonce/payonce/lock"
	"github.com/payonce/payonce/records"
)

// Begin returns an attempt whose handler may run, or else nil and the request's answer.
func (p *Policy) Begin(ctx context.Context, req Request) (*Attempt, Answer) {
	a := &Attempt{policy: p, resource: req.Resource, resumes: req.Resumes, waitBudget: p.Wait}
	a.req = records.Request{
		KeyHash: req.KeyHash, Fingerprint: req.Fingerprint, Scope: req.Scope, Route: req.Route,
		Lease: p.Lease, Retention: p.Retention, RerunWindow: p.RerunWindow, OnLost: a.owner.onLeaseLost,
		TimeLimit: db.Budget + p.Wait + p.HandlerTimeout, Saved: req.Saved,
	}
	claim, found, err := a.claimOrFind(ctx)
	for claim == nil {
		if answer, final := a.judge(found, err); final {
			return nil, a.reported(answer)
		}
		claim, found, err = a.advance(ctx, found)
	}
	a.claim, a.record = claim, private.Of(claim)
	a.owner.setClaim(claim)
	if refusal, ok := a.start(ctx); !ok {
		a.giveUp(ctx)
		return nil, a.reported(refusal)
	}
	return a, Answer{}
}

// claimOrFind creates the record, or reads the one that exists. A resumed request only reads.
func (a *Attempt) claimOrFind(ctx context.Context) (*records.Claim, records.Found, error) {
	if a.resumes == 0 {
		return a.policy.Store.Claim(ctx, a.req)
	}
	found, err := a.policy.Store.Find(ctx, a.req.KeyHash)
	return nil, found, err
}

// judge answers a request that does not own its record, unless the record may yet become its own
// or get a response.
func (a *Attempt) judge(found records.Found, err error) (answer Answer, final bool) {
	mayRerun := found.Rerunnable && a.rerun()
	switch {
	case errors.Is(err, records.ErrInUse):
		return Answer{Verdict: InUse}, true
	case errors.Is(err, records.ErrUnreadable):
		return Answer{Verdict: Unreadable, Err: err}, true
	case err != nil:
		return Answer{Verdict: Unavailable, Err: err}, true
	case found.Canceled:
		return Answer{Verdict: Canceled, KeptUntil: found.KeptUntil}, true
	case found.Fingerprint != a.req.Fingerprint:
		return Answer{Verdict: Reused}, true
	case found.State == records.Finished:
		return Answer{Verdict: Finished, Replay: found.Response, KeptUntil: found.KeptUntil}, true
	case found.State != records.Running && found.MayHaveEffect && !mayRerun:
		return Answer{Verdict: Unknown, Replay: found.Response, KeptUntil: found.KeptUntil}, true
	case a.resumes > 0 && (found.Attempts != a.resumes || found.State == records.Running || !found.MayHaveEffect):
		return Answer{Verdict: InUse}, true // a client, the old owner or an operator has got there first
	}
	return Answer{}, false
}

// advance claims a record that may run again, and otherwise waits for news of it. Every round
// that does not claim uses up the wait budget, which bounds Begin's loop.
func (a *Attempt) advance(ctx context.Context, found records.Found) (*records.Claim, records.Found, error) {
	if found.State != records.Running {
		claim, err := a.reclaim(ctx, found)
		if !errors.Is(err, records.ErrChanged) && !errors.Is(err, lock.ErrHeld) {
			return claim, found, err
		}
	}
	found, err := a.wait(ctx)
	if errors.Is(err, records.ErrNotFound) { // pruned meanwhile
		return a.claimOrFind(ctx)
	}
	return nil, found, err
}

func (a *Attempt) reclaim(ctx context.Context, found records.Found) (*records.Claim, error) {
	if found.State == records.Released {
		return a.policy.Store.Reclaim(ctx, a.req, found)
	}
	// A lapsed lease is not enough: an owner cut off from Postgres may be alive, and holding the lock.
	if err := a.lockKey(ctx, 0); err != nil {
		return nil, err
	}
	claim, err := a.policy.Store.Reclaim(ctx, a.req, found)
	if err != nil {
		a.owner.unlock(keyLock)
		return nil, err
	}
	a.report.TookOver = true
	return claim, nil
}

func (a *Attempt) wait(ctx context.Context) (records.Found, error) {
	defer a.spend(time.Now())
	ctx, cancel := context.WithTimeout(ctx, a.waitBudget)
	defer cancel()
	return a.policy.Store.Wait(ctx, a.req)
}

// spend charges the time since start to the request's one budget for waiting.
func (a *Attempt) spend(start time.Time) {
	waited := time.Since(start)
	a.waitBudget -= waited
	a.report.Waited += waited
}

// start takes the locks that a claimed attempt needs, and sets its handler's clock going.
func (a *Attempt) start(ctx context.Context) (refusal Answer, ok bool) {
	if !a.owner.holds(keyLock) { // a takeover has it already
		deadline := time.Now().Add(a.waitBudget)
		err := a.lockKey(ctx, a.waitBudget)
		a.waitBudget = time.Until(deadline)
		switch {
		case errors.Is(err, lock.ErrHeld):
			return Answer{Verdict: InUse}, false
		case err != nil: // the lease alone is enough
			a.report.RedisBypassed = true
		}
	}
	switch err := a.lockResource(ctx); {
	case errors.Is(err, lock.ErrHeld):
		return Answer{Verdict: ResourceBusy}, false
	case err != nil:
		return Answer{Verdict: Unavailable, Err: err}, false
	}
	if err := a.arm(ctx); err != nil {
		return Answer{Verdict: Unavailable, Err: err}, false
	}
	return Answer{}, true
}

func (a *Attempt) lockKey(ctx context.Context, wait time.Duration) error {
	if a.policy.Locker == nil {
		return nil
	}
	return a.owner.lock(ctx, a.policy.Locker, keyLock, "key:"+a.req.KeyHash.String(), lock.Options{TTL: a.policy.Lease, Wait: wait})
}

func (a *Attempt) lockResource(ctx context.Context) error {
	if a.resource == "" {
		return nil
	}
	defer a.spend(time.Now())
	return a.owner.lock(ctx, a.policy.Locker, resourceLock, a.resource, lock.Options{TTL: a.policy.Lease, Wait: a.waitBudget})
}
