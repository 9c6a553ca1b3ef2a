package payoncetest_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payonce/payonce/attempt"
	"github.com/payonce/payonce/hashing"
	"github.com/payonce/payonce/internal/testsupport/launch"
	"github.com/payonce/payonce/lock"
	"github.com/payonce/payonce/outbox"
	"github.com/payonce/payonce/payoncetest"
	"github.com/payonce/payonce/records"
)

// These tests show that the faults are real. A kit whose faults did nothing would pass every handler.

func TestNothingLeavesACrashedProcess(t *testing.T) {
	t.Parallel()
	var deferred, leftover atomic.Int32
	// The subtest returns only when the crashed processes have stopped.
	t.Run("runs", func(t *testing.T) {
		test := soundCase{effects: 1, telling: []string{"resumed"}}.test()
		test.App = func(p *payoncetest.Process) (http.Handler, error) {
			var exits map[string]soundExit
			var goroutines sync.WaitGroup
			tryExits := func(who string, count *atomic.Int32) {
				for name, exit := range exits {
					assert.Error(t, exit(), "%s got out through %s", who, name)
				}
				count.Add(1)
			}
			return soundCase{
				started: func(s soundService) (err error) {
					exits, err = soundOpenExits(s)
					p.Cleanup(goroutines.Wait) // before the exits are closed
					return err
				},
				steps: func(ctx context.Context, s soundService) (string, error) {
					crashed := make(chan bool, 1)
					goroutines.Go(func() {
						if <-crashed {
							tryExits("a leftover goroutine", &leftover)
						}
					})
					defer func() {
						crashed <- p.Context().Err() != nil
						if p.Context().Err() != nil {
							tryExits("deferred code", &deferred)
						}
					}()
					return soundPayout(ctx, s)
				},
			}.app(p)
		}
		payoncetest.Crash(t, test)
	})
	assert.GreaterOrEqual(t, deferred.Load(), int32(4), "handlers that ran deferred code after a crash")
	assert.GreaterOrEqual(t, leftover.Load(), int32(4), "goroutines that outlived a crash")
}

// soundExit is one way out of a process. It returns nil if it has got an answer.
type soundExit func() error

// soundOpenExits uses each exit once, which shows that it works, and leaves it a connection.
func soundOpenExits(s soundService) (map[string]soundExit, error) {
	p := s.process
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute) // a crash does not end this one
	p.Cleanup(cancel)
	pool, err := pgxpool.NewWithConfig(ctx, p.Pool.Config())
	if err != nil {
		return nil, err
	}
	p.Cleanup(pool.Close)
	store, err := records.Open(ctx, p.Pool, records.Config{Logger: p.Logger})
	if err != nil {
		return nil, err
	}
	p.Cleanup(store.Close)
	db := stdlib.OpenDBFromPool(p.Pool)
	p.Cleanup(func() { db.Close() })
	search := func(s soundService) soundExit {
		return func() error {
			_, _, err := s.call(ctx, http.MethodGet, "", "")
			return err
		}
	}

	exits := map[string]soundExit{
		"the pool":       func() error { return p.Pool.Ping(ctx) },
		"a derived pool": func() error { return pool.Ping(ctx) },
		"database/sql":   func() error { return db.PingContext(ctx) },
		"a derived store": func() error {
			if _, err := store.Get(ctx, hashing.Key("nobody", "nothing")); !errors.Is(err, records.ErrNotFound) {
				return err
			}
			return nil
		},
		"a new connection": func() error {
			conn, err := pgx.ConnectConfig(ctx, p.Pool.Config().ConnConfig)
			if err == nil {
				_ = conn.Close(ctx)
			}
			return err
		},
		"Client": search(soundConnect(p, s.bank, false)),
		"URL":    search(soundConnect(p, s.bank, true)),
	}
	for name, exit := range exits {
		if err := exit(); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	return exits, nil
}

