package records_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/payonce/payonce/internal/private"
	"github.com/payonce/payonce/internal/schedule"
	"github.com/payonce/payonce/records"
)

// backoff doubles twice before it reaches the longest pause.
const backoff = time.Minute

// change sets columns of the request's row in a table.
func (f *fixture) change(req records.Request, table, set string) {
	f.t.Helper()
	f.exec(`UPDATE payonce.idempotency_`+table+` SET `+set+` WHERE key_hash = $1`, req.KeyHash[:])
}

// crash leaves a record whose lease has lapsed.
func (f *fixture) crash(req records.Request) records.Record {
	f.t.Helper()
	f.claim(req).Abandon()
	f.change(req, "records", `lease_until = now()`)
	return f.get(req)
}

func (f *fixture) retry(req records.Request) *records.Claim {
	f.t.Helper()
	claim, err := f.Reclaim(f.t.Context(), req, f.find(req))
	require.NoError(f.t, err)
	f.t.Cleanup(claim.Abandon)
	return claim
}

func (f *fixture) complete(claim *records.Claim, end records.Ending) {
	f.t.Helper()
	_, err := claim.Complete(f.t.Context(), end)
	require.NoError(f.t, err)
}

func (f *fixture) due() []schedule.Due {
	f.t.Helper()
	due, err := private.Of(f.Store).Due(f.t.Context(), schedule.Query{Resume: []string{"POST /pay"}, Backoff: backoff})
	require.NoError(f.t, err)
	return due
}

// failTry takes the turn of the one record that is due, and leaves it half-done.
func (f *fixture) failTry(req records.Request) {
	f.t.Helper()
	due := f.due()
	require.Len(f.t, due, 1)
	require.Equal(f.t, req.KeyHash, due[0].KeyHash)
	try, err := private.Of(f.Store).Try(f.t.Context(), due[0], func() {})
	require.NoError(f.t, err)
	f.complete(f.retry(req), halfDone)
	require.NoError(f.t, try.End(f.t.Context()))
}

func TestResumeNowEndsOnePauseOfOneRecordAndThePausesGoOnGrowing(t *testing.T) {
	f := newEncryptingFixture(t)
	req := resumable("k")
	f.end(req, halfDone)
	f.end(resumable("bystander"), halfDone)

	for n, longest := range []time.Duration{2 * backoff, 4 * backoff, 5 * time.Minute} {
		require.Empty(t, f.due())
		seen := f.get(req)
		require.NoError(t, f.ResumeNow(t.Context(), seen))
		asked := f.get(req).NextResume
		require.NoError(t, f.ResumeNow(t.Context(), seen), "a second click")
		require.Equal(t, asked, f.get(req).NextResume, "it has been due since the first")
		f.failTry(req)

		var triedAt time.Time
		require.NoError(t, f.pool.QueryRow(t.Context(), `SELECT max(tried_at) FROM payonce.idempotency_resumes`).Scan(&triedAt))
		record := f.get(req)
		require.WithinRange(t, asked, seen.UpdatedAt, triedAt)
		require.WithinRange(t, record.NextResume, triedAt.Add(longest/2), triedAt.Add(longest))
		require.Equal(t, []int{n + 1, n + 2}, []int{record.Tries, record.Attempts})
	}
}

func TestResumeNowRefusesARecordThatIsNoLongerAsSeen(t *testing.T) {
	f := newEncryptingFixture(t)
	for name, change := range map[string]func(records.Request){
		"running":        func(req records.Request) { f.retry(req) },
		"failed again":   func(req records.Request) { f.complete(f.retry(req), halfDone) },
		"finished":       func(req records.Request) { f.complete(f.retry(req), finished("paid")) },
		"window closed":  func(req records.Request) { f.change(req, "records", `rerun_until = now()`) },
		"request erased": func(req records.Request) { f.change(req, "resumes", `request = NULL`) },
	} {
		req := resumable(name)
		seen := f.crash(req)
		change(req)
		require.ErrorIs(t, f.ResumeNow(t.Context(), seen), records.ErrChanged, name)
		if name != "failed again" {
			require.ErrorContains(t, f.ResumeNow(t.Context(), f.get(req)), "Resumable and not running", name)
		}
	}
	require.Zero(t, f.number(`SELECT count(hurried_at) FROM payonce.idempotency_resumes`))
	require.Empty(t, f.due())
}

func TestAHurriedRecordIsNotDueOnceItsClientRunsOrFinishesIt(t *testing.T) {
	f := newEncryptingFixture(t)
	req := resumable("k")
	require.NoError(t, f.ResumeNow(t.Context(), f.end(req, halfDone)))
	require.Len(t, f.due(), 1)

	claim := f.retry(req)
	require.Empty(t, f.due())
	require.Zero(t, f.get(req).NextResume)
	f.complete(claim, finished("paid"))
	require.Empty(t, f.due())
	require.Zero(t, f.get(req).NextResume)
}

func TestNextResumeIsWhenTheRecordFallsDue(t *testing.T) {
	f := newEncryptingFixture(t)
	require.Zero(t, f.end(resumable("untried"), halfDone).NextResume, "no resumer has told its Backoff yet")
	require.Zero(t, f.crash(request("unsaved")).NextResume)

	req := resumable("k")
	crashed := f.crash(req)
	require.Equal(t, crashed.LeaseUntil, crashed.NextResume)
	f.failTry(req)
	require.Empty(t, f.due())

	// Both times move back by all that is left of the pause.
	var left time.Duration
	require.NoError(t, f.pool.QueryRow(t.Context(), `SELECT $1::timestamptz - now()`, f.get(req).NextResume).Scan(&left))
	f.exec(`UPDATE payonce.idempotency_records SET updated_at = updated_at - $1::bigint * interval '1 microsecond' WHERE attempts = 2`, left.Microseconds())
	f.exec(`UPDATE payonce.idempotency_resumes SET tried_at = tried_at - $1::bigint * interval '1 microsecond'`, left.Microseconds())
	require.Len(t, f.due(), 1)

	f.change(req, "records", `rerun_until = now()`)
	require.Zero(t, f.get(req).NextResume)
}

func TestARecordIsDueAsSoonAsItsStepIsSettled(t *testing.T) {
	f := newEncryptingFixture(t)
	req := resumable("k")
	f.end(req, halfDone)
	f.exec(`INSERT INTO payonce.idempotency_marks (key_hash, record_created_at, kind, name, call, in_doubt, attempt, deadline)
		SELECT key_hash, created_at, 'step', 'send', 'once', true, 1, now() FROM payonce.idempotency_records`)
	require.Empty(t, f.due())
	require.NoError(t, f.ResolveStep(t.Context(), f.get(req), records.StepResolution{Step: "send", Result: []byte(`1`), By: "ops", Reason: "asked"}))
	require.Len(t, f.due(), 1)
}
