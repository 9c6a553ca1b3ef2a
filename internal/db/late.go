package db

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/multitracer"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

// CanBeginLate reports whether connections with this configuration treat a statement in a batch as
// they treat it alone, which [Tx.BeginLate] needs. Under the simple protocol one call may hold several
// statements, and a tracer that knows no batches would miss the statement.
func CanBeginLate(cfg *pgx.ConnConfig) bool {
	return cfg.DefaultQueryExecMode != pgx.QueryExecModeSimpleProtocol && !missesBatches(cfg.Tracer)
}

// missesBatches looks inside pgx's multitracer, which has the methods for batches whatever it combines.
func missesBatches(tracer pgx.QueryTracer) bool {
	switch tracer := tracer.(type) {
	case *multitracer.Tracer:
		return slices.ContainsFunc(tracer.QueryTracers, missesBatches)
	case nil, pgx.BatchTracer:
		return false
	}
	return true
}

// lateTx is a transaction that has its connection, and begins when it is first used. If that use is a
// plain Exec, Query or QueryRow, BEGIN shares its round trip. Before any other use BEGIN goes alone. From
// then on every call goes to pgx's own transaction.
type lateTx struct {
	terms Tx
	ctx   context.Context // the transaction's, not a statement's
	pool  Pool

	mu   sync.Mutex
	conn *pgxpool.Conn // nil if err is set
	tx   pgx.Tx        // nil until it has begun
	// err says why it could not begin. tx is then one on a closed connection, so that not even Conn
	// gives a way to run a statement outside the transaction.
	err error
}

// begun returns pgx's transaction, and begins it if need be.
func (l *lateTx) begun() pgx.Tx {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.tx != nil {
		return l.tx
	}
	ctx := l.ctx
	if ctx.Err() != nil { // the function is to meet that error in its own statement
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
	}
	var err error
	l.tx, err = l.terms.beginOn(ctx, l.conn.Conn())
	if err != nil {
		l.reconnect(err)
	}
	return l.tx
}

// statements is what a transaction and a connection have in common.
type statements interface {
	Begin(ctx context.Context) (pgx.Tx, error)
	Exec(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error)
	Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
	QueryRow(ctx context.Context, sql string, args ...any) pgx.Row
	SendBatch(ctx context.Context, b *pgx.Batch) pgx.BatchResults
	CopyFrom(ctx context.Context, table pgx.Identifier, columns []string, rows pgx.CopyFromSource) (int64, error)
	Prepare(ctx context.Context, name, sql string) (*pgconn.StatementDescription, error)
}

// target is where the next statement goes: to the transaction, or to its connection once that is closed.
// If it broke during the first statement, pgx's transaction says only "tx is closed". That would be taken
// for the function's own refusal, while a broken connection is known to be no answer.
func (l *lateTx) target() statements {
	tx := l.begun()
	if conn := tx.Conn(); conn.IsClosed() {
		return conn
	}
	return tx
}

// reconnect begins on another connection, as after a restart, which leaves dead ones in the pool. Nothing
// of the first try can have committed. The caller holds l.mu.
func (l *lateTx) reconnect(cause error) {
	ctx, cancel := context.WithTimeout(l.ctx, time.Second)
	defer cancel()
	_ = l.conn.Conn().Close(ctx)
	release(l.ctx, l.pool, l.conn, cause)

	conn, tx, err := l.terms.begin(l.ctx, l.pool)
	if err != nil {
		l.conn, l.err = nil, err
		return
	}
	l.conn, l.tx = conn, tx
}

// beginWith sends BEGIN and the statement together, and returns the results with the statement's up
// next. If it returns neither results nor an error, the caller must send the statement in the usual way.
func (l *lateTx) beginWith(ctx context.Context, sql string, args []any) (pgx.BatchResults, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.tx != nil || ctx.Err() != nil || !fitsInBatch(sql, args) {
		return nil, l.err
	}
	b := l.terms.opening()
	opening := b.Len()
	b.Queue(sql, args...)
	conn := l.conn.Conn()
	results := conn.SendBatch(ctx, b)
	l.tx = results.Tx()

	var err error
	for i := 0; i < opening && err == nil; i++ {
		_, err = results.Exec()
	}
	if err == nil {
		return results, nil
	}
	_ = results.Close()
	switch {
	case conn.IsClosed() && (ctx.Err() != nil || errors.Is(err, context.DeadlineExceeded) || errors.Is(err, context.Canceled)):
		// Postgres answers a batch all at once, so this is the statement that took too long. The limit
		// may be a tracer's, which ctx does not show.
		return nil, err
	case !conn.IsClosed() && conn.PgConn().TxStatus() == 'I':
		// The statement could not be prepared. Inside the transaction it fails again, and aborts it.
		l.tx = nil
	default:
		l.reconnect(err)
	}
	return nil, l.err
}

