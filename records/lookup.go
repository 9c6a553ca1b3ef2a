package records

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/payonce/payonce/hashing"
	"github.com/payonce/payonce/internal/db"
)

// The sizes of a page of [Store.List].
const (
	defaultLimit = 100
	maxLimit     = 10_000
)

// Filter selects records. Fields left empty match all.
type Filter struct {
	State      State
	Scope      string
	ResourceID string
	// Route is the method and the template, as in "POST /v1/payouts".
	Route string
	// Since and Before bound the time at which the record was created.
	Since, Before time.Time
	// Unfinished selects the records that are unknown or [Record.HalfDone]. With State set to
	// Released, that leaves the half-done ones.
	Unfinished bool
	// Resumable selects the unfinished records that are [Record.Resumable].
	Resumable bool
	// Canceled selects the records that are [Record.Canceled].
	Canceled bool
	// After continues a listing after this record.
	After *Record
	// Limit is the size of a page. Default 100. A value above 10,000 is treated as 10,000, and a
	// negative one is an error.
	Limit int
}

// revivedSQL is true if a renewal, an ending or a step came after the lease had lapsed. A lease
// that ends before its record was created has been edited by hand, and is ignored.
const revivedSQL = `EXISTS (SELECT ` + marksSQL + ` AND kind = 'revived' AND attempt = r.attempts)
	OR coalesce(r.expires_at IS NULL AND ` + leaseUntilSQL + ` BETWEEN r.created_at AND greatest(
		CASE WHEN r.state <> 'running' THEN r.updated_at END,
		(SELECT max(finished_at) FROM payonce.idempotency_steps WHERE key_hash = r.key_hash),
		(SELECT max(marked_at) ` + marksSQL + `)), false)`

const requestSavedSQL = `EXISTS (SELECT ` + resumesSQL + ` AND request IS NOT NULL OFFSET 0)`

const recordSQL = `
SELECT r.key_hash, r.request_hash, r.scope, r.route, ` + stateSQL + `, r.attempts, r.effect, ` + rerunnableSQL + `,
	coalesce(r.response_status, 0), coalesce(r.resource_id, ''), r.created_at, r.updated_at, r.expires_at, ` + leaseUntilSQL + `,
	` + progressColumns + `, ` + revivedSQL + `, r.state = 'running',
	` + requestSavedSQL + `, coalesce((SELECT tries ` + resumesSQL + `), 0), ` + nextResumeSQL + `,
	(SELECT array_agg(i.resource_id ORDER BY i.resource_id) ` + moreIDsSQL + `),
	(SELECT json_agg(json_build_object('state', state, 'attempt', attempt, 'by', resolved_by, 'reason', reason, 'at', resolved_at) ORDER BY resolved_at)
		FROM payonce.idempotency_resolutions WHERE key_hash = r.key_hash AND resolved_at >= r.created_at)
FROM payonce.idempotency_records r WHERE `

const getSQL = recordSQL + `r.key_hash = $1`

// Get returns one record, or [ErrNotFound]. hashing.Key(scope, key) gives the hash.
func (s *Store) Get(ctx context.Context, key hashing.KeyHash) (Record, error) {
	found, err := s.query(ctx, getSQL, key[:])
	if err != nil {
		return Record{}, err
	}
	if len(found) == 0 {
		return Record{}, ErrNotFound
	}
	return found[0], nil
}

// List returns matching records, oldest first. Running and unfinished records and resource ids
// are indexed. Any other filter reads the whole table.
func (s *Store) List(ctx context.Context, f Filter) ([]Record, error) {
	if f.State != "" && !f.State.valid() {
		return nil, fmt.Errorf("records: Filter.State is %q; use running, finished, released or unknown", f.State)
	}
	if f.Limit < 0 {
		return nil, fmt.Errorf("records: Filter.Limit is %d; leave it zero for the default", f.Limit)
	}
	where, args := `true`, pgx.NamedArgs{"limit": min(cmp.Or(f.Limit, defaultLimit), maxLimit)}
	f.Unfinished = f.Unfinished || f.Resumable
	if f.State == Running || f.State == Unknown || f.Unfinished {
		where += ` AND r.expires_at IS NULL`
	}
	if f.Unfinished {
		where += ` AND ` + stateSQL + ` <> 'running'`
	}
	if f.State != "" {
		where, args["state"] = where+` AND `+stateSQL+` = @state`, string(f.State)
	}
	if f.Resumable {
		where += ` AND ` + requestSavedSQL + ` AND ` + rerunnableSQL
	}
	if f.Canceled {
		canceled := canceledFingerprint()
		where, args["canceled"] = where+` AND r.request_hash = @canceled`, canceled[:]
	}
	if f.Scope != "" {
		where, args["scope"] = where+` AND r.scope = @scope`, db.Text(f.Scope)
	}
	if f.Route != "" {
		where, args["route"] = where+` AND r.route = @route`, db.Text(f.Route)
	}
	if !f.Since.IsZero() {
		where, args["since"] = where+` AND r.created_at >= @since`, f.Since
	}
	if !f.Before.IsZero() {
		where, args["before"] = where+` AND r.created_at < @before`, f.Before
	}
	if f.ResourceID != "" {
		where, args["resource"] = where+` AND `+hasResourceSQL, db.Text(f.ResourceID)
	}
	if f.After != nil {
		where += ` AND (r.created_at, r.key_hash) > (@created, @key)`
		args["created"], args["key"] = f.After.CreatedAt, f.After.KeyHash[:]
	}
	return s.query(ctx, recordSQL+where+` ORDER BY r.created_at, r.key_hash LIMIT @limit`, args)
}

func (s *Store) query(ctx context.Context, sql string, args ...any) (found []Record, err error) {
	err = s.readVisible(ctx, func(b *pgx.Batch) { b.Queue(sql, args...).Query(db.Collect(&found, scanRecord)) })
	if err != nil {
		return nil, fmt.Errorf("records: look up: %w", err)
	}
	return found, nil
}

func scanRecord(row pgx.CollectableRow) (Record, error) {
	var r Record
	var key, fingerprint []byte
	var expires, lease, nextResume pgtype.Timestamptz
	err := row.Scan(&key, &fingerprint, &r.Scope, &r.Route, &r.State, &r.Attempts, &r.MayHaveEffect, &r.Rerunnable,
		&r.Status, &r.ResourceID, &r.CreatedAt, &r.UpdatedAt, &expires, &lease,
		&r.Steps, &r.Begun, &r.Unmarked, &r.Revived, &r.Lapsed, &r.RequestSaved, &r.Tries, &nextResume, &r.MoreResourceIDs, &r.Decisions)
	copy(r.KeyHash[:], key)
	copy(r.Fingerprint[:], fingerprint)
	r.ExpiresAt, r.LeaseUntil = expires.Time, lease.Time
	r.Resumable, r.Canceled = r.RequestSaved && r.Rerunnable, r.Fingerprint == canceledFingerprint()
	if r.Resumable && r.State != Running {
		r.NextResume = nextResume.Time
	}
	r.Lapsed = r.Lapsed && r.State == Unknown
	r.MayHaveEffect = r.MayHaveEffect || r.State == Unknown
	return r, err
}
