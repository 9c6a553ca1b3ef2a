package records_test

import (
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payonce/payonce/internal/batch"
	"github.com/payonce/payonce/internal/testsupport/testenv"
	"github.com/payonce/payonce/records"
)

const (
	replaceSQL    = `UPDATE payonce.idempotency_records SET owner = 'another attempt' WHERE key_hash = $1`
	countMarksSQL = `SELECT count(*) FROM payonce.idempotency_marks WHERE kind = 'step'`
	countStepsSQL = `SELECT count(*) FROM payonce.idempotency_steps`
)

func keyOf(key any) []byte {
	hash := request(key).KeyHash
	return hash[:]
}

func (f *fixture) claims(n int) (claims []*records.Claim) {
	for i := range n {
		claims = append(claims, f.claim(rerunnable(fmt.Sprint(i))))
	}
	return claims
}

// atOnce makes the calls behind a slow wire, so that most of them queue for a batch.
func atOnce(proxy *testenv.Proxy, calls int, call func(i int)) {
	proxy.Delay(20 * time.Millisecond)
	var done sync.WaitGroup
	for i := range calls {
		done.Go(func() { call(i) })
	}
	done.Wait()
}

// A mark is told from a result by a NULL in an array, and each of these modes encodes that in its own way.
func TestABatchOfStepWritesStoresWhatEachWouldAlone(t *testing.T) {
	t.Parallel()
	for _, mode := range []pgx.QueryExecMode{pgx.QueryExecModeCacheStatement, pgx.QueryExecModeExec, pgx.QueryExecModeSimpleProtocol} {
		t.Run(mode.String(), func(t *testing.T) {
			f := newFixture(t)
			inMode := func(cfg *pgxpool.Config) { cfg.ConnConfig.DefaultQueryExecMode = mode }
			checkMixedBatch(t, f.another(f.url, records.Config{PruneInterval: -1}, inMode))
		})
	}
}

func checkMixedBatch(t *testing.T, f *fixture) {
	c := f.claims(4)
	require.NoError(t, c[3].MarkStep(t.Context(), "sent", true))
	require.NoError(t, c[3].MarkStep(t.Context(), "other", true))
	writes := []records.StepWrite{
		{Claim: c[0], Name: "send", Call: "keyed"}, {Claim: c[1], Name: "send", Call: "own"},
		{Claim: c[2], Name: "send", Call: "once"}, {Claim: c[2], Name: "beside", Call: "once"}, {Claim: c[3], Name: "sent"},
	}
	for range 2 { // as after a lost reply
		written, err := f.SendStepWrites(t.Context(), writes...)
		require.NoError(t, err)
		require.NotContains(t, written, false)
	}

	for i, want := range []records.BegunStep{{InDoubt: true}, {}, {InDoubt: true, Once: true}} {
		record := f.get(request(i))
		got := record.Begun[0]
		assert.Equal(t, []any{want.InDoubt, want.Once, 1, true}, []any{got.InDoubt, got.Once, got.Attempt, record.Rerunnable}, i)
		assert.WithinDuration(t, time.Now().Add(time.Hour), got.Deadline, time.Minute)
	}
	assert.Equal(t, 1, f.number(`SELECT count(*) FROM payonce.idempotency_records WHERE rerun_until IS NULL`), "hidden windows")
	assert.Equal(t, 5, f.number(countMarksSQL), "only the stored step loses its mark")
	result, err := f.StepResult(t.Context(), request(3).KeyHash, "sent")
	require.NoError(t, err)
	assert.Equal(t, "1", string(result))
}

func TestABatchOfStepWritesSkipsWhatItDoesNotOwnOrCannotLock(t *testing.T) {
	for _, call := range []string{"keyed", "once", ""} {
		t.Run("call="+call, func(t *testing.T) {
			f := newFixture(t)
			c := f.claims(5)
			f.exec(replaceSQL, keyOf(1))
			_, err := c[2].Complete(t.Context(), finished("paid"))
			require.NoError(t, err)
			f.hold(`SELECT FROM payonce.idempotency_records WHERE key_hash = $1 FOR UPDATE`, keyOf(3)) // a takeover
			f.hold(`SELECT FROM payonce.idempotency_records WHERE key_hash = $1 FOR SHARE`, keyOf(4))  // a renewal

			var writes []records.StepWrite
			for _, claim := range c {
				writes = append(writes, records.StepWrite{Claim: claim, Name: "send", Call: call})
			}
			written, err := f.SendStepWrites(t.Context(), writes...)
			require.NoError(t, err)
			// Under a renewal's lock the window cannot be hidden, so a StepOnce must not be marked.
			assert.Equal(t, []bool{true, false, false, false, call != "once"}, written)
			rows := 2
			if call == "once" {
				rows = 1
			}
			assert.Equal(t, rows, f.number(countMarksSQL)+f.number(countStepsSQL))
		})
	}
}

