package payouts

import (
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/payonce/payonce/e2e/chaos/checker"
)

// The ledger has no unique constraint, so only the library keeps a posting from repeating.
const ledgerSQL = `CREATE TABLE ledger (
	key text NOT NULL, posting text NOT NULL, account text NOT NULL, amount bigint NOT NULL, run text NOT NULL);
CREATE TABLE bookings (key text PRIMARY KEY, booker text NOT NULL)`

const postSQL = `INSERT INTO ledger VALUES ($1, $2, $3, -$5::bigint, $6), ($1, $2, $4, $5, $6)`

type executor interface {
	Exec(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error)
}

func post(ctx context.Context, db executor, o order, run, posting, from, to string) error {
	_, err := db.Exec(ctx, postSQL, o.Reference, posting, from, to, o.Amount, run)
	return err
}

// bookSQL posts a payment of the default route. The handler's posting is in no step, so nothing fences
// it, and on a busy machine it can arrive after Reconcile's. Whichever of those two comes second
// is skipped. A second run of the handler does post again, for the checker to see.
const bookSQL = `
WITH booked AS (
	INSERT INTO bookings AS b VALUES ($1, $2) ON CONFLICT (key) DO UPDATE SET booker = b.booker
	WHERE b.booker = '` + byHandler + `' AND excluded.booker = b.booker RETURNING key)
INSERT INTO ledger SELECT key, 'pay', account, amount, $6
FROM booked, (VALUES ($3::text, -$5::bigint), ($4, $5)) sides (account, amount)`

const byHandler, byReconcile = "handler", "reconcile"

func book(ctx context.Context, db executor, o order, run, booker string) error {
	_, err := db.Exec(ctx, bookSQL, o.Reference, booker, checker.Wallet, checker.Paid, o.Amount, run)
	return err
}

func readLedger(ctx context.Context, pool *pgxpool.Pool) ([]checker.Entry, error) {
	rows, _ := pool.Query(ctx, `SELECT key, posting, account, amount FROM ledger`) // CollectRows returns its error
	return pgx.CollectRows(rows, pgx.RowToStructByPos[checker.Entry])
}
