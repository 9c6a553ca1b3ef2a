package operate

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/payonce/payonce/internal/attention"
	"github.com/payonce/payonce/internal/db"
	"github.com/payonce/payonce/internal/factlog"
	"github.com/payonce/payonce/payment"
	"github.com/payonce/payonce/payout"
)

// The states that a list of payments or payouts can ask for, besides StateAll, StateStuck and their own.
const (
	StateAttention = "attention" // stuck, in conflict or waiting
	StateConflicts = "conflicts"
	StateWaiting   = "waiting" // ids that have facts, and were never created
)

// MoneyQuery selects payments or payouts.
type MoneyQuery struct {
	State string
	// Prefix is how their ids start. Empty selects all.
	Prefix string
}

// book is what differs between reading payments and reading payouts.
type book[T any] struct {
	s     *Service
	table attention.Table
	get   func(context.Context, string) (T, error)
	list  func(context.Context, factlog.Filter) ([]T, error)
	id    func(T) string
}

func (s *Service) paymentBook() book[payment.Payment] {
	list := func(ctx context.Context, f factlog.Filter) ([]payment.Payment, error) {
		return payment.List(ctx, s.pool, payment.Filter(f))
	}
	return book[payment.Payment]{s, attention.Payments, s.Payment, list, func(p payment.Payment) string { return p.ID }}
}

func (s *Service) payoutBook() book[payout.Payout] {
	list := func(ctx context.Context, f factlog.Filter) ([]payout.Payout, error) {
		return payout.List(ctx, s.pool, payout.Filter(f))
	}
	return book[payout.Payout]{s, attention.Payouts, s.Payout, list, func(p payout.Payout) string { return p.ID }}
}

// BrowsePayments lists payments by id.
func (s *Service) BrowsePayments(ctx context.Context, q MoneyQuery, cursor string) (Window[payment.Payment], error) {
	return s.paymentBook().browse(ctx, q, cursor)
}

// BrowsePayouts lists payouts by id.
func (s *Service) BrowsePayouts(ctx context.Context, q MoneyQuery, cursor string) (Window[payout.Payout], error) {
	return s.payoutBook().browse(ctx, q, cursor)
}

// FindPayment reads a payment, or the facts that wait under its id. It reports false if there are neither.
func (s *Service) FindPayment(ctx context.Context, id string) (payment.Payment, bool, error) {
	return s.paymentBook().find(ctx, id)
}

// FindPayout reads a payout, or the facts that wait under its id. It reports false if there are neither.
func (s *Service) FindPayout(ctx context.Context, id string) (payout.Payout, bool, error) {
	return s.payoutBook().find(ctx, id)
}

const (
	// idsSQL walks the ids that have a prefix. The last code point sorts after whatever follows it.
	idsSQL = `
SELECT @at::timestamptz AS at, id AS key0, @key1::text AS key1, %[2]s AS wanted FROM payonce.%[1]s
WHERE id > @key0::text AND id BETWEEN @prefix::text AND @prefix::text || U&'\+10FFFF' ORDER BY id`

	hasStateSQL = `@state::text IN ('all', state)`
	// needsSQL is what the packages' own List selects.
	needsSQL = `coalesce((@stuck AND stuck_at <= now()) OR (@conflicts AND conflicted) OR (@waiting AND state = ''), false)`

	previousIDSQL = `SELECT coalesce(max(id), '') FROM payonce.%s WHERE id < $1`
)

func (b book[T]) browse(ctx context.Context, q MoneyQuery, cursor string) (Window[T], error) {
	all := q.State == StateAttention
	f := factlog.Filter{Stuck: all || q.State == StateStuck, Conflicts: all || q.State == StateConflicts, Waiting: all || q.State == StateWaiting}
	wanted := hasStateSQL
	if f != (factlog.Filter{}) {
		wanted = needsSQL
	}
	if wanted == needsSQL && q.Prefix == "" {
		fetch := func(after position, size int) ([]T, error) {
			f.After, f.Limit = after.Key[0], size
			return b.list(ctx, f)
		}
		return browse(cursor, listed(fetch, func(row T) position { return position{Key: [2]string{b.id(row)}} }))
	}
	return browse(cursor, scan[T]{
		sql: fmt.Sprintf(idsSQL, b.table, wanted),
		args: pgx.NamedArgs{
			"state": db.Text(q.State), "prefix": db.Text(q.Prefix), "stuck": f.Stuck, "conflicts": f.Conflicts, "waiting": f.Waiting,
		},
		read: func(at position) (T, bool, error) { return b.find(ctx, at.Key[0]) },
	}.part(ctx, b.s.pool, b.s.scanSize))
}

func (b book[T]) find(ctx context.Context, id string) (T, bool, error) {
	row, found, err := ifFound(b.get(ctx, id))
	if found || err != nil {
		return row, found, err
	}
	// Only List gives waiting facts, so ask it for the page that would start with this id.
	f := factlog.Filter{Waiting: true, Limit: 1}
	err = db.Read(ctx, b.s.pool, func(batch *pgx.Batch) {
		batch.Queue(fmt.Sprintf(previousIDSQL, b.table), db.Text(id)).QueryRow(db.Into(&f.After))
	})
	if err != nil {
		return row, false, err
	}
	waiting, err := b.list(ctx, f)
	if err != nil || len(waiting) == 0 || b.id(waiting[0]) != id {
		return row, false, err
	}
	return waiting[0], true, nil
}
