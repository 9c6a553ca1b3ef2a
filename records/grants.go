package records

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/payonce/payonce/internal/db"
)

const ungrantedSQL = `SELECT coalesce(string_agg(name, ', '), '')
FROM unnest(ARRAY['payonce.idempotency_marks', 'payonce.idempotency_resumes', 'payonce.idempotency_resource_ids']) name
WHERE NOT has_table_privilege(name, 'SELECT')`

// checkGrants catches a role that was granted the tables before an upgrade added these. Its first
// requests would succeed, so a deploy would look healthy, and only retries would fail.
func checkGrants(ctx context.Context, pool *pgxpool.Pool) error {
	var ungranted string
	if err := db.Read(ctx, pool, func(b *pgx.Batch) { b.Queue(ungrantedSQL).QueryRow(db.Into(&ungranted)) }); err != nil {
		return fmt.Errorf("records: check the role's grants: %w", err)
	}
	if ungranted != "" {
		return fmt.Errorf("records: this role cannot read %s; grant it what it has on payonce.idempotency_records", ungranted)
	}
	return nil
}
