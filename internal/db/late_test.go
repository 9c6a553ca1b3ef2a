package db_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/multitracer"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payonce/payonce/internal/db"
	"github.com/payonce/payonce/internal/querytimeout"
	"github.com/payonce/payonce/internal/testsupport/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

const (
	tableSQL  = `CREATE TABLE t (n integer CHECK (n > 0))`
	insertSQL = `INSERT INTO t VALUES ($1) RETURNING n`
)

var late = db.Tx{BeginLate: true}

// takeRows returns the sum of what was committed, and empties the table.
func takeRows(t *testing.T, pool *pgxpool.Pool) (sum int) {
	t.Helper()
	require.NoError(t, pool.QueryRow(t.Context(), `WITH gone AS (DELETE FROM t RETURNING n) SELECT coalesce(sum(n), 0) FROM gone`).Scan(&sum))
	return sum
}

func newTable(t *testing.T, url string, opts ...func(*pgxpool.Config)) *pgxpool.Pool {
	pool := testenv.Pool(t, url, append(opts, func(cfg *pgxpool.Config) { cfg.MaxConns = 1 })...)
	_, err := pool.Exec(t.Context(), tableSQL)
	require.NoError(t, err)
	return pool
}

// kind is what a caller can tell from an error, short of its text.
func kind(err error) string {
	return fmt.Sprint(err != nil, db.Code(err), errors.Is(err, pgx.ErrNoRows), errors.Is(err, context.DeadlineExceeded),
		errors.Is(err, context.Canceled), errors.Is(err, db.ErrNotBegun), errors.Is(err, pgconn.ErrConnClosed), errors.Is(err, pgx.ErrTxClosed))
}

// A use is the first thing that a function does with its transaction. It returns what it saw.
type use func(ctx context.Context, tx pgx.Tx) string

func exec(sql string, args ...any) use {
	return func(ctx context.Context, tx pgx.Tx) string {
		tag, err := tx.Exec(ctx, sql, args...)
		return fmt.Sprint(tag, kind(err))
	}
}

func queryRow(sql string, args ...any) use {
	return func(ctx context.Context, tx pgx.Tx) string {
		var n int
		err := tx.QueryRow(ctx, sql, args...).Scan(&n)
		return fmt.Sprint(n, kind(err))
	}
}

// query never closes its rows, since pgx does when they end or fail.
func query(sql string, args ...any) use {
	return func(ctx context.Context, tx pgx.Tx) string {
		rows, _ := tx.Query(ctx, sql, args...)
		var all []int
		for n := 0; rows.Next() && rows.Scan(&n) == nil; {
			all = append(all, n)
		}
		return fmt.Sprint(all, rows.CommandTag().RowsAffected(), kind(rows.Err()))
	}
}

func within(limit time.Duration, first use) use {
	return func(ctx context.Context, tx pgx.Tx) string {
		ctx, cancel := context.WithTimeout(ctx, limit)
		defer cancel()
		return first(ctx, tx)
	}
}

