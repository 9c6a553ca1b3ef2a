package records_test

import (
	"bytes"
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payonce/payonce/encryption"
	"github.com/payonce/payonce/internal/prune"
	"github.com/payonce/payonce/internal/testsupport/apitest"
	"github.com/payonce/payonce/records"
)

// The first release's writes, which know nothing of marks, saved requests or further ids.
const (
	firstReleaseFinishes = `UPDATE payonce.idempotency_records SET state = 'finished', response_status = 201, expires_at = now() + retention`
	firstReleaseReleases = `UPDATE payonce.idempotency_records SET state = 'released', effect = false, expires_at = now() + retention`
	firstReleasePrunes   = `DELETE FROM payonce.idempotency_records`
)

func newEncryptingFixture(t *testing.T) *fixture {
	keyring, err := encryption.NewKeyring(bytes.Repeat([]byte{1}, 32))
	require.NoError(t, err)
	f := newFixture(t)
	return f.another(f.url, records.Config{PruneInterval: -1, Keyring: keyring})
}

func resumable(key string) records.Request {
	req := request(key)
	req.RerunWindow, req.Saved = time.Hour, &records.SavedRequest{Scope: "alice", Method: "POST", URI: "/pay"}
	return req
}

// leaveHalfDone gives a record a saved request, two marks and a further id.
func (f *fixture) leaveHalfDone(req records.Request) {
	claim := f.claim(req)
	require.NoError(f.t, claim.MarkOnce(f.t.Context(), "send"))
	require.NoError(f.t, claim.AddResourceID(f.t.Context(), "item"))
	_, err := claim.Complete(f.t.Context(), records.Ending{State: records.Released, MayHaveEffect: true})
	require.NoError(f.t, err)
}

func (f *fixture) write(sql, key string) {
	hash := request(key).KeyHash
	f.exec(sql+` WHERE key_hash = $1`, hash[:])
}

type sideRows struct{ requests, marks, ids int }

func (f *fixture) sideRows() sideRows {
	count := func(table string) int { return f.number(`SELECT count(*) FROM payonce.idempotency_` + table) }
	return sideRows{count("resumes"), count("marks"), count("resource_ids")}
}

func (f *fixture) prune() {
	_, err := f.Prune(f.t.Context())
	require.NoError(f.t, err)
}

func TestPruningARecordLeavesNoRowOfIt(t *testing.T) {
	f := newEncryptingFixture(t)
	f.leaveHalfDone(resumable("k"))
	claim, err := f.Reclaim(t.Context(), resumable("k"), f.find(resumable("k")))
	require.NoError(t, err)
	_, err = claim.Complete(t.Context(), finished("paid"))
	require.NoError(t, err)
	f.prune()
	require.Equal(t, sideRows{ids: 1}, f.sideRows(), "a finished record is still found by its ids")

	f.write(`UPDATE payonce.idempotency_records SET expires_at = now()`, "k")
	f.prune()
	require.Zero(t, f.sideRows())
}

func (f *fixture) addExpired(n int) {
	f.exec(`INSERT INTO payonce.idempotency_records (key_hash, request_hash, state, scope, route, retention, expires_at)
		SELECT sha256(int4send(n)), '', 'released', '', '', '1 hour', now() FROM generate_series(1, $1::integer) n`, n)
}

func TestPruningSweepsOnlyAfterItsLastBatch(t *testing.T) {
	f := newEncryptingFixture(t)
	f.leaveHalfDone(resumable("k"))
	f.write(firstReleaseFinishes, "k")
	f.addExpired(prune.Rows + 1)

	f.prune()
	require.Equal(t, sideRows{requests: 1, marks: 2, ids: 1}, f.sideRows())
	f.prune()
	require.Equal(t, sideRows{ids: 1}, f.sideRows())
}

func TestTheStoreSweepsByItself(t *testing.T) {
	f := newEncryptingFixture(t)
	f.leaveHalfDone(resumable("k"))
	f.write(firstReleaseFinishes, "k")
	f.another(f.url, records.Config{PruneInterval: 10 * time.Millisecond})
	apitest.Eventually(t, "the sweep", func() bool { return f.sideRows() == sideRows{ids: 1} })
}

func TestPruningGoesOnWhileHandlersHoldTheWholePool(t *testing.T) {
	f := newFixture(t)
	f.addExpired(3)
	for range f.pool.Stat().MaxConns() {
		conn, err := f.pool.Acquire(t.Context())
		require.NoError(t, err)
		defer conn.Release()
	}
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	defer cancel()
	deleted, err := f.Prune(ctx)
	require.NoError(t, err)
	require.Equal(t, 3, deleted)
}

