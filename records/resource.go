package records

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/payonce/payonce/internal/db"
)

const (
	resourceIDSQL = `UPDATE payonce.idempotency_records SET resource_id = $3 WHERE key_hash = $1 AND owner = $2`

	addResourceIDsSQL = `
INSERT INTO payonce.idempotency_resource_ids (key_hash, record_created_at, sweep_after, resource_id)
SELECT key_hash, created_at, now() + retention, id FROM payonce.idempotency_records, unnest($2::text[]) AS id
WHERE key_hash = $1 ORDER BY id
ON CONFLICT DO NOTHING`

	// moreIDsSQL selects the further ids of the record r.
	moreIDsSQL = ` FROM payonce.idempotency_resource_ids i WHERE i.key_hash = r.key_hash AND i.record_created_at = r.created_at`

	// hasResourceSQL finds the candidates through the two indexes, and then leaves out an id that
	// belongs to a pruned record with the same key.
	hasResourceSQL = `r.key_hash = ANY (ARRAY(
		SELECT key_hash FROM payonce.idempotency_records WHERE resource_id = @resource
		UNION SELECT key_hash FROM payonce.idempotency_resource_ids WHERE resource_id = @resource))
	AND (r.resource_id = @resource OR EXISTS (SELECT ` + moreIDsSQL + ` AND i.resource_id = @resource OFFSET 0))`
)

// SetResourceID stores the id by which operators will find the record. It outlasts ctx.
func (c *Claim) SetResourceID(ctx context.Context, id string) error {
	return c.write(ctx, func(b *pgx.Batch) {
		c.queueResourceID(b, id)
		c.queueFence(b)
	})
}

// AddResourceID stores a further id by which operators will find the record. It outlasts ctx.
//
// Applications have no use for it: attempt.AddResourceID calls it.
func (c *Claim) AddResourceID(ctx context.Context, id string) error {
	return c.write(ctx, func(b *pgx.Batch) {
		c.queueFence(b)
		c.queueMoreIDs(b, []string{id})
	})
}

// queueResourceID goes before the fence, which share-locks the record. The other way round, two
// parallel steps would each wait for the other's share.
func (c *Claim) queueResourceID(b *pgx.Batch, id string) {
	if id != "" {
		b.Queue(resourceIDSQL, c.key(), c.token(), db.Text(id))
	}
}

// queueMoreIDs goes after the fence.
func (c *Claim) queueMoreIDs(b *pgx.Batch, ids []string) {
	if len(ids) > 0 {
		b.Queue(addResourceIDsSQL, c.key(), column(ids, db.Text))
	}
}