func uses() map[string]use {
	return map[string]use{
		"nothing":                     func(context.Context, pgx.Tx) string { return "" },
		"Exec":                        exec(insertSQL, 1),
		"Exec that fails":             exec(insertSQL, -1),
		"Exec of bad SQL":             exec(`INSERT INTO missing VALUES ($1)`, 1),
		"Exec of a bad argument":      exec(insertSQL, make(chan int)),
		"Exec of too many arguments":  exec(insertSQL, 1, 2),
		"Exec of two statements":      exec(`INSERT INTO t VALUES (1); INSERT INTO t VALUES (2)`),
		"Exec in the simple protocol": exec(`INSERT INTO t VALUES ($1); INSERT INTO t VALUES (2)`, pgx.QueryExecModeSimpleProtocol, 1),
		"Exec with named arguments":   exec(`INSERT INTO t VALUES (@n)`, pgx.NamedArgs{"n": 1}),
		"Exec rewritten to none":      exec(`INSERT INTO t VALUES (1); INSERT INTO t VALUES (2)`, pgx.NamedArgs{}),
		"Exec of ROLLBACK":            exec(`ROLLBACK`),
		"Exec that times out":         within(200*time.Millisecond, exec(`SELECT pg_sleep($1)`, 20)),
		"Exec that is too late":       within(0, exec(insertSQL, 1)),
		"Exec that is terminated":     exec(`SELECT pg_terminate_backend(pg_backend_pid()), pg_sleep($1)`, 20),
		"QueryRow":                    queryRow(insertSQL, 1),
		"QueryRow of no row":          queryRow(`SELECT n FROM t`),
		"QueryRow that fails":         queryRow(insertSQL, -1),
		"QueryRow that fails later":   queryRow(`SELECT 1 / (2 - n) FROM generate_series(1, 2) n`),
		"QueryRow of the wrong type":  queryRow(`SELECT 'text'`),
		"QueryRow of the settings":    queryRow(`SELECT setting::integer FROM pg_settings WHERE name = 'idle_in_transaction_session_timeout'`),
		"Query":                       query(`SELECT generate_series(1, $1::integer)`, 3),
		"Query that fails":            query(insertSQL, -1),
		"Query that fails later":      query(`SELECT 1 / (2 - n) FROM generate_series(1, 2) n`),
		"Query of the wrong type":     query(`SELECT 'text'`),
		"Query of nothing":            query(``),
		"Query of a comment":          query(`-- nothing`),
		"Query with formats":          query(insertSQL, pgx.QueryResultFormats{pgx.TextFormatCode}, 1),
		"Query closed early": func(ctx context.Context, tx pgx.Tx) string {
			rows, err := tx.Query(ctx, `SELECT generate_series(1, 10000) AS n`)
			more, name := rows.Next(), rows.FieldDescriptions()[0].Name
			rows.Close()
			return fmt.Sprint(more, name, kind(err), kind(rows.Err()))
		},
		"Query left open": func(ctx context.Context, tx pgx.Tx) string {
			_, err := tx.Query(ctx, insertSQL, 1) //nolint:sqlclosecheck // that is the mistake under test
			return kind(err)
		},
		"Conn": func(ctx context.Context, tx pgx.Tx) string {
			_, err := tx.Conn().Exec(ctx, insertSQL, 1)
			return kind(err)
		},
		"LargeObjects": func(ctx context.Context, tx pgx.Tx) string {
			objects := tx.LargeObjects()
			id, _ := objects.Create(ctx, 0)
			object, err := objects.Open(ctx, id, pgx.LargeObjectModeWrite)
			if err == nil {
				_, err = object.Write([]byte("x")) // works only in the transaction that opened it
			}
			return kind(err)
		},
		"CopyFrom": func(ctx context.Context, tx pgx.Tx) string {
			n, err := tx.CopyFrom(ctx, pgx.Identifier{"t"}, []string{"n"}, pgx.CopyFromRows([][]any{{1}, {2}}))
			return fmt.Sprint(n, kind(err))
		},
		"Prepare": func(ctx context.Context, tx pgx.Tx) string {
			_, err := tx.Prepare(ctx, "insert", insertSQL)
			return kind(err) + exec("insert", 1)(ctx, tx)
		},
		"SendBatch": func(ctx context.Context, tx pgx.Tx) string {
			var b pgx.Batch
			b.Queue(insertSQL, 1)
			return kind(tx.SendBatch(ctx, &b).Close())
		},
		"a savepoint": func(ctx context.Context, tx pgx.Tx) string {
			return kind(pgx.BeginFunc(ctx, tx, func(tx pgx.Tx) error { return errors.New(exec(insertSQL, 1)(ctx, tx)) }))
		},
	}
}

func TestBeginningLateChangesNothingThatTheFunctionSees(t *testing.T) {
	t.Parallel()
	for _, mode := range []pgx.QueryExecMode{
		pgx.QueryExecModeCacheStatement, pgx.QueryExecModeCacheDescribe, pgx.QueryExecModeDescribeExec, pgx.QueryExecModeExec,
	} {
		t.Run(mode.String(), func(t *testing.T) {
			t.Parallel()
			pool := newTable(t, testenv.OwnDatabaseURL(t), func(cfg *pgxpool.Config) { cfg.ConnConfig.DefaultQueryExecMode = mode })
			story := func(beginLate bool, first use, result error) (seen []string) {
				err := db.Transact(t.Context(), pool, db.Tx{BeginLate: beginLate, Idle: time.Minute}, func(tx pgx.Tx) error {
					seen = append(seen, first(t.Context(), tx), exec(insertSQL, 100)(t.Context(), tx))
					return result
				})
				return append(seen, kind(err), fmt.Sprint(takeRows(t, pool)))
			}
			for name, first := range uses() {
				for _, result := range []error{nil, errors.New("declined")} {
					assert.Equal(t, story(false, first, result), story(true, first, result), "%s, and then %v", name, result)
				}
			}
		})
	}
}

// trips is a tracer that counts round trips.
type trips struct {
	queryTracer
	batches int
}

type queryTracer struct{ queries int }

func (c *queryTracer) TraceQueryStart(ctx context.Context, _ *pgx.Conn, _ pgx.TraceQueryStartData) context.Context {
	c.queries++
	return ctx
}

func (c *trips) TraceBatchStart(ctx context.Context, _ *pgx.Conn, _ pgx.TraceBatchStartData) context.Context {
	c.batches++
	return ctx
}

func (*queryTracer) TraceQueryEnd(context.Context, *pgx.Conn, pgx.TraceQueryEndData) {}
func (*trips) TraceBatchQuery(context.Context, *pgx.Conn, pgx.TraceBatchQueryData)   {}
func (*trips) TraceBatchEnd(context.Context, *pgx.Conn, pgx.TraceBatchEndData)       {}

