package operate

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/payonce/payonce/internal/db"
	"github.com/payonce/payonce/records"
)

// Overview is a [Status] without totals, and what says how much is at stake.
type Overview struct {
	Status
	// Backlog counts the unknown and half-done records by the ages that were asked for.
	Backlog []records.RouteCount
	// Held is the money of the stuck payouts, by currency.
	Held []Sum
	// These are the earliest deadlines that a stuck payment and a stuck payout have passed, or zero.
	PaymentStuckSince, PayoutStuckSince time.Time
}

// Sum is an amount in minor units. It is text, since a sum of amounts may not fit an int64.
type Sum struct{ Amount, Currency string }

const (
	heldSQL       = `SELECT sum(held)::text, currency FROM payonce.payouts WHERE stuck_at <= now() GROUP BY currency ORDER BY currency`
	stuckSinceSQL = `SELECT (SELECT min(stuck_at) FROM payonce.payments WHERE stuck_at <= now()),
	(SELECT min(stuck_at) FROM payonce.payouts WHERE stuck_at <= now())`
)

// Overview reads nothing that has finished.
func (s *Service) Overview(ctx context.Context, ages ...time.Duration) (o Overview, err error) {
	if o.Status, err = s.Status(ctx, false); err != nil {
		return Overview{}, err
	}
	if o.Backlog, err = s.store.CountUnfinished(ctx, ages...); err != nil {
		return Overview{}, err
	}
	var payments, payouts pgtype.Timestamptz
	err = db.Read(ctx, s.pool, func(b *pgx.Batch) {
		b.Queue(heldSQL).Query(db.Collect(&o.Held, pgx.RowToStructByPos[Sum]))
		b.Queue(stuckSinceSQL).QueryRow(db.Into(&payments, &payouts))
	})
	o.PaymentStuckSince, o.PayoutStuckSince = payments.Time, payouts.Time
	return o, err
}
