// Package provider is a simulated payment provider, and the client that calls it.
//
// Serve a [Simulator] with net/http, and give its URL to [NewClient]. Like a real provider it
// acts once for each Idempotency-Key, and [Simulator.SendWebhooks] reports on payments and
// transfers late, twice and out of order. A transfer that was paid can still fail or come back
// ([Simulator.Change]), and a webhook about it can be lost. The simulator keeps its books in memory
// and shares no code with payonce, so they are a second opinion on how often money moved.
//
// With IgnoreKeys and a SearchLag it is the example's second provider, the bank: it pays every order
// that it gets, and is slow to show what it has paid.
package provider

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"sync"
	"time"
)

// ClosedAccount is the one destination that is declined.
const ClosedAccount = "acct_closed"

const maxBodyBytes = 4 << 10

// Order asks for a transfer.
type Order struct {
	// Reference is the caller's id for it. The provider does not de-duplicate by it.
	Reference   string `json:"reference"`
	Amount      int64  `json:"amount"`
	Currency    string `json:"currency"`
	Destination string `json:"destination"`
}

// Result is the provider's answer to an order. One of its fields is set.
type Result struct {
	TransferID string `json:"transfer_id,omitempty"`
	Decline    string `json:"decline,omitempty"`
}

// Transfer is money that has left. Its [TransferNotice] values say whether any came back.
type Transfer struct {
	ID  string `json:"id"`
	Key string `json:"key"`
	Order
}

// Config makes a simulator misbehave. The zero value behaves.
type Config struct {
	// IgnoreKeys acts on every call, as a provider without idempotency keys does.
	IgnoreKeys bool
	// SearchLag is how long an order stays hidden from [Client.Find] and [Client.Poll].
	SearchLag time.Duration
	// BeforeReply runs when the money has moved and the caller has yet to hear. It may block.
	// ctx ends when the caller hangs up.
	BeforeReply func(ctx context.Context, order Order)
	// BeforeChargeReply is the same for payments, captures and refunds.
	BeforeChargeReply func(ctx context.Context, charge Charge)
	// LateChanges says what will happen to an order's transfer, in order. If that is impossible, the
	// order gets a 500 and is not paid. It must not call the simulator.
	LateChanges func(order Order) []LateChange
	// DropWebhook picks the notices about transfers whose webhooks are never sent. It is called once
	// for each, one at a time, and must not call the simulator.
	DropWebhook func(notice TransferNotice) bool
}

// Simulator is an http.Handler with POST and GET of /transfers and /charges, and GET of
// /search and /transfer-notices.
type Simulator struct {
	http.Handler
	cfg Config

	mu        sync.Mutex
	calls     int
	searches  int
	decided   map[string]decision // by key
	transfers []Transfer

	lives           map[string]life // by transfer
	planned         []plannedNotice // soonest first
	transferNotices []TransferNotice

	charged  map[string]Notice // replies, by key
	accepted map[string]bool   // by payment
	notices  []Notice

	webhooks       []Delivery
	unacknowledged map[int]int // how often each has failed, by position in webhooks
}

type decision struct {
	order  Order
	result Result
	at     time.Time
}

// NewSimulator returns a provider that has made no transfers.
func NewSimulator(cfg Config) *Simulator {
	mux := http.NewServeMux()
	s := &Simulator{
		Handler: mux, cfg: cfg, decided: map[string]decision{}, transfers: []Transfer{}, lives: map[string]life{},
		charged: map[string]Notice{}, accepted: map[string]bool{}, notices: []Notice{}, unacknowledged: map[int]int{},
	}
	mux.HandleFunc("POST /charges", s.charge)
	mux.HandleFunc("GET /charges", func(w http.ResponseWriter, _ *http.Request) { reply(w, s.Notices()) })
	mux.HandleFunc("POST /transfers", s.create)
	mux.HandleFunc("GET /transfers", func(w http.ResponseWriter, _ *http.Request) { reply(w, s.Transfers()) })
	mux.HandleFunc("GET /search", s.search)
	mux.HandleFunc("GET /transfer-notices", s.poll)
	return s
}

// Transfers returns every transfer so far, oldest first.
func (s *Simulator) Transfers() []Transfer {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.transfers)
}

// Calls counts the orders and charges received, repeats and declines included.
func (s *Simulator) Calls() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.calls
}

func (s *Simulator) create(w http.ResponseWriter, r *http.Request) {
	var order Order
	key := r.Header.Get("Idempotency-Key")
	err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxBodyBytes)).Decode(&order)
	if err != nil || order.Amount <= 0 || (key == "" && !s.cfg.IgnoreKeys) {
		http.Error(w, "send an Idempotency-Key and a JSON order with an amount above zero", http.StatusBadRequest)
		return
	}
	decided, err := s.decide(key, order)
	if err != nil {
		http.Error(w, "Config.LateChanges: "+err.Error(), http.StatusInternalServerError)
		return
	}
	if decided.order != order {
		http.Error(w, "this key was used for another order", http.StatusUnprocessableEntity)
		return
	}
	if s.cfg.BeforeReply != nil {
		s.cfg.BeforeReply(r.Context(), order)
	}
	reply(w, decided.result)
}

func (s *Simulator) decide(key string, order Order) (_ decision, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.calls++
	if earlier, ok := s.decided[key]; ok && !s.cfg.IgnoreKeys {
		return earlier, nil
	}
	result := Result{Decline: "account_closed"}
	if order.Destination != ClosedAccount {
		if result, err = s.pay(key, order); err != nil {
			return decision{}, err
		}
	}
	s.decided[key] = decision{order, result, time.Now()}
	return s.decided[key], nil
}

func reply(w http.ResponseWriter, value any) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(value) // it fails only when the caller is gone
}
