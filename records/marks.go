package records

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payonce/payonce/internal/db"
)

// BegunStep is a step that was begun, and has no stored result.
type BegunStep struct {
	Name string `json:"name"`
	// InDoubt says that a call may have had its effect although no result came back. If it is
	// false, every call was seen to fail, or the name was used only for a downstream key or a
	// transaction.
	InDoubt bool `json:"in_doubt"`
	// Attempt is the earliest whose call is in doubt, or else the last that began the step.
	Attempt int `json:"attempt"`
	// BegunAt is when the step was last begun.
	BegunAt time.Time `json:"begun_at"`
	// Deadline is when its last call had to end. It is zero if the step made no outside call.
	Deadline time.Time `json:"deadline,omitzero"`
	// Once says that the call is one that must not be repeated; see attempt.StepOnce.
	Once bool `json:"once,omitzero"`
	// NotSent says that no call took effect, by the word of the handler or of an operator.
	NotSent bool `json:"not_sent,omitzero"`
}

// progress is how far a record's attempts have come. Its fields are as in [Record].
type progress struct {
	Steps    []Step
	Begun    []BegunStep
	Unmarked bool
}

const (
	// marksSQL selects the marks m of the record r. Those of a settled record no longer count.
	marksSQL = ` FROM payonce.idempotency_marks m
	WHERE m.key_hash = r.key_hash AND m.record_created_at = r.created_at AND r.expires_at IS NULL`

	unfinishedMarkSQL = `NOT EXISTS (SELECT FROM payonce.idempotency_steps s WHERE s.key_hash = m.key_hash AND s.name = m.name OFFSET 0)`

	// notSentSQL stops believing the step mark m once the first release has had a later attempt.
	notSentSQL = `m.call = 'never' AND NOT ` + unmarkedOwnerSQL + ` AND NOT EXISTS (SELECT FROM payonce.idempotency_marks u
		WHERE (u.key_hash, u.record_created_at, u.kind) = (m.key_hash, m.record_created_at, 'unmarked') AND u.attempt > m.attempt)`

	// These go around a SELECT that records the last attempt by the first release.
	insertUnmarkedSQL = `
	INSERT INTO payonce.idempotency_marks (key_hash, record_created_at, kind, attempt, deadline)`
	updateUnmarkedSQL = `
	ON CONFLICT (key_hash, record_created_at, kind, name) DO UPDATE SET
		attempt = excluded.attempt, marked_at = excluded.marked_at, deadline = excluded.deadline`

	progressColumns = `
	(SELECT json_agg(json_build_object('name', name, 'attempt', attempt, 'finished_at', finished_at) ORDER BY finished_at)
		FROM payonce.idempotency_steps WHERE key_hash = r.key_hash),
	(SELECT json_agg(json_build_object('name', name, 'in_doubt', in_doubt, 'attempt', attempt, 'begun_at', marked_at,
			'deadline', deadline, 'once', call = 'once', 'not_sent', ` + notSentSQL + `) ORDER BY marked_at)
		` + marksSQL + ` AND kind = 'step' AND ` + unfinishedMarkSQL + `),
	` + unmarkedOwnerSQL + ` OR EXISTS (SELECT ` + marksSQL + ` AND kind = 'unmarked')`
)

const (
	// markSQL marks a step as begun. If an earlier call is in doubt, the step stays in doubt, and
	// keeps that call's attempt number. Merely taking the downstream key of a StepOnce changes
	// nothing, or its last call would never grow old enough to be repeated.
	markSQL = insertMarkSQL + `
SELECT key_hash, created_at, 'step', $2, attempts, $3::text, $3::text <> 'own', clock_timestamp() + $4::bigint * interval '1 microsecond'
FROM payonce.idempotency_records WHERE key_hash = $1` + updateMarkSQL
	insertMarkSQL = `
INSERT INTO payonce.idempotency_marks AS m (key_hash, record_created_at, kind, name, attempt, call, in_doubt, deadline)`
	updateMarkSQL = `
ON CONFLICT (key_hash, record_created_at, kind, name) DO UPDATE SET
	marked_at = excluded.marked_at, in_doubt = m.in_doubt OR excluded.in_doubt,
	attempt = CASE WHEN m.in_doubt THEN m.attempt ELSE excluded.attempt END,
	call = excluded.call, deadline = greatest(m.deadline, excluded.deadline)
WHERE excluded.call <> 'own' OR m.call <> 'once'`

	// failSQL records, with an attempt's ending, that a step is known to have failed. It clears the
	// doubt only if this attempt raised it, since an earlier attempt's call may have succeeded.
	failSQL = `
INSERT INTO payonce.idempotency_marks AS m (key_hash, record_created_at, kind, name, attempt, call)
SELECT key_hash, created_at, 'step', $3, attempts, CASE WHEN $4::boolean THEN 'never' ELSE '' END FROM payonce.idempotency_records
WHERE key_hash = $1 AND owner = $2 AND state = 'running'
ON CONFLICT (key_hash, record_created_at, kind, name) DO UPDATE SET
	in_doubt = m.in_doubt AND m.attempt <> excluded.attempt, call = CASE WHEN $4 THEN 'never' ELSE m.call END`

	unmarkSQL = `DELETE FROM payonce.idempotency_marks WHERE key_hash = $1 AND kind = 'step' AND name = $2`
)

// How a marked step reaches the outside.
const (
	callOwn   = "own" // the handler took the downstream key, for a call that payonce does not see
	callKeyed = "keyed"
	callOnce  = "once"
)

// MarkStep durably marks a step as begun, and puts it in doubt if an outside call is to follow.
// It outlasts ctx, whose deadline it records as the call's.
//
// Applications have no use for it: attempt.Step calls it.
func (c *Claim) MarkStep(ctx context.Context, name string, inDoubt bool) error {
	if inDoubt {
		return c.mark(ctx, name, callKeyed)
	}
	return c.mark(ctx, name, callOwn)
}

// MarkOnce is [Claim.MarkStep] for a call that must not be repeated. From then on, the first release
// cannot take the record over.
//
// Applications have no use for it: attempt.StepOnce calls it.
func (c *Claim) MarkOnce(ctx context.Context, name string) error { return c.mark(ctx, name, callOnce) }

func (c *Claim) mark(ctx context.Context, name, call string) error {
	deadline, ok := ctx.Deadline()
	if !ok {
		deadline = time.Now().Add(c.req.TimeLimit)
	}
	return c.store.writeStep(ctx, stepWrite{claim: c, name: db.Text(name), call: call, deadline: deadline})
}

// SetFailedSteps gives the Name and NotSent of the steps that are known to have failed in this attempt,
// or never to have been called. Call it before [Claim.Complete], which marks them as begun, and leaves
// them in doubt only if an earlier attempt did.
func (c privateClaim) SetFailedSteps(steps []BegunStep) { c.failedSteps = steps }

// queueFailedSteps locks the record first. That waits for a MarkStep that timed out and may still
// be committing, which would otherwise put the step back in doubt.
func (c *Claim) queueFailedSteps(b *pgx.Batch) {
	if len(c.failedSteps) > 0 {
		b.Queue(lockSQL, c.key())
	}
	for _, step := range c.failedSteps {
		b.Queue(failSQL, c.key(), c.token(), db.Text(step.Name), step.NotSent)
	}
}
