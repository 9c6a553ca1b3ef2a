package records_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payonce/payonce/hashing"
	"github.com/payonce/payonce/records"
)

func TestOnlyAnAttemptThatNeverReportedItsEndIsLapsed(t *testing.T) {
	f := newFixture(t)
	require.True(t, f.crash(request("dead")).Lapsed)

	f.claim(request("alive"))
	require.False(t, f.get(request("alive")).Lapsed)
	for key, end := range map[string]records.Ending{"unknown": unknown, "half-done": halfDone, "finished": finished("paid")} {
		f.end(request(key), end)
		f.change(request(key), "records", `lease_until = now()`)
		require.False(t, f.get(request(key)).Lapsed, key)
	}
}

func TestOperatorsFindRecordsByRouteTimeAndWhetherTheyWillBeResumed(t *testing.T) {
	f := newEncryptingFixture(t)
	refund, unsaved := resumable("refund"), resumable("unsaved")
	refund.Route, unsaved.Saved = "POST /pay/:id/refund", nil
	f.crash(resumable("dead"))
	second := f.end(refund, halfDone).CreatedAt
	f.end(unsaved, halfDone)
	fourth := f.end(resumable("finished"), finished("paid")).CreatedAt
	f.claim(resumable("running"))
	f.crash(resumable("too late"))
	f.change(request("too late"), "records", `rerun_until = now()`)

	list := func(filter records.Filter, keys ...string) {
		t.Helper()
		found, err := f.List(t.Context(), filter)
		require.NoError(t, err)
		var want, got []hashing.KeyHash
		for _, key := range keys {
			want = append(want, request(key).KeyHash)
		}
		for _, record := range found {
			got = append(got, record.KeyHash)
		}
		assert.Equal(t, want, got, keys)
	}
	list(records.Filter{Route: refund.Route}, "refund")
	list(records.Filter{Route: "POST /pay", Unfinished: true}, "dead", "unsaved", "too late")
	list(records.Filter{Route: "POST \x00\xff"})
	list(records.Filter{Since: fourth}, "finished", "running", "too late")
	list(records.Filter{Before: second}, "dead")
	list(records.Filter{Since: second.In(time.FixedZone("east", 9*3600)), Before: fourth}, "refund", "unsaved")
	list(records.Filter{Since: fourth, Before: second})
	list(records.Filter{Resumable: true}, "dead", "refund")
	list(records.Filter{Resumable: true, State: records.Unknown}, "dead")
}
