package payoncetest_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payonce/payonce/payoncetest"
)

// countingFake numbers its calls, and answers with the status that the path names.
type countingFake struct{ calls int }

func (f *countingFake) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	f.calls++
	status := http.StatusOK
	_, _ = fmt.Sscanf(r.URL.Path, "/%d", &status)
	w.WriteHeader(status)
	fmt.Fprint(w, f.calls)
}

// caller makes a call, and returns its status and body as one text, or "lost".
type caller func(method, path, key, body string) string

// eachWay runs a test with the stand-in as a client's transport, and again behind a server.
func eachWay(t *testing.T, provider payoncetest.Provider, test func(*testing.T, *payoncetest.StandIn, caller)) {
	provider.Name, provider.Fake = "bank", func() http.Handler { return &countingFake{} }
	for _, way := range []string{"transport", "server"} {
		t.Run(way, func(t *testing.T) {
			standIn := payoncetest.NewStandIn(provider)
			client, url := &http.Client{Transport: standIn}, "https://bank.invalid"
			if way == "server" {
				server := httptest.NewServer(standIn)
				defer server.Close()
				client, url = server.Client(), server.URL
			}
			test(t, standIn, func(method, path, key, body string) string {
				request, err := http.NewRequest(method, url+path, strings.NewReader(body))
				require.NoError(t, err)
				request.Close = true // or net/http would repeat a lost call by itself
				request.Header.Set("Idempotency-Key", key)
				reply, err := client.Do(request)
				if err != nil {
					return "lost"
				}
				defer reply.Body.Close()
				text, err := io.ReadAll(reply.Body)
				require.NoError(t, err)
				return strings.TrimSpace(fmt.Sprintf("%d %.60s %s", reply.StatusCode, text, reply.Header.Get("Idempotent-Replayed")))
			})
		})
	}
}

func TestAStandInHonorsKeys(t *testing.T) {
	eachWay(t, payoncetest.Provider{}, func(t *testing.T, standIn *payoncetest.StandIn, call caller) {
		assert.Equal(t, "200 1", call("POST", "/pay", "a", "10"))
		assert.Equal(t, "200 1 true", call("POST", "/pay", "a", "10"))
		assert.Contains(t, call("POST", "/pay", "a", "11"), `400 {"error":{"type":"idempotency_error"`)
		assert.Contains(t, call("POST", "/refund", "a", "10"), "400 ")
		assert.Equal(t, 1, standIn.Effects())

		assert.Equal(t, "200 2", call("POST", "/pay", "", "10"))
		assert.Equal(t, "200 3", call("POST", "/pay", "", "10"), "no key is not one key")
		standIn.Forget()
		assert.Equal(t, "200 4", call("POST", "/pay", "a", "10"))
		assert.Equal(t, 4, standIn.Effects())
		assert.Equal(t, 4, standIn.Fake().(*countingFake).calls)
	})
}

func TestAStandInCanIgnoreKeys(t *testing.T) {
	eachWay(t, payoncetest.Provider{Keys: payoncetest.IgnoresKeys}, func(t *testing.T, standIn *payoncetest.StandIn, call caller) {
		assert.Equal(t, "200 1", call("POST", "/pay", "a", "10"))
		assert.Equal(t, "200 2", call("POST", "/pay", "a", "10"))
		assert.Equal(t, 2, standIn.Effects())
	})
}

func TestOnlyAnAcceptedCallIsAnEffect(t *testing.T) {
	eachWay(t, payoncetest.Provider{}, func(t *testing.T, standIn *payoncetest.StandIn, call caller) {
		assert.Equal(t, "402 1", call("POST", "/402", "a", ""))
		assert.Equal(t, "402 1 true", call("POST", "/402", "a", ""), "a decline is remembered")
		assert.Equal(t, "503 2", call("POST", "/503", "b", ""))
		assert.Equal(t, "503 3", call("POST", "/503", "b", ""), "an outage is not")
		assert.Equal(t, "200 4", call("GET", "/search", "a", ""))
		assert.Zero(t, standIn.Effects())
	})
}

func TestALostReplyHasItsEffect(t *testing.T) {
	eachWay(t, payoncetest.Provider{}, func(t *testing.T, standIn *payoncetest.StandIn, call caller) {
		standIn.LoseReply()
		assert.Equal(t, "200 1", call("GET", "/search", "", ""))
		assert.Equal(t, "lost", call("POST", "/pay", "a", "10"))
		assert.Equal(t, 1, standIn.Effects())
		assert.Equal(t, "200 2 true", call("POST", "/pay", "a", "10"))
	})
}

func TestAProviderSaysWhereItsKeyIsAndWhatIsAnEffect(t *testing.T) {
	provider := payoncetest.Provider{
		Key: func(r *http.Request) string {
			body, _ := io.ReadAll(r.Body)
			return string(body)
		},
		IsEffect: func(r *http.Request) bool { return r.URL.Path != "/token" },
	}
	eachWay(t, provider, func(t *testing.T, standIn *payoncetest.StandIn, call caller) {
		assert.Equal(t, "200 1", call("POST", "/pay", "a", "key"))
		assert.Equal(t, "200 1 true", call("POST", "/pay", "b", "key"))
		assert.Equal(t, "200 2", call("POST", "/token", "", "key"))
		assert.Equal(t, 1, standIn.Effects())
	})
}
