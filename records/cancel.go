package records

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/payonce/payonce/hashing"
	"github.com/payonce/payonce/internal/db"
)

// A canceled key is a finished record with the status 410 and a fingerprint that no request has. The
// first release knows nothing of canceling, and refuses such a key as reused.
func canceledFingerprint() hashing.Fingerprint {
	return hashing.Fingerprint([]byte("\x01payonce: this key was canceled. "))
}

const (
	// unusedSQL is true if the record r was released with no effect. An operator's release clears
	// the effect, but leaves the finished steps.
	unusedSQL = `r.state = 'released' AND NOT r.effect
	AND NOT EXISTS (SELECT FROM payonce.idempotency_steps s WHERE s.key_hash = r.key_hash OFFSET 0)`

	isUnusedSQL = `SELECT EXISTS (SELECT FROM payonce.idempotency_records r WHERE key_hash = $1 AND ` + unusedSQL + `)`

	// cancelNewSQL races a claim for the primary key, and cancelUnusedSQL races a reclaim for the
	// row's lock. So exactly one of the cancellation and the request wins.
	cancelNewSQL = `
INSERT INTO payonce.idempotency_records (key_hash, request_hash, retention, scope, route, state, response_status, attempts, expires_at)
SELECT $1, $2, retention, $4, $5, 'finished', 410, 0, now() + retention
FROM (SELECT $3::bigint * interval '1 microsecond' AS retention) r
WHERE NOT EXISTS (SELECT FROM payonce.idempotency_records WHERE key_hash = $1)
ON CONFLICT (key_hash) DO NOTHING`

	cancelUnusedSQL = `
WITH canceled AS (
	UPDATE payonce.idempotency_records r SET
		state = 'finished', request_hash = $2, response_status = 410, response = NULL, owner = NULL, updated_at = now(),
		retention = $3::bigint * interval '1 microsecond', expires_at = now() + $3::bigint * interval '1 microsecond'
	WHERE key_hash = $1 AND ` + unusedSQL + `
	RETURNING key_hash
)
DELETE FROM payonce.idempotency_resumes WHERE key_hash = $1 AND EXISTS (SELECT FROM canceled)`
)

// Find returns what a request may be told about a key, whatever its fingerprint, or [ErrNotFound].
// It writes nothing, and sees only what is durable.
//
// Applications have no use for it. They mount the Status handler of their adapter, or call [Store.Get].
func (s *Store) Find(ctx context.Context, key hashing.KeyHash) (Found, error) {
	return s.findAfter(ctx, key, func(*pgx.Batch) {}, func(*lookupRow, bool) bool { return true })
}

// Cancel makes sure that a key cannot run for req.Retention, if it has no record or is
// [Found.Unused]. Any other key is left as it is. Either way it returns the record as it then stands.
//
// Applications have no use for it. They mount the Status handler of their adapter.
func (s *Store) Cancel(ctx context.Context, req Request) (Found, error) {
	if req.Retention <= 0 {
		return Found{}, errors.New("records: Request.Retention must be positive")
	}
	key, fingerprint, retention := req.KeyHash[:], canceledFingerprint(), req.Retention.Microseconds()
	cancel := func(b *pgx.Batch) {
		b.Queue(cancelNewSQL, key, fingerprint[:], retention, db.Text(req.Scope), db.Text(req.Route))
		b.Queue(cancelUnusedSQL, key, fingerprint[:], retention)
	}
	// The record may have been pruned or released between two of the statements.
	return s.findAfter(ctx, req.KeyHash, cancel, func(row *lookupRow, unused bool) bool { return row.state.Valid && !unused })
}

// findAfter runs statements that are safe to repeat and then reads the record, until that is as wanted.
func (s *Store) findAfter(ctx context.Context, key hashing.KeyHash, first func(*pgx.Batch), wanted func(row *lookupRow, unused bool) bool) (Found, error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), db.Budget)
	defer cancel()
	rows, unused := make([]lookupRow, 1), false
	err := db.Retry(ctx, func(ctx context.Context) error {
		err := db.Write(ctx, s.gate, func(b *pgx.Batch) {
			first(b)
			b.Queue(readSQL, [][]byte{key[:]}).Query(db.Each(rows, (*lookupRow).targets))
			b.Queue(isUnusedSQL, key[:]).QueryRow(db.Into(&unused))
		})
		unused = unused && State(rows[0].state.String) == Released && !rows[0].effect.Bool
		if err == nil && !wanted(&rows[0], unused) {
			return ErrChanged
		}
		return err
	})
	switch {
	case err != nil:
		return Found{}, fmt.Errorf("records: find: %w", err)
	case !rows[0].state.Valid:
		return Found{}, ErrNotFound
	}
	var own hashing.Fingerprint
	copy(own[:], rows[0].fingerprint)
	found, err := s.found(ctx, key, own, &rows[0])
	found.Unused = unused
	return found, err
}
