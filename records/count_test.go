package records_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/payonce/payonce/records"
)

func TestUnfinishedRecordsAreCountedByRouteAndAge(t *testing.T) {
	f := newFixture(t)
	count := func(ages ...time.Duration) []records.RouteCount {
		routes, err := f.CountUnfinished(t.Context(), ages...)
		require.NoError(t, err)
		return routes
	}
	f.claim(request("running"))
	f.end(request("finished"), finished("paid"))
	f.end(request("released"), released)
	require.Empty(t, count(time.Hour))

	refund, retriable := request("refund"), request("half-done")
	refund.Route, retriable.RerunWindow = "POST /refund", time.Hour
	f.end(refund, unknown)
	f.change(refund, "records", `created_at = now() - interval '1 hour'`)
	f.end(retriable, halfDone)
	f.crash(request("dead"))
	f.end(request("old"), unknown)
	f.change(request("old"), "records", `created_at = now() - interval '2 days'`)

	require.Equal(t, []records.RouteCount{
		{Route: "POST /pay", ByAge: []int64{2, 0, 1}}, {Route: "POST /refund", ByAge: []int64{0, 1, 0}},
	}, count(time.Hour, 24*time.Hour))
	require.Equal(t, []records.RouteCount{{Route: "POST /pay", ByAge: []int64{3}}, {Route: "POST /refund", ByAge: []int64{1}}}, count())
	_, err := f.CountUnfinished(t.Context(), time.Hour, time.Minute)
	require.ErrorContains(t, err, "rising order")
}
