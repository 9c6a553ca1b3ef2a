package records

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payonce/payonce/hashing"
	"github.com/payonce/payonce/internal/batch"
	"github.com/payonce/payonce/internal/db"
	"github.com/payonce/payonce/internal/private"
	"github.com/payonce/payonce/internal/watchdog"
)

// Request asks for the right to run a handler. Its policy is stored with the claim, so that a
// deploy cannot change the terms of an old attempt.
type Request struct {
	KeyHash     hashing.KeyHash
	Fingerprint hashing.Fingerprint
	// Scope and Route are stored for operators.
	Scope, Route string
	// Lease is how long the claim outlives an owner that died. Required.
	Lease time.Duration
	// Retention is how long the record is kept once it has ended. Required.
	Retention time.Duration
	// RerunWindow is how long after the first attempt the handler is safe to run again.
	// Zero means that it is not.
	RerunWindow time.Duration
	// TimeLimit is how long after the claim its handler may still be running.
	TimeLimit time.Duration
	// Saved, if set, is encrypted and commits with the claim, so that the record can be resumed.
	Saved *SavedRequest
	// OnLost is called, on another goroutine and perhaps more than once, when the lease has
	// lapsed or the attempt was replaced. It must not block.
	OnLost func(replaced bool)
}

// Claim is one attempt's ownership of a record. Every write it makes is conditional on its
// random token. Its lease is renewed until it is completed or [Claim.Abandon] is called.
type Claim struct {
	claimPart

	store   *Store
	req     Request
	owner   token
	sealed  []byte // req.Saved, or nil
	attempt int32
	// continues says that the claim is for a record that may have had an effect, and for no other.
	continues   bool
	unshared    bool // see batch.WithUnshared
	earlier     history
	failedSteps []BegunStep
	watchdog    *watchdog.Watchdog
}

// Attempt counts the record's claims, from 1.
func (c *Claim) Attempt() int { return int(c.attempt) }

func (s *Store) newClaim(ctx context.Context, req Request) (_ *Claim, err error) {
	if req.Lease <= 0 || req.Retention <= 0 || req.RerunWindow < 0 {
		return nil, errors.New("records: Request.Lease and Retention must be positive, and RerunWindow not negative")
	}
	req.Scope, req.Route = db.Text(req.Scope), db.Text(req.Route)
	c := &Claim{store: s, req: req, owner: newToken(max(req.TimeLimit, 0)), attempt: 1, unshared: batch.Unshared(ctx)}
	c.claimPart = private.New(privateClaim{c})
	if req.Saved != nil {
		c.sealed, err = s.sealRequest(req)
	}
	return c, err
}

// Claim creates the record and returns a durable claim on it. If the record exists it writes
// nothing, and returns a nil claim and what it found.
//
// It takes at most a few seconds, and outlasts ctx: a claim dropped halfway would be an unknown
// outcome for a handler that never ran.
func (s *Store) Claim(ctx context.Context, req Request) (*Claim, Found, error) {
	c, err := s.newClaim(ctx, req)
	if err != nil {
		return nil, Found{}, err
	}
	ctx, since := context.WithoutCancel(ctx), time.Now()
	row, sent, err := c.insert(ctx, since)
	switch {
	case err != nil:
		if sent {
			s.undoLater(undo{c, func(b *pgx.Batch) { c.queueInsert(b) }})
		}
		return nil, Found{}, fmt.Errorf("records: claim: %w", err)
	case row.owned:
		c.startRenewing(since)
		return c, Found{}, nil
	}
	if row.large() { // its response takes a second read, from the same budget
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, since.Add(db.Budget))
		defer cancel()
	}
	found, err := s.found(ctx, req.KeyHash, req.Fingerprint, &row.lookupRow)
	return nil, found, err
}

var errLostRace = errors.New("the claim lost to an insert that it could not yet see")

// insert creates the record, or reads the one that exists. It is safe to repeat: after a lost
// reply, the next try finds its own token. sent reports whether any try may have reached Postgres,
// in which case a failed claim must be undone.
func (c *Claim) insert(ctx context.Context, since time.Time) (row claimRow, sent bool, err error) {
	alone := false
	try := func(ctx context.Context) (err error) {
		if err := c.store.gate.Pass(ctx); err != nil {
			return err
		}
		if alone {
			row, err = c.store.claims.DoAlone(ctx, c)
		} else {
			row, err = c.store.claims.Do(ctx, c)
		}
		sent = sent || !errors.Is(err, batch.ErrNotSent)
		// One bad row makes Postgres refuse a whole batch. After any error from Postgres, each
		// member therefore retries alone, and only the bad one fails again.
		alone = alone || db.Code(err) != ""
		// The row was neither inserted nor found, so a concurrent insert committed after this
		// statement took its snapshot. The next try will see it.
		if err == nil && !row.owned && !row.state.Valid {
			return errLostRace
		}
		return err
	}
	// The first try runs without a deadline of its own, since the batcher has one. That saves most
	// requests a timer.
	if !c.store.gate.Shut() && try(ctx) == nil {
		return row, sent, nil
	}
	ctx, cancel := context.WithDeadline(ctx, since.Add(db.Budget))
	defer cancel()
	err = db.Retry(ctx, try)
	return row, sent, err
}

