package records

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/payonce/payonce/internal/db"
	"github.com/payonce/payonce/internal/schedule"
)

const maxDue = 1000

const (
	// pauseSQL doubles backoff with each try, up to 5 minutes. A byte of the key's hash shortens it by
	// up to half, so that records which failed together drift apart.
	pauseSQL = `least(backoff * 2 ^ least(tries, 30), greatest(backoff, 300e6)) * (1 - get_byte(key_hash, tries % 32) / 510.0)
		* interval '1 microsecond'`

	// resumeAtSQL is when a resumable record is due. One whose process died is due as soon as its lease
	// lapses, unless it was being resumed: then it may be what kills the process.
	resumeAtSQL = `least(hurried_at, CASE
		WHEN NOT unreported THEN greatest(updated_at, tried_at) + pause
		WHEN tries > 0 THEN greatest(lease_until, tried_at) + pause / 2
		ELSE lease_until END)`

	// nextResumeSQL is resumeAtSQL for the record r, by the Backoff of its last try. It is NULL if that
	// is needed and there has been no try.
	nextResumeSQL = `(SELECT ` + resumeAtSQL + ` FROM (
		SELECT tries, tried_at, hurried_at, r.updated_at, r.state = 'running' AS unreported, ` + leaseUntilSQL + ` AS lease_until,
			CASE WHEN backoff IS NOT NULL THEN ` + pauseSQL + ` END AS pause ` + resumesSQL + `) q)`
)

// dueSQL reads only the unsettled records, through the index on expires_at, so its cost does not
// depend on how many have finished.
//
// An attempt that never reported its end may be alive and cut off. It is quiet only after its
// deadline, and after the time for which its response would be saved in the background.
//
// Fewest tries go first, so that records that keep failing hold up no others. Among equals the
// order is random, so that processes do not all reach for the same record.
const dueSQL = `
SELECT key_hash, route, resumable, attempts, tries, updated_at
FROM (
	SELECT r.key_hash, r.route, r.attempts, r.updated_at, ` + stateSQL + ` AS state, r.state = 'running' AS unreported,
		` + leaseUntilSQL + ` AS lease_until, ` + attemptDeadlineSQL + ` AS deadline,
		coalesce(q.saved, false) AND ` + rerunnableSQL + ` AS resumable,
		q.tried_at, q.hurried_at, coalesce(q.tries, 0) AS tries, $3::bigint AS backoff
	FROM payonce.idempotency_records r LEFT JOIN LATERAL (
		SELECT request IS NOT NULL AS saved, tries, tried_at, hurried_at, held_until, held_attempt ` + resumesSQL + ` OFFSET 0) q ON true
	WHERE r.expires_at IS NULL AND r.route = ANY ($1::text[] || $2::text[])
		AND (q.held_until > now() AND q.held_attempt = r.attempts) IS NOT TRUE
	OFFSET 0
) r, LATERAL (SELECT ` + pauseSQL + ` AS pause) p
WHERE state <> 'running' AND CASE
	WHEN resumable THEN route = ANY ($1) AND now() >= ` + resumeAtSQL + `
	ELSE route = ANY ($2) AND state = 'unknown' AND now() >= greatest(tried_at + pause, $4::bigint * interval '1 microsecond' + CASE
		WHEN unreported THEN greatest(deadline + $5::bigint * interval '1 microsecond', lease_until)
		ELSE updated_at END)
	END
ORDER BY tries, random() LIMIT $6`

// resumesSQL selects the row of the unsettled record r.
const resumesSQL = ` FROM payonce.idempotency_resumes
	WHERE key_hash = r.key_hash AND record_created_at = r.created_at AND r.expires_at IS NULL`

// Due returns up to 1,000 records that are due, and reserves none of them; see Try.
func (s privateStore) Due(ctx context.Context, query schedule.Query) (due []schedule.Due, err error) {
	err = s.readVisible(ctx, func(b *pgx.Batch) {
		// Every record is unsettled at first, and leaves a dead entry in that part of the index. A plain
		// index scan marks those, and skips them from then on. A bitmap scan would visit them all until
		// the next vacuum.
		db.QueueBitmapScansOff(b)
		b.Queue(dueSQL, column(query.Resume, db.Text), column(query.Reconcile, db.Text),
			query.Backoff.Microseconds(), query.Quiet.Microseconds(), maxBacklogAge.Microseconds(), maxDue).Query(db.Collect(&due, scanDue))
	})
	if err != nil {
		return nil, fmt.Errorf("records: find due records: %w", err)
	}
	for i := range due {
		due[i].Backoff = query.Backoff
	}
	return due, nil
}

func scanDue(row pgx.CollectableRow) (due schedule.Due, err error) {
	var key []byte
	err = row.Scan(&key, &due.Route, &due.Resumable, &due.Attempts, &due.Tries, &due.UpdatedAt)
	copy(due.KeyHash[:], key)
	return due, err
}

const (
	// stillResumableSQL is needed because a window can close, or a request be erased, with no change to
	// the record's version.
	stillResumableSQL = `SELECT ` + requestSavedSQL + ` AND ` + rerunnableSQL + ` FROM payonce.idempotency_records r WHERE key_hash = $1`

	hurrySQL = `UPDATE payonce.idempotency_resumes SET hurried_at = coalesce(hurried_at, now()) WHERE key_hash = $1`
)

// ResumeNow ends the pause before the next try at a record that is [Record.Resumable] and not running.
// A resumer that has its route then finds it within its Interval. If that try fails too, the pauses go
// on as before. As with [Store.Resolve], the error is [ErrChanged] if the record is no longer as seen.
func (s *Store) ResumeNow(ctx context.Context, seen Record) error {
	if !seen.Resumable || seen.State == Running {
		return errors.New("records: only a record that is Resumable and not running can be resumed now")
	}
	stillResumable := func(ctx context.Context, tx pgx.Tx) error {
		var resumable bool
		err := tx.QueryRow(ctx, stillResumableSQL, db.PlanEachTime, seen.KeyHash[:]).Scan(&resumable)
		if err == nil && !resumable {
			return ErrChanged
		}
		return err
	}
	return s.decide(ctx, "resume now", seen, stillResumable, func(b *pgx.Batch) { b.Queue(hurrySQL, seen.KeyHash[:]) })
}