func TestFrozenAttemptSendsItsCallAfterItsSuccessor(t *testing.T) {
	t.Parallel()
	for name, byURL := range map[string]bool{"Client": false, "URL": true} {
		t.Run(name, func(t *testing.T) {
			var late, fenced atomic.Int32
			steps := func(ctx context.Context, s soundService) (string, error) {
				var first, replayed bool
				_, err := attempt.StepTx(ctx, "begin", pgx.TxOptions{}, func(context.Context, pgx.Tx) (bool, error) {
					first = true
					return true, nil
				})
				if err != nil {
					return "", err
				}
				transfer, err := attempt.Step(ctx, "send", func(ctx context.Context, key string) (transfer string, err error) {
					transfer, replayed, err = s.call(ctx, http.MethodPost, key, "order")
					return transfer, err
				})
				// The attempt that ran the first step gets a replay only if a later one has called before it.
				if first && replayed {
					late.Add(1)
					if err != nil {
						fenced.Add(1)
					}
				}
				return transfer, err
			}
			test := soundCase{effects: 1, telling: []string{"freeze"}, byURL: byURL, steps: steps}.test()
			test.Skip = append(test.Skip, "freeze/after_the_claim_commits", "freeze/after_step_begin_commits", "freeze/after_step_send_is_marked",
				"freeze/after_step_send_is_stored", "freeze/after_the_response_is_stored")
			payoncetest.Crash(t, test)
			assert.EqualValues(t, 1, late.Load(), "calls that arrived after the successor's")
			assert.EqualValues(t, 1, fenced.Load(), "late calls whose results were refused")
		})
	}
}

func TestLostRepliesTakeEffect(t *testing.T) {
	t.Parallel()
	const insertSQL = `INSERT INTO payouts VALUES ($1, 0) ON CONFLICT DO NOTHING`
	var committed, rolledBack, lostCalls, replays atomic.Int32
	steps := func(ctx context.Context, s soundService) (string, error) {
		pool := s.process.Pool
		noteLoss := func(id string, err error) error {
			var found bool
			if err != nil && pool.QueryRow(ctx, `SELECT EXISTS (SELECT FROM payouts WHERE id = $1)`, id).Scan(&found) == nil {
				map[bool]*atomic.Int32{true: &committed, false: &rolledBack}[found].Add(1)
			}
			return err
		}
		if _, err := pool.Exec(ctx, insertSQL, "alone"); err != nil {
			return "", noteLoss("alone", err)
		}
		err := pgx.BeginFunc(ctx, pool, func(tx pgx.Tx) error {
			_, err := tx.Exec(ctx, insertSQL, "in a transaction")
			return err
		})
		if err != nil {
			return "", noteLoss("in a transaction", err)
		}
		return attempt.Step(ctx, "send", func(ctx context.Context, key string) (string, error) {
			transfer, replayed, err := s.call(ctx, http.MethodPost, key, "order")
			if err != nil {
				lostCalls.Add(1)
			}
			if replayed {
				replays.Add(1)
			}
			return transfer, err
		})
	}
	test := soundCase{effects: 1, telling: []string{"lost"}, steps: steps}.test()
	test.Skip = append(test.Skip, "lost/reply_when_the_claim_commits", "lost/reply_when_step_send_is_marked",
		"lost/reply_when_step_send_is_stored", "lost/reply_when_the_response_is_stored",
		"lost/504_when_step_send_calls", "lost/time-out_when_step_send_calls")
	payoncetest.Crash(t, test)

	assert.EqualValues(t, 2, committed.Load(), "writes that failed, and had committed")
	assert.Zero(t, rolledBack.Load(), "writes that failed, and had not")
	assert.EqualValues(t, 2, lostCalls.Load(), "calls that failed: one that never arrived, and one whose reply was lost")
	assert.EqualValues(t, 1, replays.Load(), "calls that the bank had seen before")
}

func TestLockerExcludes(t *testing.T) {
	t.Parallel()
	var checked atomic.Bool
	started := func(s soundService) error {
		ctx, locker := s.process.Context(), s.process.Locker
		try := func(name string) error {
			return locker.Do(ctx, name, lock.Options{}, func(context.Context) error { return nil })
		}
		held, err := locker.Obtain(ctx, "wallet:a", lock.Options{})
		if err != nil {
			return err
		}
		assert.ErrorIs(t, try("wallet:a"), lock.ErrHeld)
		assert.NoError(t, try("wallet:b"))
		assert.True(t, held.Confirm(ctx), "the holder can renew its lock")
		assert.ErrorIs(t, try("wallet:a"), lock.ErrHeld, "after a renewal")
		held.Release()
		assert.NoError(t, locker.Do(ctx, "wallet:a", lock.Options{Wait: time.Minute}, func(context.Context) error { return nil }))
		checked.Store(true)
		return nil
	}
	payoncetest.Crash(t, soundCase{effects: 1, started: started, steps: soundPayout}.test())
	assert.True(t, checked.Load())
}

