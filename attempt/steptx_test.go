package attempt_test

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/gin-gonic/gin"
	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payonce/payonce/attempt"
	"github.com/payonce/payonce/internal/testsupport/apitest"
	"github.com/payonce/payonce/internal/testsupport/testenv"
	"github.com/payonce/payonce/middleware"
	"github.com/payonce/payonce/records"
)

const balanceSQL = `SELECT balance FROM wallet`

func debit(ctx context.Context, tx pgx.Tx) (balance int, err error) {
	err = tx.QueryRow(ctx, `UPDATE wallet SET balance = balance - 1 RETURNING balance`).Scan(&balance)
	return balance, err
}

func withWallet(t *testing.T) *apitest.World {
	w := apitest.New(t)
	w.Exec(`CREATE TABLE wallet AS SELECT 100 AS balance`)
	return w
}

func atEachLevel(t *testing.T, test func(t *testing.T, w *apitest.World, opts pgx.TxOptions)) {
	t.Parallel()
	for _, level := range []pgx.TxIsoLevel{pgx.ReadCommitted, pgx.RepeatableRead, pgx.Serializable} {
		t.Run(string(level), func(t *testing.T) { test(t, withWallet(t), pgx.TxOptions{IsoLevel: level}) })
	}
}

func TestStepTxWithMoreHandlersThanConnections(t *testing.T) {
	atEachLevel(t, func(t *testing.T, w *apitest.World, opts pgx.TxOptions) {
		api := w.Start(rerun, func(c *gin.Context) {
			respond[int](c)(attempt.StepTx(c, "debit", opts, func(ctx context.Context, tx pgx.Tx) (int, error) {
				assert.NoError(t, attempt.SetResourceID(ctx, "payout"))
				return debit(ctx, tx)
			}))
		})
		var clients sync.WaitGroup
		for i := range 24 {
			clients.Go(func() {
				reply := api.Pay(fmt.Sprint(i))
				assert.Equal(t, 201, reply.Status, reply.Body)
			})
		}
		clients.Wait()
		require.Equal(t, 76, w.Int(balanceSQL))
		found, err := w.Store.List(t.Context(), records.Filter{ResourceID: "payout"})
		require.NoError(t, err)
		require.Len(t, found, 24)
	})
}

func TestStepTxOutlastsRenewalsWithoutBeingRetried(t *testing.T) {
	atEachLevel(t, func(t *testing.T, w *apitest.World, opts pgx.TxOptions) {
		gate := apitest.NewGate(t)
		var calls atomic.Int32
		api := w.Start(apitest.Options{Config: middleware.Config{Lease: apitest.Lease}}, func(c *gin.Context) {
			respond[int](c)(attempt.StepTx(c, "debit", opts, func(ctx context.Context, tx pgx.Tx) (int, error) {
				calls.Add(1)
				defer gate.Pass(ctx)
				return debit(ctx, tx)
			}))
		})
		reply := api.Go(apitest.Request{Key: "k"})
		gate.Entered()
		apitest.Eventually(t, "renewals past the first lease", func() bool {
			return w.Int(`SELECT count(*) FROM payonce.idempotency_leases l JOIN payonce.idempotency_records r USING (key_hash)
				WHERE now() > r.lease_until AND l.lease_until > now()`) == 1
		})
		gate.Open()
		reply().RequireFresh(t, 201)
		require.EqualValues(t, 1, calls.Load())
		require.Equal(t, 99, w.Int(balanceSQL))
	})
}

