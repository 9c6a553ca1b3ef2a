package records

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payonce/payonce/internal/batch"
	"github.com/payonce/payonce/internal/db"
)

// lockSQL goes before any statement that takes a record from its owner. The owner's renewals and
// fenced writes share-lock the row, so this waits for those under way and holds off new ones. It is
// a statement of its own because the next one then takes a fresh snapshot, which has all that the
// owner committed.
const lockSQL = `SELECT FROM payonce.idempotency_records WHERE key_hash = $1 FOR UPDATE`

// reclaimSQL gives a record to a new attempt by replacing its owner token, which fences the old
// owner out. It matches on the number of attempts that the caller saw, so only one of several
// concurrent retries succeeds.
//
// A record that may have had an effect keeps its first rerun window, and is reclaimed only if both
// that window and the route's present setting allow a rerun. Any other record starts afresh, and
// loses its marks. A caller that saw such an effect ($8) never starts afresh: an operator has settled
// the record since.
//
// The old token's length is the only sign that its attempt did not mark steps, so that fact is
// saved as an 'unmarked' mark before the token is overwritten.
const reclaimSQL = `
WITH was AS (
	SELECT key_hash, created_at, attempts, expires_at IS NOT NULL AS afresh, ` + unmarkedOwnerSQL + ` AS unmarked,
		` + attemptDeadlineSQL + ` AS deadline
	FROM payonce.idempotency_records r
	WHERE key_hash = $1 AND request_hash = $2 AND attempts = $4 AND CASE
		WHEN r.state = 'released' AND NOT r.effect THEN NOT $8::boolean
		ELSE $7::bigint > 0 AND ` + rerunnableSQL + ` AND ` + stateSQL + ` IN ('released', 'unknown') END
), cleared AS (
	DELETE FROM payonce.idempotency_marks WHERE key_hash = $1 AND (SELECT afresh FROM was)
), marked AS (` + insertUnmarkedSQL + `
	SELECT key_hash, created_at, 'unmarked', attempts, deadline FROM was WHERE unmarked` + updateUnmarkedSQL + `
), shortened AS (
	UPDATE payonce.idempotency_marks SET deadline = least(deadline, now() + $7::bigint * interval '1 microsecond')
	WHERE key_hash = $1 AND kind = 'window' AND NOT (SELECT afresh FROM was)
)
UPDATE payonce.idempotency_records SET
	state = 'running', owner = $3, attempts = attempts + 1, updated_at = now(), expires_at = NULL,
	response_status = NULL, response = NULL,
	lease_until = now() + $5::bigint * interval '1 microsecond',
	retention = $6::bigint * interval '1 microsecond',
	effect = effect OR state = 'running',
	rerun_until = CASE WHEN effect OR state = 'running' THEN rerun_until
		ELSE now() + nullif($7::bigint, 0) * interval '1 microsecond' END
WHERE key_hash = $1 AND EXISTS (SELECT FROM was)`

const ownedSQL = `SELECT ` + progressColumns + `, (SELECT marked_at ` + marksSQL + ` AND kind = 'unmarked'), clock_timestamp()
FROM payonce.idempotency_records r WHERE key_hash = $1 AND owner = $2`

// Reclaim starts another attempt on a record that is released, or whose owner's lease has
// lapsed inside its rerun window. The old owner can then commit nothing. It returns
// [ErrChanged] if the record is no longer as seen, or allows no further attempt.
func (s *Store) Reclaim(ctx context.Context, req Request, seen Found) (*Claim, error) {
	c, err := s.newClaim(ctx, req)
	if err != nil {
		return nil, err
	}
	// A release wakes all of a key's waiters, and only one can win. So only one in each process
	// asks the database.
	_, busy := s.reclaiming.LoadOrStore(req.KeyHash, struct{}{})
	if busy {
		return nil, ErrChanged
	}
	defer s.reclaiming.Delete(req.KeyHash)

	c.attempt, c.continues = int32(seen.Attempts)+1, seen.MayHaveEffect
	since := time.Now()
	var owned []history
	var sent bool
	err = db.Retry(context.WithoutCancel(ctx), func(ctx context.Context) error {
		err := db.Write(ctx, s.gate, func(b *pgx.Batch) {
			c.queueReclaim(b)
			queueSavedRequests(b, c)
			// Read the record by token instead of counting the updated rows, because an earlier try
			// may have committed although its reply was lost.
			b.Queue(ownedSQL, c.key(), c.token()).Query(db.Collect(&owned, scanHistory))
		})
		sent = sent || !errors.Is(err, batch.ErrNotSent)
		return err
	})
	switch {
	case err != nil:
		if sent {
			s.undoLater(c.undoReclaim(seen))
		}
		return nil, fmt.Errorf("records: reclaim: %w", err)
	case len(owned) == 0:
		return nil, ErrChanged
	}
	c.earlier = owned[0]
	c.startRenewing(since)
	return c, nil
}

func (c *Claim) queueReclaim(b *pgx.Batch) {
	b.Queue(lockSQL, c.key())
	b.Queue(reclaimSQL, c.key(), c.req.Fingerprint[:], c.token(), c.attempt-1,
		c.leaseMicros(), c.req.Retention.Microseconds(), c.req.RerunWindow.Microseconds(), c.continues)
}

// undoReclaim returns the undo for a reclaim whose outcome is unknown. For a released record it
// repeats the reclaim, so that a delayed original finds nothing left to do. A takeover is not
// repeated, since that needs the key's lock, which is gone by then. If a delayed takeover commits
// after the undo, its lease lapses, and a retry takes the record over again.
func (c *Claim) undoReclaim(seen Found) undo {
	if seen.State == Released {
		return undo{c, c.queueReclaim}
	}
	return undo{c, func(b *pgx.Batch) { b.Queue(lockSQL, c.key()) }}
}