func TestOneBadStepWriteNeverFailsTheOthers(t *testing.T) {
	const members, bad = 40, 20
	for name, spoil := range map[string]func(*fixture){
		"replaced": func(f *fixture) { f.exec(replaceSQL, keyOf(bad)) },
		"locked": func(f *fixture) {
			f.hold(`SELECT FROM payonce.idempotency_records WHERE key_hash = $1 FOR UPDATE`, keyOf(bad))
		},
		"failing": func(f *fixture) {
			for _, table := range []string{"marks", "steps"} {
				f.exec(fmt.Sprintf(`ALTER TABLE payonce.idempotency_%s ADD CHECK (key_hash <> '\x%x')`, table, keyOf(bad)))
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			url, proxy := testenv.ProxyURL(t, f.url)
			c := f.another(url, records.Config{}).claims(members)
			spoil(f)
			atOnce(proxy, members, func(i int) {
				for _, err := range []error{c[i].MarkStep(t.Context(), "send", true), c[i].SaveStep(t.Context(), "send", []byte("1"))} {
					assert.Equal(t, i == bad, err != nil, "member %d: %v", i, err)
					if i == bad && name == "replaced" {
						assert.ErrorIs(t, err, records.ErrReplaced)
					}
				}
			})
			assert.Equal(t, []int{0, members - 1}, []int{f.number(countMarksSQL), f.number(countStepsSQL)})
		})
	}
}

func TestMarksShareCommitsUnlessAskedNotTo(t *testing.T) {
	const members = 12
	f := newFixture(t)
	url, proxy := testenv.ProxyURL(t, f.url)
	slow := f.another(url, records.Config{})
	c := slow.claims(members)
	unshared, _, err := slow.Claim(batch.WithUnshared(t.Context()), rerunnable("unshared"))
	require.NoError(t, err)
	defer unshared.Abandon()
	atOnce(proxy, members, func(i int) { assert.NoError(t, c[i].MarkStep(t.Context(), "shared", true)) })
	atOnce(proxy, members, func(i int) { assert.NoError(t, unshared.MarkStep(t.Context(), fmt.Sprint("alone ", i), true)) })
	const commitsSQL = `SELECT count(DISTINCT xmin::text) FROM payonce.idempotency_marks WHERE name LIKE `
	assert.Less(t, f.number(commitsSQL+`'shared'`), members)
	assert.Equal(t, members, f.number(commitsSQL+`'alone %'`))
}

func TestStepWritesSurviveLostReplies(t *testing.T) {
	const step = "wire"
	// Only a batch holds two names in a row. In a binary array each follows its length.
	twice := step + "\x00\x00\x00\x04" + step
	if testenv.Topology("pgbouncer") { // arrays go as text
		twice = step + "," + step
	}
	for name, sent := range map[string]struct {
		members int
		marker  string
	}{
		"alone":      {1, step},
		"in a batch": {12, twice},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			url, proxy := testenv.ProxyURL(t, f.url)
			c := f.another(url, records.Config{}).claims(sent.members)
			losingAReply := func(write func(*records.Claim) error) (marksAndSteps []int) {
				dropped := proxy.DropReplyTo([]byte(sent.marker))
				atOnce(proxy, sent.members, func(i int) { assert.NoError(t, write(c[i])) })
				select {
				case <-dropped:
				default:
					t.Error("no reply was lost")
				}
				return []int{f.number(countMarksSQL), f.number(countStepsSQL)}
			}
			assert.Equal(t, []int{sent.members, 0}, losingAReply(func(c *records.Claim) error { return c.MarkOnce(t.Context(), step) }))
			assert.Equal(t, []int{0, sent.members}, losingAReply(func(c *records.Claim) error { return c.SaveStep(t.Context(), step, []byte("1")) }))
		})
	}
}

func TestAStepTxThatCannotBeginIsNotItsFunctionsRefusal(t *testing.T) {
	f := newFixture(t)
	err := f.claim(request("k")).StepTx(t.Context(), "debit", pgx.TxOptions{IsoLevel: "no such level"}, func(tx pgx.Tx) (records.TxResult, error) {
		_, _ = tx.Exec(t.Context(), `SELECT $1::integer`, 1)
		return records.TxResult{}, assert.AnError
	})
	require.ErrorContains(t, err, "begin a transaction")
	require.NotErrorIs(t, err, assert.AnError)
}
