package records_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/payonce/payonce/internal/private"
	"github.com/payonce/payonce/internal/testsupport/apitest"
	"github.com/payonce/payonce/records"
)

var (
	halfDone        = records.Ending{State: records.Released, MayHaveEffect: true}
	releaseByOps    = records.Resolution{Release: true, By: "ops", Reason: "no transfer at the provider"}
	refusedByOps    = records.Resolution{Response: &records.Response{Status: 402}, By: "ops", Reason: "funds returned"}
	lapseEveryLease = `UPDATE payonce.idempotency_records SET lease_until = now()`
)

func rerunnable(key string) records.Request {
	req := request(key)
	req.RerunWindow = time.Hour
	return req
}

func TestResolvingFailsAfterAnythingThatALateOwnerDoes(t *testing.T) {
	for name, late := range map[string]func(context.Context, *records.Claim) error{
		"ends unknown": func(ctx context.Context, c *records.Claim) error {
			_, err := c.Complete(ctx, records.Ending{State: records.Unknown, Response: &records.Response{Status: 504}})
			return err
		},
		"begins a step":  func(ctx context.Context, c *records.Claim) error { return c.MarkStep(ctx, "other", true) },
		"repeats a call": func(ctx context.Context, c *records.Claim) error { return c.MarkStep(ctx, "send", true) },
		"hears a failure": func(ctx context.Context, c *records.Claim) error {
			private.Of(c).SetFailedSteps([]records.BegunStep{{Name: "send"}})
			_, err := c.Complete(ctx, unknown)
			return err
		},
		"finishes a step":  func(ctx context.Context, c *records.Claim) error { return c.SaveStep(ctx, "send", []byte("1")) },
		"names its payout": func(ctx context.Context, c *records.Claim) error { return c.SetResourceID(ctx, "po_1") },
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			claim := f.claim(request("k"))
			require.NoError(t, claim.MarkStep(t.Context(), "send", true))
			f.exec(lapseEveryLease)
			seen := f.get(request("k"))
			require.False(t, seen.Revived)
			require.NoError(t, late(t.Context(), claim))

			require.ErrorIs(t, f.Resolve(t.Context(), seen, releaseByOps), records.ErrChanged)
			require.Zero(t, f.number(`SELECT count(*) FROM payonce.idempotency_resolutions`))
			require.NoError(t, f.Resolve(t.Context(), f.get(request("k")), releaseByOps))
			require.Empty(t, f.get(request("k")).Begun)
		})
	}
}

func TestAnOwnerThatRenewsALapsedLeaseAndDiesAgainHasChangedItsRecord(t *testing.T) {
	f := newFixture(t)
	req := request("k")
	req.Lease = 3 * apitest.Lease
	claim := f.claim(req)
	f.exec(lapseEveryLease)
	seen := f.get(req)
	apitest.Eventually(t, "a renewal", func() bool { return f.get(req).State == records.Running })
	claim.Abandon()
	apitest.Eventually(t, "the lease to lapse again", func() bool { return f.get(req).State == records.Unknown })
	require.True(t, f.get(req).Revived)
	require.ErrorIs(t, f.Resolve(t.Context(), seen, releaseByOps), records.ErrChanged)
}

func TestARecordRebuiltFromItsAttemptIsResolvedUnlessItsOwnerCameBack(t *testing.T) {
	f := newFixture(t)
	late := f.claim(request("late"))
	f.claim(request("dead"))
	f.exec(lapseEveryLease)
	_, err := late.Complete(t.Context(), unknown)
	require.NoError(t, err)
	for key, want := range map[string]error{"late": records.ErrChanged, "dead": nil} {
		r := f.get(request(key))
		rebuilt := records.Record{KeyHash: r.KeyHash, State: r.State, Attempts: r.Attempts, CreatedAt: r.CreatedAt}
		require.Equal(t, want, f.Resolve(t.Context(), rebuilt, releaseByOps), key)
	}
}