// fitsInBatch leaves out the options that a batch ignores, and the calls for which pgx may choose the
// simple protocol: an empty query, and one that is rewritten.
func fitsInBatch(sql string, args []any) bool {
	if len(args) > 0 {
		switch args[0].(type) {
		case pgx.QueryExecMode, pgx.QueryRewriter, pgx.QueryResultFormats, pgx.QueryResultFormatsByOID:
			return false
		}
	}
	return sql != ""
}

// end returns what there is to clear up, and keeps the transaction from beginning later. tx is nil if it
// never began.
func (l *lateTx) end() (conn *pgxpool.Conn, tx pgx.Tx, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	tx = l.tx
	if tx == nil {
		l.tx = neverBegun{pgx.FailedBatchResults(l.terms.opening(), pgx.ErrTxClosed).Tx(), l.conn.Conn()}
	}
	return l.conn, tx, l.err
}

// neverBegun is a closed transaction that still knows its connection, as one of pgx's does.
type neverBegun struct {
	pgx.Tx
	conn *pgx.Conn
}

func (t neverBegun) Conn() *pgx.Conn { return t.conn }

func (l *lateTx) Exec(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error) {
	if len(args) == 0 { // pgx then uses the simple protocol, which allows several statements
		return l.target().Exec(ctx, sql)
	}
	results, err := l.beginWith(ctx, sql, args)
	switch {
	case err != nil:
		return pgconn.CommandTag{}, err
	case results == nil:
		return l.target().Exec(ctx, sql, args...)
	}
	tag, err := results.Exec()
	return tag, cmp.Or(err, results.Close())
}

func (l *lateTx) Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error) {
	results, err := l.beginWith(ctx, sql, args)
	switch {
	case err != nil:
		return pgx.FailedBatchResults(&pgx.Batch{}, err).Query()
	case results == nil:
		return l.target().Query(ctx, sql, args...)
	}
	rows, err := results.Query()
	first := &firstRows{Rows: rows, results: results}
	if err != nil { // pgx reports a statement's failure through its rows
		first.Close()
	}
	return first, nil
}

func (l *lateTx) QueryRow(ctx context.Context, sql string, args ...any) pgx.Row {
	results, err := l.beginWith(ctx, sql, args)
	switch {
	case err != nil:
		return pgx.FailedBatchResults(&pgx.Batch{}, err).QueryRow()
	case results == nil:
		return l.target().QueryRow(ctx, sql, args...)
	}
	return firstRow{results}
}

func (l *lateTx) Begin(ctx context.Context) (pgx.Tx, error) { return l.target().Begin(ctx) }
func (l *lateTx) Commit(ctx context.Context) error          { return l.begun().Commit(ctx) }
func (l *lateTx) Rollback(ctx context.Context) error        { return l.begun().Rollback(ctx) }
func (l *lateTx) LargeObjects() pgx.LargeObjects            { return l.begun().LargeObjects() }
func (l *lateTx) Conn() *pgx.Conn                           { return l.begun().Conn() }

func (l *lateTx) SendBatch(ctx context.Context, b *pgx.Batch) pgx.BatchResults {
	return l.target().SendBatch(ctx, b)
}

func (l *lateTx) CopyFrom(ctx context.Context, table pgx.Identifier, columns []string, rows pgx.CopyFromSource) (int64, error) {
	return l.target().CopyFrom(ctx, table, columns, rows)
}

func (l *lateTx) Prepare(ctx context.Context, name, sql string) (*pgconn.StatementDescription, error) {
	return l.target().Prepare(ctx, name, sql)
}

// firstRow is the row of a statement that went with BEGIN.
type firstRow struct{ results pgx.BatchResults }

func (r firstRow) Scan(targets ...any) error {
	return cmp.Or(r.results.QueryRow().Scan(targets...), r.results.Close())
}

// firstRows are the rows of a statement that went with BEGIN. Wherever pgx closes rows by itself, these
// close their batch too, which frees the connection.
type firstRows struct {
	pgx.Rows
	results  pgx.BatchResults
	closeErr error
}

func (r *firstRows) Close() {
	r.Rows.Close()
	r.closeErr = r.results.Close()
}

func (r *firstRows) Err() error { return cmp.Or(r.Rows.Err(), r.closeErr) }

func (r *firstRows) Next() bool {
	more := r.Rows.Next()
	if !more {
		r.Close()
	}
	return more
}

func (r *firstRows) Scan(targets ...any) error {
	defer r.closeIfFailed()
	return r.Rows.Scan(targets...)
}

func (r *firstRows) Values() ([]any, error) {
	defer r.closeIfFailed()
	return r.Rows.Values()
}

func (r *firstRows) closeIfFailed() {
	if r.Rows.Err() != nil {
		r.Close()
	}
}
