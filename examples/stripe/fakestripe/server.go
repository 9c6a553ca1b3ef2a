// Package fakestripe is as much of Stripe as the example needs: payouts, idempotency keys and
// signed events, on a loopback port. It follows Stripe's documentation, and was never compared
// with Stripe itself.
package fakestripe

import (
	"crypto/rand"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"sync"
	"time"

	sdk "github.com/stripe/stripe-go/v85"
)

// Server is one Stripe account. It is safe for concurrent use.
type Server struct {
	// WebhookSecret signs its events.
	WebhookSecret string

	routes http.Handler
	http   *httptest.Server // nil unless it came from Start

	mu       sync.Mutex
	balance  int64
	payouts  []sdk.Payout // oldest first
	replies  map[string]reply
	faults   []Fault
	endpoint string
}

// Start listens on loopback, with so many cents to pay out.
func Start(balance int64) *Server {
	s := New(balance)
	s.http = httptest.NewServer(s)
	return s
}

// New returns the fake as an [http.Handler], which listens nowhere.
func New(balance int64) *Server {
	s := &Server{WebhookSecret: "whsec_" + rand.Text(), balance: balance, replies: map[string]reply{}}
	routes := http.NewServeMux()
	routes.HandleFunc("POST /v1/payouts", s.create)
	routes.HandleFunc("GET /v1/payouts", s.list)
	routes.HandleFunc("GET /v1/payouts/{id}", s.retrieve)
	s.routes = http.MaxBytesHandler(routes, 1<<16)
	return s
}

// ServeHTTP answers one call of the API.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) { s.routes.ServeHTTP(w, r) }

// Close waits for the requests in flight.
func (s *Server) Close() {
	if s.http != nil {
		s.http.Close()
	}
}

// Payouts returns every payout that was made, oldest first.
func (s *Server) Payouts() []sdk.Payout {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.payouts)
}

// AddPayouts plays other users of the account: it adds n payouts without metadata, made at that time.
func (s *Server) AddPayouts(n int, created time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for range n {
		p := newPayout(1, sdk.CurrencyUSD)
		p.Created = created.Unix()
		s.payouts = append(s.payouts, p)
	}
}

// index is -1 for an unknown id. The caller holds the mutex.
func (s *Server) index(id string) int {
	return slices.IndexFunc(s.payouts, func(p sdk.Payout) bool { return p.ID == id })
}

// render gives links as ids, as Stripe does unless asked to expand them. The caller holds the mutex.
func (s *Server) render(p sdk.Payout, expand bool) map[string]any {
	object := map[string]any{
		"id": p.ID, "object": "payout", "amount": p.Amount, "currency": p.Currency, "status": p.Status, "created": p.Created,
		"automatic": false, "livemode": false, "metadata": p.Metadata, "original_payout": nil, "reversed_by": nil,
	}
	if p.OriginalPayout != nil {
		object["original_payout"] = p.OriginalPayout.ID
	}
	if p.ReversedBy != nil {
		object["reversed_by"] = p.ReversedBy.ID
		if expand {
			object["reversed_by"] = s.render(s.payouts[s.index(p.ReversedBy.ID)], false)
		}
	}
	return object
}

func (s *Server) retrieve(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	i := s.index(r.PathValue("id"))
	if i < 0 {
		refusal(http.StatusNotFound, sdk.ErrorTypeInvalidRequest, sdk.ErrorCodeResourceMissing).write(w)
		return
	}
	reply{status: http.StatusOK, body: s.render(s.payouts[i], r.FormValue("expand[0]") == "reversed_by")}.write(w)
}

// list answers with one page, newest first.
func (s *Server) list(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	from, fromErr := strconv.ParseInt(r.FormValue("created[gte]"), 10, 64)
	to, toErr := strconv.ParseInt(r.FormValue("created[lte]"), 10, 64)
	if fromErr != nil || toErr != nil {
		refusal(http.StatusBadRequest, sdk.ErrorTypeInvalidRequest, sdk.ErrorCodeParameterInvalidInteger).write(w)
		return
	}
	limit, err := strconv.Atoi(r.FormValue("limit"))
	if err != nil {
		limit = 10
	}
	older := s.payouts
	if after := s.index(r.FormValue("starting_after")); after >= 0 {
		older = older[:after]
	}
	data, hasMore := []any{}, false
	for _, p := range slices.Backward(older) {
		if p.Created < from || p.Created > to {
			continue
		}
		if len(data) == min(limit, 100) {
			hasMore = true
			break
		}
		data = append(data, s.render(p, r.FormValue("expand[0]") == "data.reversed_by"))
	}
	reply{status: http.StatusOK, body: map[string]any{"object": "list", "data": data, "has_more": hasMore}}.write(w)
}

type reply struct {
	status int
	body   any
	// request is the parameters that a stored reply belongs to.
	request string
}

func refusal(status int, kind sdk.ErrorType, code sdk.ErrorCode) reply {
	return reply{status: status, body: map[string]any{"error": map[string]any{"type": kind, "code": code, "message": "The fake refuses."}}}
}

func (r reply) write(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(r.status)
	_ = json.NewEncoder(w).Encode(r.body) // It fails only if the caller has hung up.
}
