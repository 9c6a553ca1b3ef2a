package records

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payonce/payonce/hashing"
	"github.com/payonce/payonce/internal/db"
)

const (
	// fenceSQL raises notOwner, which aborts the transaction, unless the claim still owns its
	// record. It also share-locks the record until the commit, so no takeover can come between the
	// check and the writes that follow it.
	fenceSQL = `SELECT payonce.check_owner($1, $2)`
	notOwner = "PO001"

	saveStepSQL = `INSERT INTO payonce.idempotency_steps (key_hash, name, attempt, result) VALUES ($1, $2, $3, $4)`
	// fencedStepSQL is the fence and saveStepSQL in one statement.
	fencedStepSQL = `
INSERT INTO payonce.idempotency_steps (key_hash, name, attempt, result)
SELECT $1::bytea, $3::text, $4::integer, $5::bytea FROM payonce.check_owner($1, $2)`
	// resaveStepSQL is for a write that is retried: an earlier try may have committed although its
	// reply was lost.
	resaveStepSQL = fencedStepSQL + ` ON CONFLICT DO NOTHING`

	stepResultSQL = `SELECT result FROM payonce.idempotency_steps WHERE key_hash = $1 AND name = $2`

	// commitTimeout is long, since giving up on a commit leaves its outcome unknown.
	commitTimeout = 10 * time.Second
)

// StepResult returns the JSON that a finished step stored, or [ErrNotFound].
func (s *Store) StepResult(ctx context.Context, key hashing.KeyHash, name string) ([]byte, error) {
	return s.stepResult(ctx, s.readVisible, key, name)
}

func (s *Store) stepResult(ctx context.Context, read reader, key hashing.KeyHash, name string) ([]byte, error) {
	var stored []byte
	if err := read.row(ctx, stepResultSQL, []any{key[:], db.Text(name)}, &stored); err != nil {
		return nil, err
	}
	if stored == nil {
		return nil, fmt.Errorf("%w: the step's result was erased", ErrUnreadable)
	}
	result, err := s.keyring.Open(stored, stepRow(key, name))
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnreadable, err)
	}
	return result, nil
}

// stepRow is the associated data of an encrypted result. It keeps the result from being decrypted
// as that of another record or step.
func stepRow(key hashing.KeyHash, name string) []byte {
	return slices.Concat([]byte("step:"), key[:], []byte(name))
}

// SaveStep stores the result of a step that has happened. It outlasts ctx.
func (c *Claim) SaveStep(ctx context.Context, name string, result []byte) error {
	return c.store.writeStep(ctx, stepWrite{claim: c, name: db.Text(name), result: c.sealResult(name, result)})
}

func (c *Claim) sealResult(name string, result []byte) []byte {
	return c.store.keyring.Seal(result, stepRow(c.req.KeyHash, name))
}

func (c *Claim) queueFence(b *pgx.Batch) { b.Queue(fenceSQL, c.key(), c.token()) }

// write commits statements that include the fence. They must be safe to repeat.
func (c *Claim) write(ctx context.Context, queue func(*pgx.Batch)) error {
	return fenceError(db.Retry(context.WithoutCancel(ctx), func(ctx context.Context) error {
		return db.Write(ctx, c.store.resultPool(), queue)
	}))
}

func fenceError(err error) error {
	switch {
	case err == nil:
		return nil
	case db.Code(err) == notOwner:
		return ErrReplaced
	}
	return fmt.Errorf("records: write under the claim: %w", err)
}

// TxResult is what a step's transaction stores along with its own writes.
type TxResult struct {
	JSON []byte
	// ResourceID is stored as by [Claim.SetResourceID], unless it is empty.
	ResourceID string
	// MoreResourceIDs are stored as by [Claim.AddResourceID].
	MoreResourceIDs []string
}

// ErrCommitUnknown means that a transaction may or may not have committed, or that a synchronous
// standby may lack it.
var ErrCommitUnknown = db.ErrCommitUnknown

// StepTx runs fn in a transaction that commits only together with the step's result, and only
// if the claim still owns the record. After any error but [ErrCommitUnknown], nothing committed.
// It runs fn once: retrying a serialization failure is up to the caller.
func (c *Claim) StepTx(ctx context.Context, name string, opts pgx.TxOptions, fn func(pgx.Tx) (TxResult, error)) error {
	var result TxResult
	// The fence is sent with COMMIT, so the record is not locked while fn runs, and a frozen
	// process cannot block a takeover.
	t := db.Tx{
		Options: opts, BeginLate: c.store.beginLate, CommitTimeout: commitTimeout,
		Last: func(b *pgx.Batch) { c.queueTxResult(b, name, result) },
	}
	if deadline, ok := ctx.Deadline(); ok {
		t.Idle = max(time.Until(deadline), 0) + c.req.Lease
	}
	var fnErr error
	err := db.Transact(ctx, c.store.pool, t, func(tx pgx.Tx) error {
		result, fnErr = fn(tx)
		if fnErr == nil {
			fnErr = context.Cause(ctx)
		}
		return fnErr
	})
	if fnErr != nil && !errors.Is(err, db.ErrNotBegun) {
		return fnErr
	}
	if errors.Is(err, ErrCommitUnknown) {
		// The result commits together with fn's writes, so finding it proves that they committed.
		_, readErr := c.store.stepResult(context.WithoutCancel(ctx), c.store.readDurable, c.req.KeyHash, name)
		if readErr == nil {
			return nil
		}
	}
	return fenceError(err)
}

func (c *Claim) queueTxResult(b *pgx.Batch, name string, result TxResult) {
	if result.ResourceID != "" || len(result.MoreResourceIDs) > 0 {
		db.QueueScansOff(b)
	}
	c.queueResourceID(b, result.ResourceID)
	b.Queue(fencedStepSQL, c.key(), c.token(), db.Text(name), c.attempt, c.sealResult(name, result.JSON))
	c.queueMoreIDs(b, result.MoreResourceIDs)
}
