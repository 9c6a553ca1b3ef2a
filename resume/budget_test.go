package resume_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/payonce/payonce/internal/private"
	"github.com/payonce/payonce/internal/testsupport/apitest"
	"github.com/payonce/payonce/resume"
)

func TestAResumedRequestIsCountedAndNeverRefusedForRoomOrATurn(t *testing.T) {
	onBothAdapters(t, func(t *testing.T, r *rig) {
		const full, size = 1 << 30, 500_000
		large, gate := request{Key: "k", Body: strings.Repeat("x", size)}, apitest.NewGate(t)
		r.abandon(large)
		in := r.start(setup{handler: func(w http.ResponseWriter, req *http.Request) {
			gate.Pass(req.Context())
			r.payout(w, req)
		}})
		others := private.Of(in.Store).Budget().Hold("alice")
		others.Force(full)
		in.Do(large).RequireRefusal(t, 503, "idempotency_overloaded").RequireRetry(t, "true")
		for range 4 { // as many turns as there can be
			if done, err := private.Of(in.Store).Budget().Fingerprints.Take(t.Context(), "alice", 0); err == nil {
				t.Cleanup(done)
			}
		}

		in.resume(t, resume.Config{})
		gate.Entered()
		require.EqualValues(t, full+size, private.Of(in.Store).Budget().Held())
		gate.Open()
		in.await(t, resume.OutcomeFinished)
		require.EqualValues(t, full, private.Of(in.Store).Budget().Held())
		require.Equal(t, 1, r.booked("settle"))
	})
}

func TestASavedRequestCountsTwice(t *testing.T) {
	const size = 500_000
	r, gate := newRig(t), apitest.NewGate(t)
	in := r.start(setup{handler: func(w http.ResponseWriter, req *http.Request) {
		gate.Pass(req.Context())
		r.payout(w, req)
	}})
	reply := in.Go(request{Key: "k", Body: strings.Repeat("x", size)})
	gate.Entered()
	require.InDelta(t, 2*size, private.Of(in.Store).Budget().Held(), 10)
	gate.Open()
	reply().RequireFresh(t, 201)
}
