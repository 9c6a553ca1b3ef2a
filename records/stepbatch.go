package records

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payonce/payonce/internal/db"
)

// stepWrite is one of the two commits around an outside call: the mark before it, or its result.
type stepWrite struct {
	claim *Claim
	name  string // as it is stored
	// A mark has a kind of call, and the time by which that must end.
	call     string
	deadline time.Time
	// result is sealed. It is nil for a mark.
	result []byte
}

func (w stepWrite) timeLeftMicros() int64 {
	if w.result != nil {
		return 0
	}
	return time.Until(w.deadline).Microseconds()
}

// queue writes w by itself. It waits for the record's lock, and raises notOwner if the claim was replaced.
func (w stepWrite) queue(b *pgx.Batch) {
	c := w.claim
	if w.result != nil {
		b.Queue(resaveStepSQL, c.key(), c.token(), w.name, c.attempt, w.result)
		b.Queue(unmarkSQL, c.key(), w.name)
		return
	}
	if w.call == callOnce {
		b.Queue(hideWindowSQL, c.key(), c.token()) // before the fence, as in queueResourceID
	}
	c.queueFence(b)
	b.Queue(markSQL, c.key(), w.name, w.call, w.timeLeftMicros())
}

// writeStep tries a shared batch first. If that failed or skipped the record, it goes on alone, where it
// may wait for a lock, learns whether it was replaced, and can fail nobody else. Both kinds of write are
// safe to repeat, so it does not matter if the batch did commit. It outlasts ctx.
func (s *Store) writeStep(ctx context.Context, w stepWrite) error {
	ctx, since := context.WithoutCancel(ctx), time.Now()
	if !w.claim.unshared {
		written, err := s.stepWrites.Do(ctx, w)
		if written || db.Code(err) == notOwner {
			return fenceError(err)
		}
	}
	ctx, cancel := context.WithDeadline(ctx, since.Add(db.Budget))
	defer cancel()
	return fenceError(db.Retry(ctx, func(ctx context.Context) error { return db.Write(ctx, s.resultPool(), w.queue) }))
}

// writeStepsSQL writes a batch of marks and results, and returns the positions of those that it wrote.
//
// owned is the fence. It share-locks each record until the commit, so a takeover comes wholly before or
// after, and a claim that was replaced matches no row. It skips locked records, so the batch does not wait
// for a takeover, and cannot deadlock with one. It also skips the mark of a StepOnce whose window
// hideWindowsSQL has not hidden.
const writeStepsSQL = `
WITH owned AS MATERIALIZED (
	SELECT w.*, r.*
	FROM unnest($1::bytea[], $2::bytea[], $3::text[], $4::text[], $5::bigint[], $6::bytea[])
		WITH ORDINALITY AS w(key, token, name, call, time_left, result, n),
	LATERAL (
		SELECT created_at, attempts FROM payonce.idempotency_records
		WHERE key_hash = w.key AND owner = w.token AND state = 'running' AND (w.call <> 'once' OR rerun_until IS NULL)
		FOR SHARE SKIP LOCKED) r
), marked AS (` + insertMarkSQL + `
	SELECT key, created_at, 'step', name, attempts, call, call <> 'own', clock_timestamp() + time_left * interval '1 microsecond'
	FROM owned WHERE result IS NULL ORDER BY key, name` + updateMarkSQL + `
), saved AS (
	INSERT INTO payonce.idempotency_steps (key_hash, name, attempt, result)
	SELECT key, name, attempts, result FROM owned WHERE result IS NOT NULL ORDER BY key, name
	ON CONFLICT DO NOTHING
), unmarked AS (
	DELETE FROM payonce.idempotency_marks WHERE ctid = ANY (ARRAY(
		SELECT m.ctid FROM owned o, LATERAL (
			SELECT ctid FROM payonce.idempotency_marks
			WHERE key_hash = o.key AND record_created_at = o.created_at AND kind = 'step' AND name = o.name OFFSET 0) m
		WHERE o.result IS NOT NULL))
)
SELECT coalesce(array_agg(n), '{}') FROM owned`

// hideWindowsSQL is hideWindowSQL for a batch, and skips locked records. A record is there once for each
// of its parallel steps.
const hideWindowsSQL = `
WITH was AS MATERIALIZED (
	SELECT r.* FROM (SELECT DISTINCT * FROM unnest($1::bytea[], $2::bytea[])) AS w(key, token), LATERAL (
		SELECT ctid, key_hash, created_at, attempts, rerun_until FROM payonce.idempotency_records
		WHERE key_hash = w.key AND owner = w.token AND state = 'running' AND rerun_until IS NOT NULL
		FOR NO KEY UPDATE SKIP LOCKED) r
), hidden AS (
	UPDATE payonce.idempotency_records SET rerun_until = NULL WHERE ctid = ANY (ARRAY(SELECT ctid FROM was))
	RETURNING key_hash
)
INSERT INTO payonce.idempotency_marks (key_hash, record_created_at, kind, attempt, deadline)
SELECT key_hash, created_at, 'window', attempts, rerun_until FROM was WHERE key_hash IN (SELECT key_hash FROM hidden)
ON CONFLICT (key_hash, record_created_at, kind, name) DO UPDATE SET deadline = excluded.deadline`

// sendStepWrites reports for each write whether it is durable.
func (s *Store) sendStepWrites(ctx context.Context, all []stepWrite) ([]bool, error) {
	if len(all) == 1 {
		return []bool{true}, db.Write(ctx, s.resultPool(), all[0].queue)
	}
	key := func(w stepWrite) []byte { return w.claim.key() }
	token := func(w stepWrite) []byte { return w.claim.token() }
	var positions []int64
	err := db.Write(ctx, s.resultPool(), func(b *pgx.Batch) {
		if once := only(all, func(w stepWrite) bool { return w.call == callOnce }); len(once) > 0 {
			b.Queue(hideWindowsSQL, column(once, key), column(once, token))
		}
		b.Queue(writeStepsSQL, column(all, key), column(all, token),
			column(all, func(w stepWrite) string { return w.name }),
			column(all, func(w stepWrite) string { return w.call }),
			column(all, stepWrite.timeLeftMicros),
			column(all, func(w stepWrite) []byte { return w.result }),
		).QueryRow(db.Into(&positions))
	})
	written := make([]bool, len(all))
	for _, n := range positions {
		written[n-1] = true
	}
	return written, err
}