func TestHalfDoneRecordsAreCountedListedAndResolved(t *testing.T) {
	f := newFixture(t)
	f.claim(request("running"))
	f.end(request("harmless"), released)
	waiting := f.end(rerunnable("half done"), halfDone, "reserve")
	f.end(request("unknown"), unknown)
	require.True(t, waiting.HalfDone())
	require.False(t, waiting.Revived)

	counts, err := f.Unsettled(t.Context())
	require.NoError(t, err)
	require.EqualValues(t, 1, counts.HalfDone)
	require.Equal(t, waiting.CreatedAt, counts.OldestHalfDone)
	for state, want := range map[records.State]int{"": 2, records.Released: 1} {
		found, err := f.List(t.Context(), records.Filter{Unfinished: true, State: state})
		require.NoError(t, err)
		require.Len(t, found, want)
		require.Equal(t, waiting, found[0])
	}

	require.ErrorContains(t, f.Resolve(t.Context(), f.get(request("harmless")), refusedByOps), "this one is released")
	require.NoError(t, f.Resolve(t.Context(), waiting, refusedByOps))
	require.Equal(t, 402, f.find(rerunnable("half done")).Response.Status)
}

func TestResolveTxCommitsTheApplicationsWritesWithTheResolutionOrNeither(t *testing.T) {
	f := newFixture(t)
	f.exec(`CREATE TABLE wallet AS SELECT 0 AS balance`)
	req := rerunnable("k")
	stale := f.end(req, halfDone, "reserve")
	returnFunds := func(then func(pgx.Tx) error) func(context.Context, pgx.Tx) error {
		return func(ctx context.Context, tx pgx.Tx) error {
			_, err := tx.Exec(ctx, `UPDATE wallet SET balance = balance + 100`)
			return errors.Join(err, then(tx))
		}
	}
	succeed, errBooks := func(pgx.Tx) error { return nil }, errors.New("the books are closed")

	require.ErrorIs(t, f.ResolveTx(t.Context(), stale, refusedByOps, returnFunds(func(pgx.Tx) error { return errBooks })), errBooks)
	require.Error(t, f.ResolveTx(t.Context(), stale, refusedByOps, returnFunds(func(tx pgx.Tx) error { return tx.Commit(t.Context()) })))
	retry, err := f.Reclaim(t.Context(), req, f.find(req))
	require.NoError(t, err)
	_, err = retry.Complete(t.Context(), halfDone)
	require.NoError(t, err)
	require.ErrorIs(t, f.ResolveTx(t.Context(), stale, refusedByOps, returnFunds(succeed)), records.ErrChanged)
	require.Zero(t, f.number(`SELECT balance FROM wallet`))

	require.NoError(t, f.ResolveTx(t.Context(), f.get(req), refusedByOps, returnFunds(func(pgx.Tx) error {
		between, err := f.Reclaim(t.Context(), req, f.find(req))
		require.Nil(t, between, "a retry came between the refund and the resolution")
		require.Error(t, err)
		return nil
	})))
	require.Equal(t, 100, f.number(`SELECT balance FROM wallet`))
	require.Equal(t, 402, f.find(req).Response.Status)
}

func TestAWarningFromADeferredTriggerIsNotTakenForACancelledWait(t *testing.T) {
	f := newFixture(t)
	f.exec(`CREATE TABLE wallet (balance int);
		CREATE FUNCTION warn() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE WARNING 'low'; RETURN NULL; END $$;
		CREATE CONSTRAINT TRIGGER warn AFTER INSERT ON wallet INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION warn()`)
	require.NoError(t, f.ResolveTx(t.Context(), f.end(request("k"), unknown), refusedByOps, func(ctx context.Context, tx pgx.Tx) error {
		_, err := tx.Exec(ctx, `INSERT INTO wallet VALUES (1)`)
		return err
	}))
}