func TestPruningAndErasingClearWhatTheFirstReleaseLeavesBehind(t *testing.T) {
	t.Parallel()
	for name, clean := range map[string]func(*fixture){
		"pruning": (*fixture).prune,
		"erasing": func(f *fixture) {
			_, err := f.Erase(f.t.Context(), "alice")
			require.NoError(f.t, err)
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newEncryptingFixture(t)
			for _, key := range []string{"finished", "released", "pruned", "reused", "unfinished"} {
				f.leaveHalfDone(resumable(key))
			}
			f.write(firstReleaseFinishes, "finished")
			f.write(firstReleaseReleases, "released")
			f.write(firstReleasePrunes, "pruned")
			f.write(firstReleasePrunes, "reused")
			f.leaveHalfDone(resumable("reused"))
			f.exec(`UPDATE payonce.idempotency_resource_ids SET sweep_after = now()`)
			// More than one statement deletes.
			f.exec(`INSERT INTO payonce.idempotency_resumes (key_hash, record_created_at, request)
				SELECT sha256(int4send(n)), now(), 'x' FROM generate_series(1, 1200) n`)
			require.Equal(t, sideRows{requests: 1206, marks: 12, ids: 6}, f.sideRows())

			clean(f)
			require.Equal(t, sideRows{requests: 2, marks: 4, ids: 4}, f.sideRows())
			for _, key := range []string{"reused", "unfinished"} {
				record := f.get(request(key))
				assert.True(t, record.Resumable, key)
				assert.Len(t, record.Begun, 1, key)
				assert.Equal(t, []string{"item"}, record.MoreResourceIDs, key)
			}
		})
	}
}

func TestASweepSparesTheRequestOfARecordThatIsClaimedAgainMeanwhile(t *testing.T) {
	f := newEncryptingFixture(t)
	f.leaveHalfDone(resumable("k"))
	f.write(firstReleaseReleases, "k") // as for an operator, so a finished step stays
	f.exec(`INSERT INTO payonce.idempotency_steps (key_hash, name, attempt) SELECT key_hash, 'reserve', 1 FROM payonce.idempotency_records`)
	f.write(`DELETE FROM payonce.idempotency_marks`, "k")
	// The sweep stops at this mark, with a snapshot in which the record is settled, until the claim has committed.
	f.exec(`INSERT INTO payonce.idempotency_marks (key_hash, record_created_at, kind, attempt) VALUES ('', now(), 'step', 1);
		CREATE FUNCTION await_claim() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
			FOR i IN 1..3000 LOOP
				EXIT WHEN EXISTS (SELECT FROM payonce.idempotency_records WHERE state = 'running');
				PERFORM pg_sleep(0.01);
			END LOOP;
			RETURN OLD;
		END $$;
		CREATE TRIGGER await_claim BEFORE DELETE ON payonce.idempotency_marks FOR EACH ROW EXECUTE FUNCTION await_claim()`)
	swept := make(chan error, 1)
	go func() { swept <- f.Sweep(t.Context()) }()
	apitest.Eventually(t, "the sweep to begin", func() bool {
		return f.number(`SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'PgSleep'`) == 1
	})

	claim, err := f.Reclaim(t.Context(), resumable("k"), f.find(resumable("k")))
	require.NoError(t, err)
	defer claim.Abandon()
	require.NoError(t, apitest.Receive(t, swept))
	require.True(t, f.get(request("k")).Resumable)
}

func TestCountsTellCanceledAndResumableRecordsAndTheOldestUnfinished(t *testing.T) {
	f := newEncryptingFixture(t)
	f.claim(resumable("first attempt"))
	_, err := f.Cancel(t.Context(), request("canceled"))
	require.NoError(t, err)
	f.end(request("paid"), finished("paid"))
	for _, key := range []string{"being resumed", "waiting", "too late"} {
		f.leaveHalfDone(resumable(key))
	}
	f.write(`UPDATE payonce.idempotency_marks SET deadline = now()`, "too late")
	claim, err := f.Reclaim(t.Context(), resumable("being resumed"), f.find(resumable("being resumed")))
	require.NoError(t, err)
	defer claim.Abandon()

	created := func(key string) time.Time { return f.get(request(key)).CreatedAt }
	counts, err := f.Count(t.Context())
	require.NoError(t, err)
	require.Equal(t, records.Counts{Finished: 2, Canceled: 1, Released: 1, Unsettled: records.Unsettled{
		Running: 2, Unknown: 1, HalfDone: 1, Resumable: 1,
		OldestUnknown: created("too late"), OldestHalfDone: created("waiting"), OldestUnfinished: created("being resumed"),
	}}, counts)
}
