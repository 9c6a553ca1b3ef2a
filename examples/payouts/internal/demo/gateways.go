package demo

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"

	"github.com/payonce/payonce/examples/payouts/provider"
)

// These gateways stand before the simulators, and make trouble for one destination or path each. All
// else passes.
const (
	failingDestination   = "acct_failing"
	forgottenDestination = "acct_forgotten"
)

// failingPayee answers 503 to every order for failingDestination.
func failingPayee(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if orderIn(r).Destination == failingDestination {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		next.ServeHTTP(w, r)
	})
}

// forgottenPayee lets an order for forgottenDestination be paid and answers 504. No search or poll ever
// shows it. Only the bank's list of transfers does, which is for people.
func forgottenPayee(next http.Handler) http.Handler {
	var hidden sync.Map // the queries that find nothing
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if order := orderIn(r); order.Destination == forgottenDestination {
			hidden.Store("key="+r.Header.Get("Idempotency-Key"), true)
			hidden.Store("reference="+order.Reference, true)
			next.ServeHTTP(httptest.NewRecorder(), r)
			w.WriteHeader(http.StatusGatewayTimeout)
			return
		}
		if _, found := hidden.Load(r.URL.RawQuery); found {
			_, _ = io.WriteString(w, "[]") // it fails only when the caller is gone
			return
		}
		next.ServeHTTP(w, r)
	})
}

// goneEndpoint answers 410 at gonePath.
func goneEndpoint(next http.Handler) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("/", next)
	mux.HandleFunc(gonePath, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusGone) })
	return mux
}

// orderIn leaves the body to be read again. What is not an order gives a zero one, and is the
// simulator's to refuse.
func orderIn(r *http.Request) (order provider.Order) {
	body, _ := io.ReadAll(io.LimitReader(r.Body, 1<<20))
	r.Body = io.NopCloser(bytes.NewReader(body))
	_ = json.Unmarshal(body, &order)
	return order
}