func TestBeginSharesTheFirstStatementsRoundTrip(t *testing.T) {
	t.Parallel()
	var count trips
	pool := newTable(t, testenv.OwnDatabaseURL(t), func(cfg *pgxpool.Config) { cfg.ConnConfig.Tracer = &count })
	for _, first := range []use{exec(insertSQL, 1), query(insertSQL, 1), queryRow(insertSQL, 1)} {
		count = trips{}
		require.NoError(t, db.Transact(t.Context(), pool, late, func(tx pgx.Tx) error { first(t.Context(), tx); return nil }))
		assert.Equal(t, 2, count.batches+count.queries)
		assert.Equal(t, 1, takeRows(t, pool))
	}

	assert.True(t, db.CanBeginLate(&pgx.ConnConfig{Tracer: &count}))
	assert.False(t, db.CanBeginLate(&pgx.ConnConfig{Tracer: &queryTracer{}}))
	assert.True(t, db.CanBeginLate(&pgx.ConnConfig{Tracer: multitracer.New(&count)}))
	assert.False(t, db.CanBeginLate(&pgx.ConnConfig{Tracer: multitracer.New(&count, multitracer.New(&queryTracer{}))}))
	assert.False(t, db.CanBeginLate(&pgx.ConnConfig{DefaultQueryExecMode: pgx.QueryExecModeSimpleProtocol}))
}

func TestAFirstStatementThatATracerTimesOutIsNotSentAgain(t *testing.T) {
	t.Parallel()
	var count trips
	pool := testenv.Pool(t, testenv.OwnDatabaseURL(t), func(cfg *pgxpool.Config) {
		cfg.ConnConfig.Tracer = multitracer.New(&count, statementLimit{querytimeout.Tracer(200 * time.Millisecond)})
	})
	count = trips{}
	err := db.Transact(t.Context(), pool, late, func(tx pgx.Tx) error {
		_, err := tx.Exec(t.Context(), `SELECT pg_sleep($1)`, 20)
		return err
	})
	require.ErrorIs(t, err, context.DeadlineExceeded)
	assert.Equal(t, 1, count.batches+count.queries)
}

// statementLimit hides a tracer's other methods, so that connecting has no limit.
type statementLimit struct{ statementTracer }

type statementTracer interface {
	pgx.QueryTracer
	pgx.BatchTracer
}

func TestALateBeginOnADeadConnectionMovesToAnother(t *testing.T) {
	t.Parallel()
	url, proxy := testenv.ProxyURL(t, testenv.OwnDatabaseURL(t))
	pool := newTable(t, url)
	for _, name := range []string{"Exec", "QueryRow", "Conn"} {
		calls := 0
		require.NoError(t, db.Transact(t.Context(), pool, late, func(tx pgx.Tx) error {
			calls++
			proxy.Cut()
			proxy.Heal()
			assert.Contains(t, uses()[name](t.Context(), tx), kind(nil), name)
			return nil
		}), name)
		assert.Equal(t, []int{1, 1}, []int{calls, takeRows(t, pool)}, name)
	}
}

func TestAFirstStatementWhoseReplyIsLostTakesEffectOnce(t *testing.T) {
	t.Parallel()
	url, proxy := testenv.ProxyURL(t, testenv.OwnDatabaseURL(t))
	pool := newTable(t, url)
	dropped := proxy.DropReplyTo([]byte("marker"))
	require.NoError(t, db.Transact(t.Context(), pool, late, func(tx pgx.Tx) error {
		_, err := tx.Exec(t.Context(), `INSERT INTO t VALUES (length($1))`, "marker")
		return err
	}))
	<-dropped
	assert.Equal(t, len("marker"), takeRows(t, pool))
}

func TestIfItCannotBeginNothingRunsAndThatIsTheError(t *testing.T) {
	t.Parallel()
	pool := newTable(t, testenv.OwnDatabaseURL(t))
	refused := db.Tx{BeginLate: true, Options: pgx.TxOptions{IsoLevel: "no such level"}}
	for _, name := range []string{"nothing", "Exec", "Query", "QueryRow", "Conn", "LargeObjects", "CopyFrom", "SendBatch"} {
		for _, result := range []error{nil, errors.New("declined")} {
			err := db.Transact(t.Context(), pool, refused, func(tx pgx.Tx) error {
				assert.NotContains(t, uses()[name](t.Context(), tx), kind(nil), name)
				_, err := tx.Conn().Exec(t.Context(), insertSQL, 1)
				assert.Error(t, err, name)
				return result
			})
			require.ErrorIs(t, err, db.ErrNotBegun, name)
			assert.Zero(t, takeRows(t, pool), name)
		}
	}
}

func TestATransactionThatWasNeverUsedCannotBeginAfterItsFunction(t *testing.T) {
	t.Parallel()
	pool := newTable(t, testenv.OwnDatabaseURL(t))
	var kept pgx.Tx
	require.Panics(t, func() {
		_ = db.Transact(t.Context(), pool, late, func(tx pgx.Tx) error { kept = tx; panic("early") })
	})
	objects := kept.LargeObjects()
	_, err := objects.Create(t.Context(), 0)
	require.ErrorIs(t, err, pgx.ErrTxClosed)
	assert.EqualValues(t, 'I', kept.Conn().PgConn().TxStatus())
	assert.Zero(t, pool.Stat().AcquiredConns())
}
