package db

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// ErrNotBegun marks a failure to begin a transaction.
var ErrNotBegun = errors.New("begin a transaction")

var errEnded = errors.New("the function ended its transaction, or ignored an error in it")

// openSQL leaves the planner alone, since the user's statements follow.
const openSQL = `SELECT CASE WHEN $1::text <> '0' THEN set_config('idle_in_transaction_session_timeout', $1, true) END, ` +
	awaitStandbySQL

// Tx describes a transaction that runs Go code between its statements.
type Tx struct {
	Options pgx.TxOptions
	// Idle is how long the server lets the transaction wait for this process. A frozen one would
	// otherwise hold its locks for ever. Zero leaves the server's own setting.
	Idle time.Duration
	// BeginLate sends BEGIN with the function's first statement, which saves a round trip. The function
	// may then be called although the transaction cannot begin: its statements fail, and the error is
	// [ErrNotBegun]. It needs [CanBeginLate], and goes with neither BeginTimeout nor First.
	BeginLate bool
	// BeginTimeout bounds getting a connection and beginning. Zero leaves that to the context.
	BeginTimeout time.Duration
	// CommitTimeout, if set, lets the commit outlast the context by so long, since giving up on it
	// leaves its outcome unknown.
	CommitTimeout time.Duration
	// First, if set, queues statements that travel with BEGIN. They are sent again if that fails.
	First func(*pgx.Batch)
	// Last, if set, queues statements that travel with COMMIT, so that the process cannot freeze
	// while it holds their locks.
	Last func(*pgx.Batch)
}

// Transact calls fn once, in a transaction that fn cannot end, and commits if it returns nil.
// After nil the commit is durable. After any error but [ErrCommitUnknown], nothing committed.
func Transact(ctx context.Context, pool Pool, t Tx, fn func(pgx.Tx) error) (err error) {
	l := &lateTx{terms: t, ctx: ctx, pool: pool}
	if t.BeginLate && t.Options.BeginQuery == "" {
		l.conn, _ = acquire(ctx, pool) // after a failure, begin tries again
	}
	if l.conn == nil {
		l.conn, l.tx, err = t.begin(ctx, pool)
		if err != nil {
			return fmt.Errorf("%w: %w", ErrNotBegun, err)
		}
	}
	defer func() {
		conn, tx, beginErr := l.end()
		if beginErr != nil { // whatever fn made of that
			err = fmt.Errorf("%w: %w", ErrNotBegun, beginErr)
			return
		}
		if tx != nil {
			rollback(ctx, tx)
		}
		release(ctx, pool, conn, err)
	}()

	err = Lend(l, fn)
	if err != nil {
		return err
	}
	tx := l.begun()
	switch {
	case tx.Conn().IsClosed():
		return fmt.Errorf("%w: %w", errEnded, net.ErrClosed)
	case tx.Conn().PgConn().TxStatus() != 'T': // after fn's own ROLLBACK, a COMMIT would succeed
		return errEnded
	}
	return t.commit(ctx, tx)
}

// begin tries again after a broken connection or a switchover, which is safe: nothing has committed.
func (t Tx) begin(ctx context.Context, pool Pool) (conn *pgxpool.Conn, tx pgx.Tx, err error) {
	if t.BeginTimeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, t.BeginTimeout)
		defer cancel()
	}
	err = retry(ctx, func(ctx context.Context) (err error) {
		conn, err = acquire(ctx, pool)
		if err != nil {
			return err
		}
		tx, err = t.beginOn(ctx, conn.Conn())
		if err != nil {
			release(ctx, pool, conn, err)
		}
		return err
	}, nil)
	return conn, tx, err
}

func (t Tx) beginOn(ctx context.Context, conn *pgx.Conn) (pgx.Tx, error) {
	results := conn.SendBatch(ctx, t.opening())
	return results.Tx(), results.Close()
}

// opening is BEGIN, and the statements that travel with it.
func (t Tx) opening() *pgx.Batch {
	b := &pgx.Batch{QueuedQueries: make([]*pgx.QueuedQuery, 0, 4)}
	b.BeginTx(t.Options)
	b.Queue(openSQL, strconv.FormatInt(min(t.Idle, 24*time.Hour).Milliseconds(), 10))
	if t.First != nil {
		t.First(b)
	}
	return b
}

func (t Tx) commit(ctx context.Context, tx pgx.Tx) error {
	if t.CommitTimeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), t.CommitTimeout)
		defer cancel()
	}
	if t.Last == nil {
		return commit(ctx, tx)
	}
	var b pgx.Batch
	t.Last(&b)
	b.Queue("COMMIT")
	return commitBatch(ctx, tx.Conn(), &b)
}

// rollback calls tx.Rollback instead of sending the SQL, so that tx is marked as closed, and a
// user's function that kept it cannot use the connection afterwards.
func rollback(ctx context.Context, tx pgx.Tx) {
	if tx.Conn().PgConn().TxStatus() == 'I' {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	_ = tx.Rollback(ctx) // on failure the pool discards the connection
}