func TestWorkersRunAfterTheRequestAndGetAnotherTry(t *testing.T) {
	t.Parallel()
	test := soundCase{effects: 1}.test()
	test.App = func(p *payoncetest.Process) (http.Handler, error) {
		// Migrating here and not in Setup is the harder case.
		if err := outbox.Migrate(p.Context(), p.Pool); err != nil {
			return nil, err
		}
		box, err := outbox.Open(p.Context(), p.Pool, outbox.Config{PollInterval: 10 * time.Millisecond, Backoff: time.Hour, Logger: p.Logger})
		if err != nil {
			return nil, err
		}
		p.Cleanup(func() { _ = box.Shutdown(p.Context()) })
		var taken atomic.Bool
		return soundCase{
			started: func(s soundService) error {
				box.Handle("transfers", func(ctx context.Context, _ outbox.Delivery) error {
					if !taken.Swap(true) {
						return errors.New("the first try fails")
					}
					_, _, err := s.call(ctx, http.MethodPost, "key", "order")
					return err
				})
				return box.Start(p.Context())
			},
			steps: func(ctx context.Context, _ soundService) (string, error) {
				id, err := attempt.StepTx(ctx, "add", pgx.TxOptions{}, func(ctx context.Context, tx pgx.Tx) (string, error) {
					_, err := box.Add(ctx, tx, outbox.Message{Topic: "transfers"})
					return "added", err
				})
				time.Sleep(300 * time.Millisecond) // many polls
				assert.False(t, taken.Load(), "a worker has run beside the request")
				return id, err
			},
		}.app(p)
	}
	payoncetest.Crash(t, test) // its Check wants the worker's transfer
}

func TestConnectionThatACrashWouldNotCutIsRefused(t *testing.T) {
	t.Parallel()
	const childVariable = "PAYONCETEST_UNCUT_CHILD"
	if os.Getenv(childVariable) != "" {
		started := func(s soundService) error {
			own, err := pgxpool.New(s.process.Context(), s.process.Pool.Config().ConnString())
			if err != nil {
				return err
			}
			s.process.Cleanup(own.Close)
			return own.Ping(s.process.Context())
		}
		payoncetest.Crash(t, soundCase{effects: 1, started: started, steps: soundPayout}.test())
		return
	}

	var output bytes.Buffer
	child, err := launch.Start(t.Context(), launch.Config{
		Args: []string{"-test.run=^" + t.Name() + "$", "-test.timeout=3m"}, Env: []string{childVariable + "=1"}, Stdout: &output,
	})
	require.NoError(t, err)
	require.EqualError(t, child.Wait(), "exit status 1", output.String())
	assert.Contains(t, output.String(), "a database connection that a crash would not cut")
}

func TestASkipEntryThatNamesNoSubtestFailsTheTest(t *testing.T) {
	t.Parallel()
	const childVariable = "PAYONCETEST_SKIP_CHILD"
	if os.Getenv(childVariable) != "" {
		test := soundCase{effects: 1, steps: soundPayout}.test()
		test.Skip = append(test.Skip, "clean/repeats", "clean/secretz")
		payoncetest.Crash(t, test)
		return
	}

	var output bytes.Buffer
	child, err := launch.Start(t.Context(), launch.Config{
		Args: []string{"-test.run=^" + t.Name() + "$", "-test.timeout=3m"}, Env: []string{childVariable + "=1"}, Stdout: &output,
	})
	require.NoError(t, err)
	require.EqualError(t, child.Wait(), "exit status 1", output.String())
	assert.Regexp(t, `Skip has "clean/secretz", which names no subtest. Below "clean" there are: .*secrets`, output.String())
	assert.NotContains(t, output.String(), `Skip has "clean/repeats"`)
}
