package records

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/payonce/payonce/internal/db"
)

// MaxResultBytes bounds the JSON of a step's result.
const MaxResultBytes = 1 << 20

// ErrTooSoon means that a call cannot be said never to have happened, because it still may.
var ErrTooSoon = errors.New("records: the call's deadline has not passed")

// StepResolution is what an operator found out about one outside call. Set exactly one of Result and
// NeverHappened.
type StepResolution struct {
	// Step is the name of a step in [Record.Begun]. If the record is Unmarked, it may be any step.
	Step string
	// Result is the JSON that the step would have stored. Check it with care: the handler gets it in
	// place of making the call, and it cannot be changed.
	Result json.RawMessage
	// NeverHappened lets the handler make the call again.
	NeverHappened bool
	// By and Reason are required, and are kept for good.
	By, Reason string
}

const (
	// callDeadlineSQL is when the step's last call must have ended, or NULL if that has passed.
	callDeadlineSQL = `
SELECT CASE WHEN deadline > clock_timestamp() THEN deadline END FROM payonce.idempotency_records r, LATERAL (
	SELECT greatest(
		(SELECT max(m.deadline) ` + marksSQL + ` AND (m.kind = 'unmarked' OR (m.kind = 'step' AND m.name = $2))),
		CASE WHEN ` + unmarkedOwnerSQL + ` THEN ` + attemptDeadlineSQL + ` END) AS deadline) d
WHERE key_hash = $1`

	keepUnmarkedSQL = insertUnmarkedSQL + `
SELECT key_hash, created_at, 'unmarked', attempts, ` + attemptDeadlineSQL + ` FROM payonce.idempotency_records r
WHERE key_hash = $1 AND ` + unmarkedOwnerSQL + updateUnmarkedSQL

	neverHappenedSQL = `
INSERT INTO payonce.idempotency_marks (key_hash, record_created_at, kind, name, attempt, call)
SELECT key_hash, created_at, 'step', $2, attempts, 'never' FROM payonce.idempotency_records WHERE key_hash = $1
ON CONFLICT (key_hash, record_created_at, kind, name) DO UPDATE SET in_doubt = false, call = 'never', attempt = excluded.attempt`

	// reopenSQL fences the owner out, starts the pauses between tries afresh, and logs the decision.
	//
	// It opens another rerun window, unless some other call rests on a provider's memory of its key,
	// which the window stands for. The length of a window is not stored, so the new one is at least as
	// long as the first, and reclaimSQL cuts it to the route's own.
	reopenSQL = `
WITH reopened AS (
	INSERT INTO payonce.idempotency_marks (key_hash, record_created_at, kind, attempt, deadline)
	SELECT key_hash, created_at, 'window', attempts, now() + (` + windowEndSQL + ` - created_at)
	FROM payonce.idempotency_records r
	WHERE key_hash = $1 AND ` + windowEndSQL + ` IS NOT NULL AND NOT EXISTS (
		SELECT ` + marksSQL + ` AND (m.kind = 'unmarked' OR m.call = 'own' OR (m.call = 'keyed' AND m.in_doubt)) AND ` + unfinishedMarkSQL + `)
	ON CONFLICT (key_hash, record_created_at, kind, name) DO UPDATE SET deadline = excluded.deadline
	RETURNING 1
), fenced AS (
	UPDATE payonce.idempotency_records SET
		state = CASE WHEN state = 'unknown' THEN 'unknown' ELSE 'released' END, effect = true,
		owner = NULL, lease_until = NULL, updated_at = now(),
		rerun_until = CASE WHEN NOT EXISTS (SELECT FROM reopened) THEN rerun_until END
	WHERE key_hash = $1
	RETURNING key_hash, attempts
), hurried AS (
	UPDATE payonce.idempotency_resumes SET tries = 0, tried_at = NULL, held_until = NULL, hurried_at = now() WHERE key_hash = $1
)
INSERT INTO payonce.idempotency_resolutions (key_hash, attempt, state, resolved_by, reason)
SELECT key_hash, attempts, 'released', $2, $3 FROM fenced`
)

// ResolveStep settles one step of a record that is unknown or [Record.HalfDone], and leaves the rest
// to the handler. It fences out an attempt that is still alive. As with [Store.Resolve], the error
// is [ErrChanged] if the record is no longer as seen. "It never happened" gets [ErrTooSoon] until the
// call's deadline has passed.
//
// A record of a Rerun route then has a new rerun window, in which a retry or package resume can finish
// it. It gets none while another plain step is in doubt, since that step's provider may have forgotten
// its key, nor after an attempt by the first release, whose steps nobody knows.
func (s *Store) ResolveStep(ctx context.Context, seen Record, res StepResolution) error {
	if err := res.check(seen); err != nil {
		return err
	}
	key, name := seen.KeyHash[:], db.Text(res.Step)
	afterDeadline := func(ctx context.Context, tx pgx.Tx) error {
		if !res.NeverHappened {
			return nil
		}
		return checkDeadline(ctx, tx, callDeadlineSQL, key, name)
	}
	return s.decide(ctx, "resolve", seen, afterDeadline, func(b *pgx.Batch) {
		b.Queue(keepUnmarkedSQL, key)
		finding := "never happened"
		if res.NeverHappened {
			b.Queue(neverHappenedSQL, key, name)
		} else {
			finding = "was given its result"
			b.Queue(saveStepSQL, key, name, seen.Attempts, s.keyring.Seal(res.Result, stepRow(seen.KeyHash, res.Step)))
			b.Queue(unmarkSQL, key, name)
		}
		b.Queue(reopenSQL, key, db.Text(res.By), db.Text(fmt.Sprintf("step %q %s: %s", res.Step, finding, res.Reason)))
	})
}

// checkDeadline returns ErrTooSoon if the query finds a deadline.
func checkDeadline(ctx context.Context, tx pgx.Tx, sql string, args ...any) error {
	var deadline pgtype.Timestamptz
	err := tx.QueryRow(ctx, sql, append([]any{db.PlanEachTime}, args...)...).Scan(&deadline)
	if err == nil && deadline.Valid {
		return fmt.Errorf("%w; ask the provider again after %s", ErrTooSoon, deadline.Time.UTC().Format(time.RFC3339))
	}
	return err
}

func (res StepResolution) check(seen Record) error {
	if err := checkDecision(seen, res.By, res.Reason); err != nil {
		return err
	}
	name := db.Text(res.Step)
	called := slices.ContainsFunc(seen.Begun, func(step BegunStep) bool { return step.Name == name && !step.Deadline.IsZero() })
	switch {
	case (res.Result != nil) == res.NeverHappened:
		return errors.New("records: set exactly one of StepResolution.Result and StepResolution.NeverHappened")
	case res.Result != nil && (len(res.Result) > MaxResultBytes || !json.Valid(res.Result)):
		return errors.New("records: a step's result must be one JSON value of at most 1 MiB")
	case slices.ContainsFunc(seen.Steps, func(step Step) bool { return step.Name == name }):
		return fmt.Errorf("records: step %q has finished, and its result cannot be changed", res.Step)
	case name == "" || (!called && !seen.Unmarked):
		return fmt.Errorf("records: the record has begun no outside call named %q", res.Step)
	}
	return nil
}
