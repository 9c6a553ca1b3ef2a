package outbox

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/payonce/payonce/internal/db"
)

// ErrNotFound means that no dead message has the id, or that it is no longer as it was seen.
var ErrNotFound = errors.New("outbox: no dead message has this id")

const (
	// The backoff and GiveUpAfter are computed from the column errors, so clearing it restarts both.
	retrySQL = `UPDATE payonce.river_job SET state = 'available', scheduled_at = now(), finalized_at = NULL, errors = NULL`
	dropSQL  = `DELETE FROM payonce.river_job`

	whereDead = ` WHERE state IN ` + deadStates + ` AND args @> jsonb_build_object('id', $1::text)`
	// whereSeen misses a message that was revived and has died again.
	whereSeen = ` WHERE state IN ` + deadStates + ` AND id = $1 AND finalized_at = $2`
)

// Retry revives the dead messages with this id. They keep their id and bytes, and get a fresh
// Config.GiveUpAfter.
func (o *Outbox) Retry(ctx context.Context, id string) error {
	if checkName("ID", id) != nil {
		return ErrNotFound
	}
	return o.changeDead(ctx, "retry", retrySQL+whereDead, id)
}

// RetrySeen is [Outbox.Retry] for one message, if it is still as [Outbox.List] returned it.
func (o *Outbox) RetrySeen(ctx context.Context, seen Entry) error {
	return o.changeDead(ctx, "retry", retrySQL+whereSeen, seen.Cursor, seen.DiedAt)
}

// Drop deletes the dead messages with this id, for good.
func (o *Outbox) Drop(ctx context.Context, id string) error {
	if checkName("ID", id) != nil {
		return ErrNotFound
	}
	return o.changeDead(ctx, "drop", dropSQL+whereDead, id)
}

// DropSeen is [Outbox.Drop] for one message, if it is still as [Outbox.List] returned it.
func (o *Outbox) DropSeen(ctx context.Context, seen Entry) error {
	return o.changeDead(ctx, "drop", dropSQL+whereSeen, seen.Cursor, seen.DiedAt)
}

func (o *Outbox) changeDead(ctx context.Context, verb, sql string, args ...any) error {
	var changed bool
	err := db.Write(ctx, o.pool, func(b *pgx.Batch) { b.Queue(sql, args...).Exec(db.Affected(&changed)) })
	if err != nil {
		return fmt.Errorf("outbox: %s a message: %w", verb, err)
	}
	if !changed {
		return ErrNotFound
	}
	return nil
}
