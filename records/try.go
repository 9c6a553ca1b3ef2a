package records

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payonce/payonce/hashing"
	"github.com/payonce/payonce/internal/db"
	"github.com/payonce/payonce/internal/schedule"
	"github.com/payonce/payonce/internal/watchdog"
)

// tryHold is how long a try that died keeps other processes away from its record.
const tryHold = 15 * time.Second

// try is one process's turn at resuming or reconciling a record. It only spaces tries out and keeps
// them apart. It gives no right to run a handler, which still takes a [Claim].
type try struct {
	store       *Store
	due         schedule.Due
	fingerprint hashing.Fingerprint
	request     []byte
	watchdog    *watchdog.Watchdog
}

const (
	// trySQL matches on the number of tries that the caller saw, so only one process gets the turn.
	trySQL = `
INSERT INTO payonce.idempotency_resumes AS q (key_hash, record_created_at, tries, tried_at, held_until, held_attempt, backoff)
SELECT key_hash, created_at, $2::integer, now(), now() + $4::bigint * interval '1 microsecond', attempts, $5::bigint
FROM payonce.idempotency_records WHERE key_hash = $1 AND updated_at = $3 AND expires_at IS NULL
ON CONFLICT (key_hash, record_created_at) DO UPDATE SET
	tries = excluded.tries, tried_at = excluded.tried_at, held_until = excluded.held_until, held_attempt = excluded.held_attempt,
	backoff = excluded.backoff, hurried_at = NULL
WHERE q.tries + 1 = excluded.tries AND (q.held_until > now() AND q.held_attempt = excluded.held_attempt) IS NOT TRUE
RETURNING request, (SELECT request_hash FROM payonce.idempotency_records WHERE key_hash = $1)`

	renewTrySQL = `UPDATE payonce.idempotency_resumes SET held_until = now() + $3::bigint * interval '1 microsecond'
WHERE key_hash = $1 AND tries = $2 AND held_until IS NOT NULL`
	endTrySQL = `UPDATE payonce.idempotency_resumes SET held_until = NULL, tried_at = now() WHERE key_hash = $1 AND tries = $2`

	dropRequestSQL = `UPDATE payonce.idempotency_resumes SET request = NULL WHERE key_hash = $1`
)

// Try counts a try, before it starts, so that one which kills its process counts too. It returns
// [ErrChanged] if the record has changed, or another process has taken the turn.
//
// The turn is renewed until End. onLost is called, on another goroutine, if that fails.
func (s privateStore) Try(ctx context.Context, due schedule.Due, onLost func()) (*try, error) {
	t, since := &try{store: s.Store, due: due}, time.Now()
	var fingerprint []byte
	ctx, cancel := context.WithTimeout(ctx, db.Budget)
	defer cancel()
	err := db.Write(ctx, s.gate, func(b *pgx.Batch) {
		b.Queue(trySQL, t.key(), t.Number(), due.UpdatedAt, tryHold.Microseconds(), due.Backoff.Microseconds()).
			QueryRow(db.Into(&t.request, &fingerprint))
	})
	switch {
	case errors.Is(err, pgx.ErrNoRows), err == nil && due.Resumable && t.request == nil:
		return nil, ErrChanged
	case err != nil:
		return nil, fmt.Errorf("records: start a try: %w", err)
	}
	copy(t.fingerprint[:], fingerprint)
	t.watchdog = watchdog.Start(watchdog.Config{Tasks: s.tasks, TTL: tryHold, Since: since, Renew: t.renew, OnLoss: func(error) { onLost() }})
	return t, nil
}

// Number counts the record's tries, from 1.
func (t *try) Number() int { return t.due.Tries + 1 }

func (t *try) key() []byte { return t.due.KeyHash[:] }

// Request returns the saved request of a resumable record, or [ErrUnreadable].
func (t *try) Request() (*SavedRequest, error) {
	return t.store.openRequest(t.due.KeyHash, t.fingerprint, t.request)
}

func (t *try) renew(ctx context.Context) error {
	var renewed bool
	err := db.Write(ctx, t.store.sparePool(), func(b *pgx.Batch) {
		b.Queue(renewTrySQL, t.key(), t.Number(), tryHold.Microseconds()).Exec(db.Affected(&renewed))
	})
	if err == nil && !renewed {
		return watchdog.ErrLost
	}
	return err
}

// DropRequest erases the saved request, so that the record is never resumed again. It outlasts ctx.
func (t *try) DropRequest(ctx context.Context) error {
	return t.write(ctx, dropRequestSQL, t.key())
}

// End gives up the turn, and starts the pause before the next one. If it fails, the turn runs out by
// itself. It outlasts ctx.
func (t *try) End(ctx context.Context) error {
	t.watchdog.Stop()
	return t.write(ctx, endTrySQL, t.key(), t.Number())
}

func (t *try) write(ctx context.Context, sql string, args ...any) error {
	err := db.Retry(context.WithoutCancel(ctx), func(ctx context.Context) error {
		return db.Write(ctx, t.store.resultPool(), func(b *pgx.Batch) { b.Queue(sql, args...) })
	})
	if err != nil {
		return fmt.Errorf("records: end a try: %w", err)
	}
	return nil
}