// claimSQL claims a batch of keys, and returns for each whether the caller owns it, and the record
// if one existed. The primary key lets only one of several concurrent inserts succeed, so only one
// request becomes the owner.
//
// It reads first and inserts only what it did not find, because ON CONFLICT waits for any open
// write to the row. Inserting in key order keeps two batches from deadlocking.
const claimSQL = `
WITH wanted AS MATERIALIZED (
	SELECT w.*, r.*
	FROM unnest($1::bytea[], $2::bytea[], $3::bytea[], $4::text[], $5::text[], $6::bigint[], $7::bigint[], $8::bigint[])
		WITH ORDINALITY AS w(key, fingerprint, token, scope, route, lease, retention, rerun, n)
	LEFT JOIN ` + lookupSQL + ` r ON true
), claimed AS (
	INSERT INTO payonce.idempotency_records
		(key_hash, request_hash, owner, state, scope, route, lease_until, retention, rerun_until)
	SELECT key, fingerprint, token, 'running', scope, route, now() + lease * interval '1 microsecond',
		retention * interval '1 microsecond', now() + nullif(rerun, 0) * interval '1 microsecond'
	FROM wanted WHERE state IS NULL ORDER BY key
	ON CONFLICT (key_hash) DO NOTHING
	RETURNING owner
)
SELECT coalesce(owner = token, token IN (SELECT owner FROM claimed)), ` + lookupColumns + `
FROM wanted ORDER BY n`

type claimRow struct {
	owned bool // the record carries this claim's token
	lookupRow
}

func (r *claimRow) targets() []any { return append([]any{&r.owned}, r.lookupRow.targets()...) }

func (s *Store) sendClaims(ctx context.Context, claims []*Claim) ([]claimRow, error) {
	// Fail at once instead of waiting for the gate to open. A caller that timed out during such a
	// wait could not tell that nothing was sent, and would undo a claim that was never made.
	if s.gate.Shut() {
		return nil, db.ErrShut
	}
	rows := make([]claimRow, len(claims))
	if len(claims) == 1 {
		inserted, err := s.insertOne(ctx, claims[0])
		rows[0].owned = inserted
		if inserted || (err != nil && !db.Conflict(err)) {
			return rows, err
		}
		// The key exists, or the insert met a conflict. claimSQL handles both.
	}
	err := db.Write(ctx, s.gate, func(b *pgx.Batch) {
		b.Queue(claimSQL,
			column(claims, (*Claim).key),
			column(claims, func(c *Claim) []byte { return c.req.Fingerprint[:] }),
			column(claims, (*Claim).token),
			column(claims, func(c *Claim) string { return c.req.Scope }),
			column(claims, func(c *Claim) string { return c.req.Route }),
			column(claims, (*Claim).leaseMicros),
			column(claims, func(c *Claim) int64 { return c.req.Retention.Microseconds() }),
			column(claims, func(c *Claim) int64 { return c.req.RerunWindow.Microseconds() }),
		).Query(db.Each(rows, (*claimRow).targets))
		queueSavedRequests(b, claims...)
	})
	return rows, err
}

// insertSQL is claimSQL for one new key. Without a batch to share it, setting up the larger
// statement costs more than the insert.
const insertSQL = `
INSERT INTO payonce.idempotency_records
	(key_hash, request_hash, owner, state, scope, route, lease_until, retention, rerun_until)
SELECT $1, $2, $3, 'running', $4, $5, now() + $6::bigint * interval '1 microsecond',
	$7::bigint * interval '1 microsecond', now() + nullif($8::bigint, 0) * interval '1 microsecond'
WHERE NOT EXISTS (SELECT FROM payonce.idempotency_records WHERE key_hash = $1)
ON CONFLICT (key_hash) DO NOTHING`

func (c *Claim) queueInsert(b *pgx.Batch) *pgx.QueuedQuery {
	return b.Queue(insertSQL, c.key(), c.req.Fingerprint[:], c.token(), c.req.Scope, c.req.Route,
		c.leaseMicros(), c.req.Retention.Microseconds(), c.req.RerunWindow.Microseconds())
}

func (s *Store) insertOne(ctx context.Context, c *Claim) (inserted bool, err error) {
	err = db.Send(ctx, s.gate, func(b *pgx.Batch) {
		c.queueInsert(b).Exec(db.Affected(&inserted))
		queueSavedRequests(b, c)
	})
	return inserted && err == nil, err
}

func (c *Claim) key() []byte        { return c.req.KeyHash[:] }
func (c *Claim) token() []byte      { return c.owner[:] }
func (c *Claim) leaseMicros() int64 { return c.req.Lease.Microseconds() }

// column is one array argument of a batched statement.
func column[Row, Value any](rows []Row, value func(Row) Value) []Value {
	values := make([]Value, len(rows))
	for i, row := range rows {
		values[i] = value(row)
	}
	return values
}
