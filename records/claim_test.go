package records_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payonce/payonce/internal/testsupport/apitest"
	"github.com/payonce/payonce/internal/testsupport/testenv"
	"github.com/payonce/payonce/records"
)

func TestOverlappingBatchesGiveEachKeyOneOwner(t *testing.T) {
	f := newFixture(t)
	const keys = 300
	var owners [keys]atomic.Int32
	var clients sync.WaitGroup
	for seed := range uint64(3) {
		store := f.another(f.url, records.Config{})
		for _, i := range rand.New(rand.NewPCG(seed, 0)).Perm(2 * keys) {
			key := i % keys
			clients.Go(func() {
				claim, found, err := store.Claim(t.Context(), request(key))
				switch {
				case !assert.NoError(t, err):
				case claim != nil:
					owners[key].Add(1)
					_, err = claim.Complete(t.Context(), finished(fmt.Sprint(key)))
					assert.NoError(t, err)
				case found.State == records.Finished:
					assert.Equal(t, fmt.Sprint(key), string(found.Response.Body))
				}
			})
		}
	}
	clients.Wait()
	for key := range owners {
		require.EqualValues(t, 1, owners[key].Load())
	}
	require.Less(t, f.number(`SELECT count(DISTINCT xmin::text) FROM payonce.idempotency_records`), keys, "commits were shared")
}

// together runs the calls in one batch, by making them queue for the only connection.
func together(f *fixture, calls int, call func(i int)) {
	conn, err := f.pool.Acquire(f.t.Context())
	require.NoError(f.t, err)
	var started, done sync.WaitGroup
	started.Add(calls)
	for i := range calls {
		done.Go(func() { started.Done(); call(i) })
	}
	started.Wait()
	time.Sleep(20 * time.Millisecond) // only makes the batch fuller
	conn.Release()
	done.Wait()
}

func oneConnection(cfg *pgxpool.Config) { cfg.MaxConns = 1 }

func TestOneBadMemberNeverFailsItsBatch(t *testing.T) {
	const members, bad = 40, 20
	key := request(bad).KeyHash
	const insertBad = `INSERT INTO payonce.idempotency_records (key_hash, request_hash, state, scope, route, retention, expires_at)
		VALUES ($1, '', 'released', '', '', '1 hour', now())`
	refuse := func(when string) func(*fixture) {
		return func(f *fixture) {
			f.exec(fmt.Sprintf(`ALTER TABLE payonce.idempotency_records ADD CHECK (key_hash <> '\x%s' OR state <> '%s')`, key, when))
		}
	}
	for name, spoil := range map[string]struct{ claims, completions func(*fixture) }{
		"locked claim":       {claims: func(f *fixture) { f.hold(insertBad, key[:]) }},
		"failing claim":      {claims: refuse("running")},
		"failing completion": {completions: refuse("finished")},
		"locked completion": {completions: func(f *fixture) {
			f.hold(`UPDATE payonce.idempotency_records SET route = '' WHERE key_hash = $1`, key[:])
		}},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			store := f.another(f.url, records.Config{}, oneConnection)
			var claims [members]*records.Claim
			var errs [members]error
			if spoil.claims != nil {
				spoil.claims(f)
			}
			together(store, members, func(i int) { claims[i], _, errs[i] = store.Claim(t.Context(), request(i)) })
			if spoil.completions != nil {
				spoil.completions(f)
			}
			together(store, members, func(i int) {
				if claims[i] != nil {
					defer claims[i].Abandon()
					_, errs[i] = claims[i].Complete(t.Context(), finished(strings.Repeat("x", (i/39)<<21))) // the last is oversized
				}
			})
			for i, err := range errs {
				require.Equal(t, i == bad, err != nil, "member %d: %v", i, err)
			}
			require.Equal(t, members-1, f.number(`SELECT count(*) FROM payonce.idempotency_records WHERE state = 'finished'`))
		})
	}
}

func TestAReplayDoesNotWaitForALockedRow(t *testing.T) {
	f := newFixture(t)
	f.end(request("k"), finished("paid"))
	f.hold(`DELETE FROM payonce.idempotency_records`)
	require.Equal(t, "paid", string(f.find(request("k")).Response.Body))
}

func TestAClaimThatCommittedUnheardAndWasGivenUpIsReleased(t *testing.T) {
	f := newFixture(t)
	url, proxy := testenv.ProxyURL(t, f.url)
	var deaf atomic.Bool
	store := f.another(url, records.Config{}, oneConnection, func(cfg *pgxpool.Config) {
		cfg.BeforeConnect = func(context.Context, *pgx.ConnConfig) error {
			if deaf.Load() {
				return context.DeadlineExceeded
			}
			return nil
		}
	})
	req := request("k")
	req.Fingerprint[1] = 0xab
	marker := req.Fingerprint[:]
	if testenv.Topology("pgbouncer") { // the exec mode sends bytea as hex
		marker = fmt.Appendf(nil, "%x", marker)
	}
	var found records.Found
	for attempt, claim := range []func() error{
		func() error { _, _, err := store.Claim(t.Context(), req); return err },
		func() error { _, err := store.Reclaim(t.Context(), req, found); return err },
	} {
		require.NoError(t, store.pool.Ping(t.Context()))
		deaf.Store(true)
		proxy.DropReplyTo(marker)
		require.Error(t, claim())
		require.Equal(t, records.Running, f.get(req).State)
		require.Equal(t, attempt+1, f.get(req).Attempts)

		deaf.Store(false)
		var err error
		found, err = f.Wait(t.Context(), req)
		require.NoError(t, err)
		require.Equal(t, records.Released, found.State)
		require.False(t, found.MayHaveEffect)
	}
}