// The old owner's own clock says that its lease is fine, so only the fence can stop it.
func TestAReplacedOwnersTransactionCommitsNothing(t *testing.T) {
	atEachLevel(t, func(t *testing.T, w *apitest.World, opts pgx.TxOptions) {
		gate := apitest.NewGate(t)
		w.Exec(`CREATE TABLE ledger (writer text)`)
		start := func(writer string, pause func(context.Context)) *apitest.API {
			return w.Start(apitest.Options{Config: middleware.Config{Rerun: true, Lease: 100 * apitest.Lease}, NoRedis: true}, func(c *gin.Context) {
				_, err := attempt.StepTx(c, "write", opts, func(ctx context.Context, tx pgx.Tx) (bool, error) {
					defer pause(ctx)
					_, err := tx.Exec(ctx, `INSERT INTO ledger VALUES ($1)`, writer)
					return true, err
				})
				if writer == "old" {
					assert.ErrorIs(t, err, records.ErrReplaced)
					assert.ErrorIs(t, context.Cause(c.Request.Context()), records.ErrReplaced)
					assert.ErrorIs(t, attempt.SetResourceID(c, "old"), records.ErrReplaced)
				}
				c.String(201, writer)
			})
		}
		old := start("old", gate.Pass).Go(apitest.Request{Key: "k"})
		gate.Entered()
		w.Exec(`UPDATE payonce.idempotency_records SET lease_until = now()`)
		taker := start("new", func(context.Context) {}).Pay("k").RequireFresh(t, 201)
		gate.Open()
		old().RequireReplayOf(t, taker)
		require.Equal(t, 1, w.Int(`SELECT count(*) FROM ledger`))
		require.Zero(t, w.Int(`SELECT count(*) FROM ledger WHERE writer = 'old'`))
	})
}

func TestAFailedStepTxLeavesNothingBehind(t *testing.T) {
	w := withWallet(t)
	failures := map[string]func(context.Context, pgx.Tx) error{
		"error":           func(context.Context, pgx.Tx) error { return errTimeout },
		"panic":           func(context.Context, pgx.Tx) error { panic("boom") },
		"own commit":      func(ctx context.Context, tx pgx.Tx) error { return tx.Commit(ctx) },
		"swallowed error": func(ctx context.Context, tx pgx.Tx) error { _, _ = tx.Exec(ctx, `SELECT 1/0`); return nil },
	}
	api := w.Start(rerun, func(c *gin.Context) {
		respond[int](c)(attempt.StepTx(c, "debit", pgx.TxOptions{}, func(ctx context.Context, tx pgx.Tx) (int, error) {
			_, err := debit(ctx, tx)
			assert.NoError(t, err)
			assert.NoError(t, attempt.SetResourceID(ctx, "payout"))
			return 0, failures[c.GetHeader("Idempotency-Key")](ctx, tx)
		}))
	})
	for key := range failures {
		api.Pay(key).RequireFresh(t, 500)
		require.Empty(t, w.Record(key).Steps, key)
		require.Empty(t, w.Record(key).ResourceID, key)
	}
	require.Equal(t, 100, w.Int(balanceSQL))
	require.Zero(t, api.Pool.Stat().AcquiredConns())
}

func TestAStepTxWhoseCommitReplyIsLostSucceedsOnce(t *testing.T) {
	w := withWallet(t)
	opts := rerun
	url, proxy := testenv.ProxyURL(t, w.URL)
	opts.URL = url
	api := w.Start(opts, func(c *gin.Context) { respond[int](c)(attempt.StepTx(c, "debit-wallet", pgx.TxOptions{}, debit)) })
	dropped := proxy.DropReplyTo([]byte("debit-wallet"))
	require.Equal(t, "99", api.Pay("k").RequireFresh(t, 201).Body)
	apitest.Receive(t, dropped)
	require.Equal(t, 99, w.Int(balanceSQL))
}

func TestAStepTxBeginsWithItsFirstStatement(t *testing.T) {
	const openSQL = `SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND state = 'idle in transaction'`
	w := withWallet(t)
	api := w.Start(rerun, func(c *gin.Context) {
		respond[int](c)(attempt.StepTx(c, "debit", pgx.TxOptions{}, func(ctx context.Context, tx pgx.Tx) (int, error) {
			assert.Zero(t, w.Int(openSQL))
			defer func() { assert.Equal(t, 1, w.Int(openSQL)) }()
			return debit(ctx, tx)
		}))
	})
	require.Equal(t, "99", api.Pay("k").RequireFresh(t, 201).Body)
}
