package webhook_test

import (
	"context"
	"fmt"
	"io"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/payonce/payonce/webhook"
)

const mib = 1 << 20

func heldBytes(limit int64) func(*webhook.Config) {
	return func(c *webhook.Config) { c.MaxHeldBytes = limit }
}

// holdLarge stops at the gate for an event whose id begins with "large".
func holdLarge(g *gate) work {
	return func(ctx context.Context, e webhook.Event) error {
		if strings.HasPrefix(e.ID, "large") {
			return g.work(ctx, e)
		}
		return nil
	}
}

func TestPastTheBudgetALargeDeliveryIsRefusedAndASmallOneServed(t *testing.T) {
	eachMode(t, func(t *testing.T, r *rig) {
		g, large := newGate(), strings.Repeat("x", mib)
		defer g.open()
		receiver := r.start(holdLarge(g), heldBytes(mib)) // less than one such body takes
		first := make(chan int, 1)
		go func() { first <- post(receiver, "large-1", large).Code }()
		receive(t, g.entered)

		for _, announced := range []int64{mib, -1} {
			req := request(large, standardHeaders(secret, "large-2", large, time.Now())...)
			req.ContentLength = announced
			answer := make(chan *httptest.ResponseRecorder, 1)
			go func() { answer <- serve(receiver, req) }() // If it is let in, it stops at the gate.
			refused := receive(t, answer)
			require.Equal(t, 503, refused.Code)
			require.NotEmpty(t, refused.Header().Get("Retry-After"))
		}
		require.Zero(t, r.count("payonce.processed_events WHERE event_id = 'large-2'"))
		require.Zero(t, r.count("payonce.event_history"))
		require.Equal(t, 200, post(receiver, "small", "{}").Code)
		r.await(webhook.StatusDone, 1)

		g.open()
		require.Equal(t, 200, receive(t, first))
		r.until("room", func() bool { return post(receiver, "large-2", large).Code == 200 })
		r.await(webhook.StatusDone, 3)
		require.Equal(t, 2, r.count(fmt.Sprint("effects WHERE length(payload) = ", mib)))
	})
}

func TestWorkersLoadNoMorePayloadsThanTheBudgetAllows(t *testing.T) {
	t.Parallel()
	r, g := newRig(t, mode{queued: true}), newGate()
	defer g.open()
	r.exec(`ALTER TABLE payonce.river_job ALTER state SET DEFAULT 'pending'`) // until all are stored
	receiver := r.start(holdLarge(g), heldBytes(mib))
	for n := range 3 {
		require.Equal(t, 200, post(receiver, fmt.Sprint("large-", n), strings.Repeat("x", mib)).Code)
	}
	r.exec(`UPDATE payonce.river_job SET state = 'available'`)
	receive(t, g.entered)
	r.until("two postponements", func() bool { return r.count(`payonce.river_job WHERE metadata ? 'snoozes'`) == 2 })
	require.Empty(t, g.entered)
	g.open()
	r.await(webhook.StatusDone, 3)
	require.Empty(t, r.observed(webhook.OutcomeUnavailable))
}

func TestALargeEventIsHandledFromItsFirstPayloadHoweverItComesBack(t *testing.T) {
	t.Parallel()
	r, body := newRig(t, mode{tx: true}), strings.Repeat("x", mib)
	var runs, wrong atomic.Int64
	receiver := r.start(func(_ context.Context, e webhook.Event) error {
		if string(e.Payload) != body {
			wrong.Add(1)
		}
		clear(e.Payload)
		if runs.Add(1) <= 3 {
			return context.Canceled
		}
		return nil
	}, heldBytes(1))
	for _, sent := range []string{body, body, "changed"} {
		require.Equal(t, 503, post(receiver, "evt", sent).Code)
	}
	_, err := r.inbox.Replay(t.Context(), webhook.Filter{})
	require.NoError(t, err)
	r.await(webhook.StatusDone, 1)
	require.EqualValues(t, []int64{4, 0}, []int64{runs.Load(), wrong.Load()})
	stored, err := r.inbox.Payload(t.Context(), "shop", "evt")
	require.NoError(t, err)
	require.True(t, string(stored) == body)
}

// stalledBody is the end of a body that never comes. It says when it is reached.
type stalledBody struct {
	reached chan<- bool
	hangUp  <-chan struct{}
}

func (b stalledBody) Read([]byte) (int, error) {
	b.reached <- true
	<-b.hangUp
	return 0, io.ErrUnexpectedEOF
}

func TestUnsignedBodiesThatStallLeaveRoomForOtherSenders(t *testing.T) {
	t.Parallel()
	r, hangUp := newRig(t, mode{tx: true}), make(chan struct{})
	receiver := r.start(succeed, heldBytes(mib))
	var stalled sync.WaitGroup
	stall := func(from string, size int) (admitted bool) {
		reached := make(chan bool, 2)
		req := httptest.NewRequest("POST", "/", io.MultiReader(strings.NewReader(strings.Repeat("x", size)), stalledBody{reached, hangUp}))
		req.RemoteAddr = from
		stalled.Go(func() {
			serve(receiver, req)
			reached <- false
		})
		return receive(t, reached)
	}
	fill := func(from string) {
		n := 1
		for _, size := range []int{20 << 10, 0} {
			for stall(fmt.Sprintf(from, n), size) {
				n++
			}
		}
	}
	end := sync.OnceFunc(func() { close(hangUp); stalled.Wait() })
	defer end()

	fill("198.51.100.1:%d")
	require.Equal(t, 200, post(receiver, "evt-1", "{}").Code)
	fill("[2001:db8::%d]:1") // One machine has a whole /64.
	require.Equal(t, 200, post(receiver, "evt-2", strings.Repeat("x", 20<<10)).Code)

	end()
	require.Equal(t, 200, post(receiver, "evt-3", strings.Repeat("x", mib/2)).Code)
}
