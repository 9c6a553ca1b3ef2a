package outbox

import (
	"context"
	"fmt"

	"github.com/payonce/payonce/internal/private"
)

// vacuumLagSQL counts in transactions and not in seconds, because that is what the harm grows with,
// and because Postgres hides when another role's transaction began.
//
// This session's own snapshot is as old as the oldest open write, prepared or not. The sessions
// without a database are those of standbys, which report their queries' snapshots.
const vacuumLagSQL = `SELECT coalesce(max(age(held)), 0) FROM (
	SELECT backend_xmin FROM pg_stat_activity
	WHERE coalesce(datname = current_database(), true) AND pid NOT IN (SELECT pid FROM pg_stat_progress_vacuum)
	UNION ALL SELECT xmin FROM pg_replication_slots) holders (held)`

// privateOutbox adds the method that only package telemetry calls, through private.Of.
type privateOutbox struct{ *Outbox }

type outboxPart = private.Part[privateOutbox]

// VacuumLag is how many transactions have begun writing since the oldest snapshot that is still in
// use. Postgres cannot clear away the rows that those replaced, and each fetch of messages has to step
// over them, so the workers slow down as it grows. It needs no privilege.
func (o privateOutbox) VacuumLag(ctx context.Context) (transactions int64, err error) {
	if err := o.pool.QueryRow(ctx, vacuumLagSQL).Scan(&transactions); err != nil {
		return 0, fmt.Errorf("outbox: find the oldest snapshot: %w", err)
	}
	return transactions, nil
}
