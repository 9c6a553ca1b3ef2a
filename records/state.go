package records

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/payonce/payonce/hashing"
	"github.com/payonce/payonce/internal/db"
)

// State is where a record stands.
type State string

const (
	// Running has an attempt with a live lease.
	Running State = "running"
	// Finished has its one response.
	Finished State = "finished"
	// Released may be run again by a retry.
	Released State = "released"
	// Unknown may or may not have had its effect. It is never pruned.
	Unknown State = "unknown"
)

// stateSQL is the state of the record r at this moment. A dead process cannot write "unknown",
// so it is worked out from the database's clock.
const stateSQL = `CASE
	WHEN r.state = 'running' AND now() >= ` + leaseUntilSQL + ` THEN 'unknown'
	WHEN r.state = 'released' AND r.effect AND NOT ` + rerunnableSQL + ` THEN 'unknown'
	ELSE r.state END`

// leaseUntilSQL is the end of the record r's lease: the later of the claim's own, and the last
// renewal by the present owner. A former owner's renewals do not count.
const leaseUntilSQL = `greatest(r.lease_until,
	(SELECT l.lease_until FROM payonce.idempotency_leases l WHERE l.key_hash = r.key_hash AND l.owner = r.owner))`

// lookupSQL finds the record for w.key. OFFSET 0 keeps it one index probe per key, and large
// responses are left out so that a batch's reply stays bounded.
const lookupSQL = `LATERAL (
	SELECT r.owner, r.request_hash, ` + stateSQL + ` AS state, r.attempts, r.effect,
		` + rerunnableSQL + ` AS rerunnable, r.response_status,
		CASE WHEN octet_length(r.response) <= 16384 THEN r.response END AS response,
		octet_length(r.response) AS size,
		coalesce(r.expires_at, now() + r.retention) AS kept_until
	FROM payonce.idempotency_records r WHERE r.key_hash = w.key OFFSET 0)`

const lookupColumns = `request_hash, state, attempts, effect, rerunnable, response_status, response, size, kept_until`

// Found is what a request learns about a record that it does not own.
type Found struct {
	Fingerprint hashing.Fingerprint
	State       State
	// MayHaveEffect says that some attempt may have had an effect.
	MayHaveEffect bool
	// Rerunnable says that the record was claimed as safe to rerun, and its window is open.
	Rerunnable bool
	// Response is the stored answer, if there is one and the fingerprints agree. Waiters
	// share it, so it must not be modified.
	Response *Response
	// KeptUntil is a time before which the record will not be pruned.
	KeptUntil time.Time
	// Attempts counts the record's claims so far.
	Attempts int
	// Canceled says that [Store.Cancel] finished the record before anything ran. It has no response.
	Canceled bool
	// Unused says that the record was released with no effect and has no step, so its key can still be
	// canceled. Only [Store.Find] sets it.
	Unused bool
}

// lookupRow holds lookupColumns. All are NULL when there is no record.
type lookupRow struct {
	fingerprint []byte
	state       pgtype.Text
	attempts    pgtype.Int4
	effect      pgtype.Bool
	rerunnable  pgtype.Bool
	status      pgtype.Int2
	response    []byte
	size        pgtype.Int4
	keptUntil   pgtype.Timestamptz
}

func (r *lookupRow) targets() []any {
	return []any{&r.fingerprint, &r.state, &r.attempts, &r.effect, &r.rerunnable, &r.status, &r.response, &r.size, &r.keptUntil}
}

// large reports whether the record has a response that did not come with the row.
func (r *lookupRow) large() bool { return r.size.Valid && r.response == nil }

// found decodes a row for a request with the given fingerprint, and reads its response if that is large.
func (s *Store) found(ctx context.Context, key hashing.KeyHash, want hashing.Fingerprint, row *lookupRow) (Found, error) {
	f, answers, err := s.decode(key, want, row)
	if answers && err == nil {
		err = holdResponse(ctx, row)
	}
	if answers && err == nil && row.large() {
		f.Response, err = s.largeResponse(ctx, key, row)
	}
	return f, err
}

// decode is found without any further read. answers says that the record has a response for the request.
func (s *Store) decode(key hashing.KeyHash, want hashing.Fingerprint, row *lookupRow) (f Found, answers bool, err error) {
	f = Found{
		State:         State(row.state.String),
		MayHaveEffect: row.effect.Bool || State(row.state.String) == Unknown,
		Rerunnable:    row.rerunnable.Bool,
		KeptUntil:     row.keptUntil.Time,
		Attempts:      int(row.attempts.Int32),
	}
	copy(f.Fingerprint[:], row.fingerprint)
	if len(row.fingerprint) != len(f.Fingerprint) || !f.Fingerprint.Known() || !f.State.valid() {
		return Found{}, false, fmt.Errorf("%w: unknown fingerprint version or state", ErrUnreadable)
	}
	f.Canceled = f.Fingerprint == canceledFingerprint()
	if f.Canceled || f.Fingerprint != want || !row.status.Valid || f.State == Released {
		return f, false, nil
	}
	if !row.large() {
		f.Response, err = s.openResponse(key, row.status.Int16, row.response)
	}
	return f, true, err
}

func (s State) valid() bool {
	return s == Running || s == Finished || s == Released || s == Unknown
}

const readSQL = `SELECT ` + lookupColumns + `
FROM unnest($1::bytea[]) WITH ORDINALITY AS w(key, n) LEFT JOIN ` + lookupSQL + ` r ON true ORDER BY n`

// read returns one row per key, in order.
func (s *Store) read(ctx context.Context, keys [][]byte) ([]lookupRow, error) {
	found := make([]lookupRow, len(keys))
	err := s.readDurable(ctx, func(b *pgx.Batch) {
		b.Queue(readSQL, keys).Query(db.Each(found, (*lookupRow).targets))
	})
	return found, err
}
