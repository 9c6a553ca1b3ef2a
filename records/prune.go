package records

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/payonce/payonce/internal/db"
	"github.com/payonce/payonce/internal/prune"
)

// Only a finished record, or a released one that had no effect, has an expiry. The table's
// CHECK constraint sees to that.
const pruneSQL = `
WITH pruned AS (
	DELETE FROM payonce.idempotency_records WHERE ctid = ANY (ARRAY(
		SELECT ctid FROM payonce.idempotency_records WHERE expires_at < now()
		ORDER BY expires_at LIMIT $1 FOR UPDATE SKIP LOCKED))
	RETURNING key_hash
), leases AS (
	DELETE FROM payonce.idempotency_leases WHERE key_hash = ANY (ARRAY(SELECT key_hash FROM pruned))
), steps AS (
	DELETE FROM payonce.idempotency_steps WHERE key_hash = ANY (ARRAY(SELECT key_hash FROM pruned))
), ids AS (
	DELETE FROM payonce.idempotency_resource_ids WHERE key_hash = ANY (ARRAY(SELECT key_hash FROM pruned))
)
SELECT count(*) FROM pruned`

// sweepSQL deletes the rows that no longer count, whichever release settled or pruned their record.
// It reads all marks and saved requests, which are little but unfinished work.
const sweepSQL = `
WITH marks AS (
	DELETE FROM payonce.idempotency_marks WHERE ctid = ANY (ARRAY(
		SELECT ctid FROM payonce.idempotency_marks t WHERE NOT EXISTS (` + ownRecordSQL + ` AND r.expires_at IS NULL OFFSET 0)
		LIMIT $1 FOR UPDATE SKIP LOCKED))
	RETURNING 1
), resumes AS (
	DELETE FROM payonce.idempotency_resumes WHERE ctid = ANY (ARRAY(
		SELECT ctid FROM payonce.idempotency_resumes t WHERE NOT EXISTS (` + ownRecordSQL + ` AND r.expires_at IS NULL OFFSET 0)
		LIMIT $1 FOR UPDATE SKIP LOCKED))
	RETURNING 1
), ids AS (
	DELETE FROM payonce.idempotency_resource_ids WHERE ctid = ANY (ARRAY(
		SELECT ctid FROM payonce.idempotency_resource_ids t WHERE sweep_after < now() AND NOT EXISTS (` + ownRecordSQL + ` OFFSET 0)
		LIMIT $1 FOR UPDATE SKIP LOCKED))
	RETURNING 1
)
SELECT greatest((SELECT count(*) FROM marks), (SELECT count(*) FROM resumes), (SELECT count(*) FROM ids))`

// ownRecordSQL selects the record r that the row t belongs to.
const ownRecordSQL = `SELECT FROM payonce.idempotency_records r WHERE r.key_hash = t.key_hash AND r.created_at = t.record_created_at`

// Sweep deletes the saved requests, step marks and further resource ids that no record needs any more.
// The first release leaves those behind when it ends or prunes a record. [Store.Prune] and
// [Store.Erase] call it, so an application need not.
func (s *Store) Sweep(ctx context.Context) error {
	for {
		swept, err := s.sweepBatch(ctx)
		if err != nil || swept < prune.Rows {
			return err
		}
	}
}

// Prune deletes one small batch of expired records, and returns how many. Call it until it
// returns 0. After the last batch it also calls [Store.Sweep]. Any number of processes may prune at once.
func (s *Store) Prune(ctx context.Context) (int, error) {
	deleted, err := s.pruneBatch(ctx)
	if err != nil || deleted == prune.Rows {
		return deleted, err
	}
	return deleted, s.Sweep(ctx)
}

func (s *Store) pruneBatch(ctx context.Context) (deleted int, err error) {
	err = db.Write(ctx, s.prunePool(), func(b *pgx.Batch) { b.Queue(pruneSQL, prune.Rows).QueryRow(db.Into(&deleted)) })
	if err != nil {
		return 0, fmt.Errorf("records: prune: %w", err)
	}
	return deleted, nil
}

func (s *Store) sweepBatch(ctx context.Context) (swept int, err error) {
	err = db.Write(ctx, s.prunePool(), func(b *pgx.Batch) { b.Queue(sweepSQL, prune.Rows).QueryRow(db.Into(&swept)) })
	if err != nil {
		return 0, fmt.Errorf("records: sweep: %w", err)
	}
	return swept, nil
}

// prunePool keeps pruning out of the queue for an exhausted pool. There it would delete one batch in the
// time that all the waiting handlers take to make a record each, and so fall behind at any pace. While
// commits are stalled it leaves the store's own connections alone, since it would only hang on to one.
func (s *Store) prunePool() db.Pool {
	if stat := s.pool.Stat(); stat.AcquiredConns() >= stat.MaxConns() && !s.gate.Shut() {
		return s.sparePool()
	}
	return s.pool
}
