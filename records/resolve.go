package records

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payonce/payonce/internal/db"
)

// Resolution is what an operator found out. Set exactly one of Response and Release.
type Resolution struct {
	// Response finishes the record: every retry gets it.
	Response *Response
	// Release says that it is safe to run the handler again. Finished steps stay finished, and
	// begun ones are no longer in doubt. It is taken to mean that they never happened: if no step has
	// finished, the client may cancel the key and pay under a new one.
	Release bool
	// By and Reason are required, and are kept for good.
	By, Reason string
}

// resolveTimeout bounds a resolution, because it locks the record, and retries wait for that lock.
const resolveTimeout = 30 * time.Second

// resolveSQL settles a record and logs the decision. Clearing the owner token fences out an attempt
// that is still alive.
const resolveSQL = `
WITH resolved AS (
	UPDATE payonce.idempotency_records SET
		state = $2, effect = ($2 = 'finished'), response_status = nullif($3::integer, 0), response = $4,
		owner = NULL, lease_until = NULL, rerun_until = NULL, updated_at = now(), expires_at = now() + retention
	WHERE key_hash = $1
	RETURNING key_hash, attempts, state
), unmarked AS (
	DELETE FROM payonce.idempotency_marks WHERE key_hash = $1
), erased AS (
	DELETE FROM payonce.idempotency_resumes WHERE key_hash = $1
)
INSERT INTO payonce.idempotency_resolutions (key_hash, attempt, state, resolved_by, reason)
SELECT key_hash, attempts, state, $5, $6 FROM resolved`

// onceDeadlineSQL is when the record's last unfinished StepOnce must have ended, or NULL if that has
// passed. A release deletes its mark, which is all that keeps the next attempt from calling again.
const onceDeadlineSQL = `
SELECT (SELECT max(m.deadline) ` + marksSQL + ` AND m.call = 'once' AND m.deadline > clock_timestamp())
FROM payonce.idempotency_records r WHERE key_hash = $1`

// Resolve settles a record that is unknown or [Record.HalfDone]. seen should be the record as
// [Store.Get] or [Store.List] returned it. If anything about it has changed since, the error is
// [ErrChanged]: look again, and decide again. A release gets [ErrTooSoon] until the deadline of each
// unfinished StepOnce has passed.
func (s *Store) Resolve(ctx context.Context, seen Record, res Resolution) error {
	return s.ResolveTx(ctx, seen, res, func(context.Context, pgx.Tx) error { return nil })
}

// ResolveTx is [Store.Resolve] with the application's own writes, such as returning reserved
// funds. They commit together with the resolution or not at all, so no retry can come between.
//
// fn is called only if the record is still as seen, and has 30 seconds. tx is READ COMMITTED.
// fn runs again after a deadlock, so it must do nothing outside tx.
func (s *Store) ResolveTx(ctx context.Context, seen Record, res Resolution, fn func(ctx context.Context, tx pgx.Tx) error) error {
	args, err := s.resolveArgs(seen, res)
	if err != nil {
		return err
	}
	if fn == nil {
		return errors.New("records: ResolveTx needs a function; without one, call Resolve")
	}
	checked := func(ctx context.Context, tx pgx.Tx) error {
		if res.Release {
			if err := checkDeadline(ctx, tx, onceDeadlineSQL, seen.KeyHash[:]); err != nil {
				return err
			}
		}
		return fn(ctx, tx)
	}
	return s.decide(ctx, "resolve", seen, checked, func(b *pgx.Batch) { b.Queue(resolveSQL, args...) })
}

// decide locks the record, and if it is still as seen, calls fn and commits it with last's statements.
func (s *Store) decide(ctx context.Context, verb string, seen Record, fn func(context.Context, pgx.Tx) error, last func(*pgx.Batch)) error {
	ctx, cancel := context.WithTimeout(ctx, resolveTimeout)
	defer cancel()
	t := db.Tx{
		Options: pgx.TxOptions{IsoLevel: pgx.ReadCommitted}, Idle: resolveTimeout, CommitTimeout: db.Budget,
		Last: func(b *pgx.Batch) {
			db.QueueScansOff(b)
			last(b)
		},
	}
	err := db.RetryConflicts(ctx, func() error {
		return db.Transact(ctx, s.pool, t, func(tx pgx.Tx) error {
			if err := lockUnchanged(ctx, tx, seen); err != nil {
				return err
			}
			return fn(ctx, tx)
		})
	})
	switch {
	case err == nil, errors.Is(err, ErrChanged), errors.Is(err, ErrTooSoon):
		return err
	case errors.Is(err, ErrCommitUnknown):
		return fmt.Errorf("records: %s (once commits get through, read the record again to see whether it took effect): %w", verb, err)
	}
	return fmt.Errorf("records: %s: %w", verb, err)
}

func checkDecision(seen Record, by, reason string) error {
	switch {
	case seen.State != Unknown && !seen.HalfDone():
		return fmt.Errorf("records: only an unknown or half-done record can be resolved, and this one is %s", seen.State)
	case strings.TrimSpace(by) == "" || strings.TrimSpace(reason) == "":
		return errors.New("records: Resolution.By and Resolution.Reason are required")
	}
	return nil
}

func (s *Store) resolveArgs(seen Record, res Resolution) (args []any, err error) {
	if err := checkDecision(seen, res.By, res.Reason); err != nil {
		return nil, err
	}
	if (res.Response != nil) == res.Release {
		return nil, errors.New("records: set exactly one of Resolution.Response and Resolution.Release")
	}
	state, status, stored := Released, 0, []byte(nil)
	if res.Response != nil {
		state, status = Finished, res.Response.Status
		stored, err = s.sealResponse(seen.KeyHash, res.Response)
	}
	return []any{seen.KeyHash[:], string(state), status, stored, db.Text(res.By), db.Text(res.Reason)}, err
}

// lockUnchanged locks the record and then reads it, which shows every write that got in first.
// Its statements are planned afresh, since the planner's settings here are the application's.
func lockUnchanged(ctx context.Context, tx pgx.Tx, seen Record) error {
	if _, err := tx.Exec(ctx, lockSQL, db.PlanEachTime, seen.KeyHash[:]); err != nil {
		return err
	}
	rows, _ := tx.Query(ctx, getSQL, db.PlanEachTime, seen.KeyHash[:]) // CollectRows returns its error
	found, err := pgx.CollectRows(rows, scanRecord)
	if err == nil && (len(found) == 0 || !unchanged(seen, found[0])) {
		return ErrChanged
	}
	return err
}

func unchanged(seen, now Record) bool {
	// A Record without UpdatedAt was rebuilt by the caller, say from a form, and has only the
	// fields that identify an attempt.
	if seen.UpdatedAt.IsZero() {
		return now.State == seen.State && now.Attempts == seen.Attempts && now.CreatedAt.Equal(seen.CreatedAt) && !now.Revived
	}
	return now.Version() == seen.Version()
}
