package telemetry_test

import (
	"testing"

	"github.com/gin-gonic/gin"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payonce/payonce/internal/testsupport/apitest"
	"github.com/payonce/payonce/internal/testsupport/testenv"
	"github.com/payonce/payonce/middleware"
	"github.com/payonce/payonce/telemetry"
	"github.com/payonce/payonce/webhook"
)

func TestGaugesShowRunningAndUnknownRecordsUntilStopped(t *testing.T) {
	r, gate := newRig(t), apitest.NewGate(t)
	stop := r.watch(telemetry.Tables{Records: r.Store})
	assert.Subset(t, r.collect(), values{"records.unknown{}": 0, "records.unknown.age{}": 0, "table.up{table=records}": 1})

	failing := r.api(middleware.Config{}, func(c *gin.Context) { c.Status(500) })
	r.post(failing, "a", "")
	r.post(failing, "b", "")
	r.Exec(`UPDATE payonce.idempotency_records SET created_at = now() - interval '1 hour'`)
	running := r.postLater(r.api(middleware.Config{}, gate.Before(apitest.Created)), "c")
	gate.Entered()
	got := r.collect()
	assert.Subset(t, got, values{"records.running{}": 1, "records.unknown{}": 2})
	assert.InDelta(t, 3600, got["records.unknown.age{}"], 300)
	gate.Open()
	running()

	stop()
	assert.NotContains(t, r.collect(), "records.unknown{}")
}

func TestAGaugeShowsTheBytesHeldForRequests(t *testing.T) {
	r, gate := newRig(t), apitest.NewGate(t)
	r.watch(telemetry.Tables{Records: r.Store})
	assert.Subset(t, r.collect(), values{"requests.held{}": 0})
	running := r.postLater(r.api(middleware.Config{}, gate.Before(apitest.Created)), "k")
	gate.Entered()
	assert.Positive(t, r.collect()["requests.held{}"])
	gate.Open()
	running()
}

func TestGaugesShowHalfDoneRecords(t *testing.T) {
	r := newRig(t)
	r.watch(telemetry.Tables{Records: r.Store})
	r.post(r.api(middleware.Config{Rerun: true}, func(c *gin.Context) { c.Status(503) }), "a", "")
	r.Exec(`UPDATE payonce.idempotency_records SET created_at = now() - interval '1 hour'`)
	got := r.collect()
	assert.Subset(t, got, values{"records.half_done{}": 1, "records.unknown{}": 0})
	assert.InDelta(t, 3600, got["records.half_done.age{}"], 300)
}

func TestGaugesShowStuckEvents(t *testing.T) {
	r := newRig(t)
	r.watch(telemetry.Tables{Inbox: must(webhook.OpenInbox(t.Context(), r.Pool, nil))})
	receiver := r.receiver(nil)
	require.Equal(t, 200, r.post(receiver, "done", "a"))
	assert.Subset(t, r.collect(), values{"webhook.stuck{}": 0, "webhook.stuck.age{}": 0})

	require.Equal(t, 503, r.post(receiver, "old", "bad"))
	r.Exec(`UPDATE payonce.processed_events SET received_at = now() - interval '1 hour'`)
	require.Equal(t, 503, r.post(receiver, "new", "bad"))
	assert.EqualValues(t, 2, r.collect()["webhook.stuck{}"])
	assert.InDelta(t, 3600, r.collect()["webhook.stuck.age{}"], 300)
}

func TestGaugesAndCountersFollowTheOutbox(t *testing.T) {
	r := newRig(t)
	box := r.outbox("good", "good", "bad")
	r.watch(telemetry.Tables{Outbox: box})
	r.Exec(`UPDATE payonce.river_job SET scheduled_at = now() - interval '1 hour'`)
	assert.Subset(t, r.collect(), values{"outbox.waiting{}": 3, "outbox.dead{}": 0})
	assert.InDelta(t, 3600, r.collect()["outbox.lag{}"], 300)

	require.NoError(t, box.Start(t.Context()))
	r.await("outbox.waiting{}", 0)
	got := r.collect()
	assert.Subset(t, got, values{
		"outbox.dead{}": 1, "outbox.lag{}": 0, "outbox.try.duration{topic=good}": 2,
		"outbox.tries{outcome=delivered,topic=good}": 2, "outbox.tries{outcome=dead,topic=bad}": 1,
	})
	assert.InDelta(t, 3600, got["outbox.try.delay.sum{topic=bad}"], 300)
}

func TestARoleThatMayNotSeeSessionsLosesOnlyTheVacuumGauge(t *testing.T) {
	r := newRig(t)
	r.watch(telemetry.Tables{Outbox: r.outbox("good")})
	require.Contains(t, r.collect(), "outbox.vacuum_lag{}")

	// The tests' role is a superuser, from whom nothing can be revoked.
	r.Exec(`SET allow_system_table_mods = on; ALTER VIEW pg_stat_activity RENAME TO pg_hidden`)
	got := r.collect()
	assert.Subset(t, got, values{"table.up{table=outbox}": 1, "outbox.waiting{}": 1})
	assert.NotContains(t, got, "outbox.vacuum_lag{}")
}

func TestASilentDatabaseHidesOnlyItsOwnGauges(t *testing.T) {
	r := newRig(t)
	url, proxy := testenv.ProxyURL(t, r.URL)
	r.watch(telemetry.Tables{Records: r.store(url), Inbox: must(webhook.OpenInbox(t.Context(), r.Pool, nil))})
	proxy.Silence()
	got := r.collect()
	assert.Subset(t, got, values{"table.up{table=records}": 0, "table.up{table=inbox}": 1, "incidents{kind=unsaved}": 0})
	assert.NotContains(t, got, "records.unknown{}")

	proxy.Heal()
	r.await("table.up{table=records}", 1)
}

func TestWatchingNothingIsAMistake(t *testing.T) {
	t.Parallel()
	_, err := must(telemetry.New(nil)).Watch(telemetry.Tables{})
	require.ErrorContains(t, err, "Tables is empty")
}
