package webhook_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/payonce/payonce/webhook"
)

func (r *rig) record(id string) webhook.Record {
	r.t.Helper()
	records, err := r.inbox.List(r.t.Context(), webhook.Filter{Source: "shop", ID: id})
	require.NoError(r.t, err)
	require.Len(r.t, records, 1)
	return records[0]
}

func (r *rig) replaySeen(seen webhook.Record) bool {
	r.t.Helper()
	requested, err := r.inbox.ReplaySeen(r.t.Context(), seen)
	require.NoError(r.t, err)
	return requested
}

// startFailing runs an instance whose handler fails, and which leaves replays to another.
func (r *rig) startFailing() *webhook.Receiver {
	fail := func(context.Context, webhook.Event) error { return errors.New("no wallet") }
	return r.start(fail, func(c *webhook.Config) { c.ReplayInterval = time.Hour })
}

func TestAnEventIsReplayedOnlyAsItWasSeen(t *testing.T) {
	t.Parallel()
	r := newRig(t, mode{tx: true})
	failing := r.startFailing()
	require.Equal(t, 503, post(failing, "evt", "{}").Code)
	stale := r.record("evt")
	for _, id := range []string{"evt", "bystander", "bystander"} {
		require.Equal(t, 503, post(failing, id, "{}").Code)
	}
	require.False(t, r.replaySeen(stale), "it has had another attempt")
	require.False(t, r.record("evt").ReplayRequested)

	seen := r.record("evt")
	require.True(t, r.replaySeen(seen))
	require.False(t, r.replaySeen(seen), "a replay is waiting")
	require.False(t, r.record("bystander").ReplayRequested)

	r.start(succeed)
	r.await(webhook.StatusDone, 1)
	require.False(t, r.replaySeen(r.record("evt")), "it is done")
	require.Equal(t, 1, r.count("effects"))
	require.Equal(t, 1, r.count("payonce.event_history WHERE outcome = 'requested'"))
}

func TestAnEventThatAHandlerHasIsNotReplayedAsSeen(t *testing.T) {
	t.Parallel()
	for name, m := range map[string]mode{"HandleTx": {tx: true}, "Handle": {}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r, g := newRig(t, m), newGate()
			defer g.open()
			require.Equal(t, 503, post(r.startFailing(), "evt", "{}").Code)
			status := postLater(r.start(g.work), "evt")
			receive(t, g.entered)
			require.False(t, r.replaySeen(r.record("evt")))
			g.open()
			require.Equal(t, 200, receive(t, status))
			require.Zero(t, r.count("payonce.event_history WHERE outcome = 'requested'"))
		})
	}
}

func TestAnEventWhoseHandlerDiedIsReplayedAsSeen(t *testing.T) {
	t.Parallel()
	r := newRig(t, mode{})
	require.Equal(t, 503, post(r.startFailing(), "evt", "{}").Code)
	r.exec(`UPDATE payonce.processed_events SET status = 'running', owner = 'dead', lease_until = now()`)
	require.True(t, r.replaySeen(r.record("evt")))
	r.start(succeed)
	r.await(webhook.StatusDone, 1)
	require.Equal(t, 1, r.count("effects"))
}
