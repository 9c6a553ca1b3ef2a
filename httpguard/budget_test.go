package httpguard_test

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/payonce/payonce/httpguard"
	"github.com/payonce/payonce/internal/private"
	"github.com/payonce/payonce/internal/testsupport/apitest"
	"github.com/payonce/payonce/records"
)

var large = strings.Repeat("x", 500_000)

// startFull starts an instance in which alice has no room for anything large, until free is called.
// Its handler answers with a large body.
func startFull(w *apitest.World) (api *apitest.API, free func()) {
	const limit = 16 << 20
	api = w.StartRouter(apitest.Options{Records: records.Config{MaxHeldBytes: limit}}, func(cfg httpguard.Config) http.Handler {
		guard, err := httpguard.New(cfg)
		require.NoError(w.T, err)
		return guard(http.HandlerFunc(func(rw http.ResponseWriter, _ *http.Request) {
			w.Runs.Add(1)
			_, _ = io.WriteString(rw, large)
		}))
	})
	hold := private.Of(api.Store).Budget().Hold("alice")
	hold.Force(limit / 2)
	return api, hold.Release
}

func TestAFullScopeIsRefusedLargeRequestsAndReplaysButKeepsItsAnswers(t *testing.T) {
	w := apitest.New(t)
	api, free := startFull(w)
	upload := apitest.Request{Key: "upload", Body: large}
	api.Do(upload).RequireRefusal(t, 503, "idempotency_overloaded").RequireRetry(t, "true")
	first := api.Pay("k").RequireFresh(t, 200)
	require.Equal(t, large, first.Body)
	api.Pay("k").RequireRefusal(t, 503, "idempotency_overloaded").RequireRetry(t, "true")
	api.Do(apitest.Request{Key: "upload", Body: large, Header: http.Header{"User": {"bob"}}}).RequireFresh(t, 200)

	free()
	api.Pay("k").RequireReplayOf(t, first)
	api.Do(upload).RequireFresh(t, 200)
	w.RequireRuns(3)
	apitest.Eventually(t, "nothing to be held", func() bool { return private.Of(api.Store).Budget().Held() == 0 })
}

// refuseUpload sends a large body, and reports whether the connection is to be closed.
func refuseUpload(t *testing.T, api *apitest.API) (closed bool) {
	conn, err := net.Dial("tcp", api.Listener.Addr().String())
	require.NoError(t, err)
	defer conn.Close()
	require.NoError(t, conn.SetDeadline(time.Now().Add(30*time.Second)))
	go func() { // the server may stop reading
		_, _ = fmt.Fprintf(conn, "POST /pay HTTP/1.1\r\nHost: api\r\nUser: alice\r\nIdempotency-Key: k\r\nContent-Length: %d\r\n\r\n%s", len(large), large)
	}()
	res, err := http.ReadResponse(bufio.NewReader(conn), nil)
	require.NoError(t, err)
	require.NoError(t, res.Body.Close())
	require.Equal(t, 503, res.StatusCode)
	require.NotEmpty(t, res.Header.Get("Retry-After"))
	return res.Close
}

func TestARefusedBodyIsReadToItsEndUnlessTooManyAre(t *testing.T) {
	api, _ := startFull(apitest.New(t))
	require.False(t, refuseUpload(t, api))
	for range 100 {
		if done, err := private.Of(api.Store).Budget().Drains.Take(t.Context(), "bob", 0); err == nil {
			t.Cleanup(done)
		}
	}
	require.True(t, refuseUpload(t, api))
}
