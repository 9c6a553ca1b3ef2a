package operate

import (
	"context"
	"fmt"
	"slices"
	"strings"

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

// prefixScanSize is small, because a prefix picks a share of the table. Up to ScanSize, its page would
// grow with the table.
const prefixScanSize = 1000

const (
	// idsSQL walks the ids that have a prefix. The last code point sorts after whatever follows it.
	idsSQL = `
SELECT @at::timestamptz AS at, id AS key0, @key1::text AS key1, @state::text IN ('all', state) AS wanted FROM payonce.%s
WHERE id > @key0::text AND id BETWEEN @prefix::text AND @prefix::text || U&'\+10FFFF' ORDER BY id`

	previousIDSQL = `SELECT coalesce(max(id), '') FROM payonce.%s WHERE id < $1`
)

func (b book[T]) browse(ctx context.Context, q MoneyQuery, cursor string) (Window[T], error) {
	all, prefix := q.State == StateAttention, db.Text(q.Prefix)
	f := factlog.Filter{Stuck: all || q.State == StateStuck, Conflicts: all || q.State == StateConflicts, Waiting: all || q.State == StateWaiting}
	if f == (factlog.Filter{}) {
		scanSize := b.s.scanSize
		if prefix != "" {
			scanSize = prefixScanSize
		}
		return browse(cursor, scan[T]{
			sql:  fmt.Sprintf(idsSQL, b.table),
			args: pgx.NamedArgs{"state": db.Text(q.State), "prefix": prefix},
			read: func(at position) (T, bool, error) { return b.find(ctx, at.Key[0]) },
		}.part(ctx, b.s.pool, scanSize))
	}
	// These states have indexes, so no finished row is read, however many share the prefix.
	fetch := func(after position, size int) ([]T, error) {
		f.After, f.Limit = after.Key[0], size
		rows, err := b.listFrom(ctx, f, prefix)
		return slices.DeleteFunc(rows, func(row T) bool { return !strings.HasPrefix(b.id(row), prefix) }), err
	}
	return browse(cursor, listed(fetch, func(row T) position { return position{Key: [2]string{b.id(row)}} }))
}

// listFrom leaves out the ids that sort before first.
func (b book[T]) listFrom(ctx context.Context, f factlog.Filter, first string) ([]T, error) {
	if f.After < first {
		err := db.Read(ctx, b.s.pool, func(batch *pgx.Batch) {
			batch.Queue(fmt.Sprintf(previousIDSQL, b.table), first).QueryRow(db.Into(&f.After))
		})
		if err != nil {
			return nil, err
		}
	}
	return b.list(ctx, f)
}

func (b book[T]) find(ctx context.Context, id string) (T, bool, error) {
	row, found, err := ifFound(b.get(ctx, id))
	if found || err != nil {
		return row, found, err
	}
	// Only List gives waiting facts, so ask it for the page that would start with this id.
	waiting, err := b.listFrom(ctx, factlog.Filter{Waiting: true, Limit: 1}, db.Text(id))
	if err != nil || len(waiting) == 0 || b.id(waiting[0]) != id {
		return row, false, err
	}
	return waiting[0], true, nil
}
