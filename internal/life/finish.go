package life

import (
	"context"
	"errors"
	"fmt"

	"github.com/payonce/payonce/internal/private"
	"github.com/payonce/payonce/records"
)

// Result is how a handler ended.
type Result struct {
	// Response is nil if the handler gave none.
	Response *records.Response
	// AskedRetry says that the handler called its own response not final.
	AskedRetry bool
}

// Troubled reports whether a handler that has written nothing must be taken to have given up.
func (a *Attempt) Troubled() bool { return a.ctx.Err() != nil || a.steps.summary().troubled }

// Finish stores how the handler ended, frees the locks, and says what the client may be told.
// ctx is the request's.
func (a *Attempt) Finish(ctx context.Context, result Result) Answer {
	known, steps := a.stop(result)
	end := decide(known)
	record := records.Ending{State: end.state, MayHaveEffect: end.effect}
	if end.keep {
		record.Response = result.Response
	}
	if end.effect {
		private.Of(a.claim).SetFailedSteps(steps.failed)
	}
	if end.state == records.Finished && steps.skipped != "" {
		a.report.SkippedStep = true
		end.why = fmt.Errorf("the rerun succeeded without reaching step %q, which an earlier attempt began; if it was renamed, it may have run twice", steps.skipped)
	}

	keptUntil, err := a.claim.Complete(ctx, record)
	a.owner.unlock(resourceLock)
	switch {
	case errors.Is(a.owner.afterWrite(err), records.ErrReplaced):
		a.owner.unlock(keyLock)
		return a.reported(a.follow(ctx))
	case err != nil:
		a.report.Unsaved = true
		known.storage = a.saveLater(ctx, record)
		told := decide(known)
		return a.reported(Answer{Verdict: told.verdict, Own: told.own, Provisional: told.provisional, Err: errors.Join(end.why, err)})
	}
	a.owner.unlockAfter(end.state)
	answer := Answer{Verdict: end.verdict, Own: end.own, Provisional: end.provisional, Err: end.why}
	if end.own && end.verdict != Released {
		answer.KeptUntil = keptUntil
	}
	return a.reported(answer)
}

// stop ends the handler's time, and gathers the evidence. No step can begin after it, and one
// that a stray goroutine is still running counts as in doubt.
func (a *Attempt) stop(result Result) (known evidence, steps summary) {
	a.probeEnded()
	a.overdue.Stop()
	wasCancelled := a.ctx.Err() != nil
	a.owner.end()
	a.expire()

	steps = a.steps.summary()
	known = evidence{
		rerun: a.rerun(), resume: a.policy.Resume, askedRetry: result.AskedRetry,
		released: steps.released, stepRan: steps.ran, stepOwed: steps.owed, doubts: steps.doubts,
	}
	known.doubts.add(cancelled, wasCancelled)
	if result.Response != nil {
		known.status = result.Response.Status
	}
	return known, steps
}

// saveLater keeps the lease and the key's lock meanwhile, so that nobody overtakes the answer.
func (a *Attempt) saveLater(ctx context.Context, record records.Ending) storage {
	owned := a.owner.confirm(ctx)
	if a.claim.CompleteLater(record, func() { a.owner.unlock(keyLock) }) && owned {
		return saving
	}
	return unsure
}

// follow answers for an attempt that was replaced, as a duplicate that never runs.
func (a *Attempt) follow(ctx context.Context) Answer {
	a.waitBudget = a.policy.Wait
	if answer, final := a.judge(a.wait(ctx)); final {
		return answer
	}
	return Answer{Verdict: InUse}
}

// giveUp releases a claim whose handler never started.
func (a *Attempt) giveUp(ctx context.Context) {
	end := records.Ending{State: records.Released}
	if _, err := a.claim.Complete(ctx, end); err != nil && !errors.Is(err, records.ErrReplaced) {
		a.claim.CompleteLater(end, func() {})
	}
	a.owner.unlock(resourceLock)
	a.owner.unlock(keyLock)
}

func (a *Attempt) reported(answer Answer) Answer {
	answer.Report = a.report
	answer.Replaced, answer.LockLost = a.owner.losses()
	return answer
}