func TestReclaimTakesOnlyWhatMayRunAgain(t *testing.T) {
	f := newFixture(t)
	req := request("k")
	req.RerunWindow = time.Hour
	old := f.claim(req)
	refused := func(req records.Request, why string) {
		_, err := f.Reclaim(t.Context(), req, f.find(req))
		require.ErrorIs(t, err, records.ErrChanged, why)
	}
	refused(req, "the lease is live")
	f.exec(`INSERT INTO payonce.idempotency_leases SELECT key_hash, owner, lease_until FROM payonce.idempotency_records`)
	f.exec(`UPDATE payonce.idempotency_records SET lease_until = now()`)
	refused(req, "the lease was renewed")
	f.exec(`UPDATE payonce.idempotency_leases SET lease_until = now()`)
	refused(request("k"), "the route is not safe to rerun")
	other := req
	other.Fingerprint[1]++
	refused(other, "it is another request")

	seen := f.find(req)
	taker, err := f.Reclaim(t.Context(), req, seen)
	require.NoError(t, err)
	require.Equal(t, 2, taker.Attempt())
	_, err = old.Complete(t.Context(), finished("old"))
	require.ErrorIs(t, err, records.ErrReplaced)
	require.ErrorIs(t, old.SaveStep(t.Context(), "send", []byte("1")), records.ErrReplaced)

	_, err = taker.Complete(t.Context(), records.Ending{State: records.Released})
	require.NoError(t, err)
	require.True(t, f.get(req).MayHaveEffect, "the dead attempt may have paid")
	_, err = f.Reclaim(t.Context(), req, seen)
	require.ErrorIs(t, err, records.ErrChanged, "seen is an attempt behind")
}

func TestARenewalTellsAnOwnerThatItWasReplaced(t *testing.T) {
	f := newFixture(t)
	req, replaced := request("k"), make(chan struct{})
	req.Lease = apitest.Lease
	req.OnLost = func(isReplaced bool) {
		if isReplaced {
			close(replaced)
		}
	}
	claim := f.claim(req)
	f.exec(`UPDATE payonce.idempotency_records SET owner = 'another'`)
	apitest.Receive(t, replaced)
	require.False(t, claim.Held())
}

func TestPlansMadeOnAnEmptyTableNeverScanItOnceGrown(t *testing.T) {
	f := newFixture(t)
	f.exec(`VACUUM ANALYZE`)
	store := f.another(f.url, records.Config{PruneInterval: -1}, oneConnection)
	exercise := func(round string) {
		for i := range 8 { // past the five runs after which Postgres settles on a plan
			req := request(fmt.Sprint(round, i))
			store.end(req, records.Ending{State: records.Released}, "send")
			claim, err := store.Reclaim(t.Context(), req, store.find(req))
			require.NoError(t, err)
			require.NoError(t, claim.SetResourceID(t.Context(), "id"))
			_, err = store.SendStepWrites(t.Context(), records.StepWrite{Claim: claim, Name: "a", Call: "once"}, records.StepWrite{Claim: claim, Name: "b"})
			require.NoError(t, err)
			require.NoError(t, claim.StepTx(t.Context(), "tx", pgx.TxOptions{}, func(pgx.Tx) (records.TxResult, error) {
				return records.TxResult{JSON: []byte("1"), ResourceID: "id"}, nil
			}))
			_, err = claim.Complete(t.Context(), finished(strings.Repeat("x", 20_000)))
			require.NoError(t, err)
			_, err = store.Wait(t.Context(), req)
			require.NoError(t, err)
			_, err = store.Prune(t.Context())
			require.NoError(t, err)
		}
	}
	exercise("empty")
	const rows = 20_000
	f.exec(`INSERT INTO payonce.idempotency_records (key_hash, request_hash, state, scope, route, retention, response_status, expires_at)
		SELECT sha256(int4send(n)), '', 'finished', '', '', '1 hour', 200, now() + '1 hour' FROM generate_series(1, $1::int) n`, rows)
	exercise("grown")

	// Postgres publishes a connection's counters at the latest when it closes.
	store.Close()
	store.pool.Close()
	const stats = ` FROM pg_stat_user_tables t WHERE relname = 'idempotency_records'`
	apitest.Eventually(t, "the statistics", func() bool { return f.number(`SELECT n_tup_upd`+stats) >= 16*5 })
	require.Less(t, f.number(`SELECT seq_tup_read + (SELECT sum(idx_tup_read) FROM pg_stat_user_indexes WHERE relid = t.relid)`+stats), rows)
}
