package webhook

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payonce/payonce/outbox"
)

func TestWhichRepliesPauseAnEndpointAtOnce(t *testing.T) {
	t.Parallel()
	for r, want := range map[reply]time.Duration{
		{status: 410}:                               time.Hour,
		{status: 429, retryAfter: time.Minute}:      time.Minute,
		{status: 503, retryAfter: time.Minute}:      time.Minute,
		{status: 429, retryAfter: 1000 * time.Hour}: 24 * time.Hour,
		{status: 500, retryAfter: time.Minute}:      0,
		{status: 401, retryAfter: time.Minute}:      0,
		{status: 429}:                               0,
		{}:                                          0,
	} {
		assert.Equal(t, want, newEndpointPauses().record(endpointID{}, r, time.Now()), "%+v", r)
	}
}

func TestAnEndpointThatIsDownIsProbedByOneRequestAfterEverLongerPauses(t *testing.T) {
	t.Parallel()
	p, id, now, down := newEndpointPauses(), endpointID{}, time.Now(), reply{err: io.EOF}
	for _, served := range []int{200, 400, 500} { // each starts the count again
		for range downAfter - 1 {
			require.Zero(t, p.record(id, down, now))
		}
		require.Zero(t, p.record(id, reply{status: served}, now))
	}
	var pause time.Duration
	for range downAfter {
		require.Zero(t, p.admit(id, now))
		pause = p.record(id, down, now)
	}
	for limit := firstDownPause; limit < 4*maxDownPause; limit *= 2 {
		require.InDelta(t, min(limit, maxDownPause)*3/4, pause, float64(min(limit, maxDownPause)/4))
		require.Equal(t, pause, p.record(id, down, now), "a request from before the pause does not lengthen it")
		require.Equal(t, pause, p.record(id, reply{status: 200}, now), "nor end it")
		require.Equal(t, admission{pause: pause, cause: io.EOF}, p.admit(id, now))
		now = now.Add(pause)
		require.Zero(t, p.admit(id, now))
		require.Equal(t, admission{awaitProbe: true}, p.admit(id, now))
		pause = p.record(id, down, now)
	}
	now = now.Add(pause)
	require.Zero(t, p.admit(id, now))
	require.Zero(t, p.record(id, reply{status: 200}, now))
	require.Empty(t, p.byID)
}

func TestOnlySoManyPausesAreRemembered(t *testing.T) {
	t.Parallel()
	p := newEndpointPauses()
	for n := range maxRemembered + 10 {
		p.record(sha256.Sum256(fmt.Append(nil, n)), reply{status: 410}, time.Now())
	}
	require.Len(t, p.byID, maxRemembered)
}

func TestABusyEndpointsBacklogIsPutOffOnlyOnceItHasStalled(t *testing.T) {
	t.Parallel()
	s := &Sender{limiter: newEndpointLimiter(1), client: &http.Client{Timeout: time.Hour}}
	for stalled, want := range map[time.Duration]time.Duration{-time.Hour: 0, 10 * time.Hour: time.Hour} {
		s.limiter.byName["busy"] = &endpointSlots{lastProgress: time.Now().Add(-stalled)}
		err := s.postpone(outbox.Delivery{CreatedAt: time.Now()}, "busy")
		require.Equal(t, outbox.PauseRecipient(errors.Unwrap(err), want), err)
		require.ErrorContains(t, err, "postponed")
	}
}

func TestAPauseThatIsLengthenedAsItsProbeBeginsGetsAnotherProbe(t *testing.T) {
	t.Parallel()
	p, id, start, busy := newEndpointPauses(), endpointID{}, time.Now(), reply{status: 429, retryAfter: time.Second}
	end := start.Add(p.record(id, busy, start))
	require.Zero(t, p.admit(id, end))
	// An older request read the clock just before the pause ended, and got the mutex just after the probe.
	p.record(id, busy, end.Add(-time.Microsecond))
	p.record(id, reply{status: 200}, end.Add(time.Millisecond))
	require.Zero(t, p.admit(id, end.Add(time.Hour)))
}
