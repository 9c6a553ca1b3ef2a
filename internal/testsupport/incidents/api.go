package incidents

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/payonce/payonce/attempt"
	"github.com/payonce/payonce/hashing"
	"github.com/payonce/payonce/httpguard"
	"github.com/payonce/payonce/internal/testsupport/apitest"
	"github.com/payonce/payonce/payout"
	"github.com/payonce/payonce/records"
	"github.com/payonce/payonce/resume"
)

// The service's paths.
const (
	Payouts = "/v1/payouts" // resumed; its call may be repeated
	Wires   = "/v1/wires"   // resumed; its call must not be repeated, and cannot be searched for
	Refunds = "/v1/refunds" // not safe to rerun
)

// Bank ignores keys, so a second call for an order shows as a second transfer.
type Bank struct {
	// Down makes each call time out unpaid, and Silent makes it time out paid.
	Down, Silent atomic.Bool

	transfers tally
}

// Transfers counts how often an order has been paid.
func (b *Bank) Transfers(id string) int { return b.transfers.of(id) }

// transfer is the result of the step "send".
type transfer struct {
	ID   string `json:"id"`
	Note string `json:"note"`
}

func (b *Bank) send(id string) (transfer, error) {
	if !b.Down.Load() {
		b.transfers.add(id)
	}
	if b.Down.Load() || b.Silent.Load() {
		return transfer{}, context.DeadlineExceeded
	}
	return transfer{ID: "tr_" + id, Note: Secret}, nil
}

// Order is a request. Its id becomes the resource id, and on a resumed path the payout's.
type Order struct {
	ID string
	// Path defaults to Payouts, Scope to "acme" and Amount to 1250.
	Path, Scope string
	Amount      int64
}

func (o Order) scope() string { return cmp.Or(o.Scope, "acme") }

// Key is the order's idempotency key.
func (o Order) Key() string { return "key-of-" + hashing.Key("", o.ID).String()[:16] }

// Hash names the order's record.
func (o Order) Hash() hashing.KeyHash { return hashing.Key(o.scope(), o.Key()) }

// Send sends an order as its client would. It is safe on any goroutine.
func (s *Service) Send(o Order) apitest.Reply {
	o.Amount = cmp.Or(o.Amount, 1250)
	body, _ := json.Marshal(o) // text and a number always encode
	return s.api.Do(apitest.Request{Key: o.Key(), Path: cmp.Or(o.Path, Payouts), Body: string(body), Header: http.Header{"User": {o.scope()}}})
}

// RecordOf reads an order's record.
func (s *Service) RecordOf(o Order) records.Record {
	s.T.Helper()
	record, err := s.Store.Get(s.T.Context(), o.Hash())
	require.NoError(s.T, err)
	return record
}

func (s *Service) startAPI() {
	t := s.T
	payouts, err := payout.Open(t.Context(), s.Pool, payout.Config{})
	require.NoError(t, err)
	mux := http.NewServeMux()
	options := apitest.Options{NoRedis: true, Records: records.Config{Keyring: s.Keyring, PruneInterval: -1}}
	s.api = s.StartRouter(options, func(cfg httpguard.Config) http.Handler {
		cfg.Scope = func(r *http.Request) string {
			scope, _ := resume.Caller(r.Context())
			return cmp.Or(scope, r.Header.Get("User"))
		}
		plain, err := httpguard.New(cfg)
		require.NoError(t, err)
		mux.Handle("POST "+Refunds, plain(s.handler(s.refund)))

		cfg.Rerun, cfg.Resume = true, true
		resumed, err := httpguard.New(cfg)
		require.NoError(t, err)
		for _, path := range []string{Payouts, Wires} {
			mux.Handle("POST "+path, resumed(s.handler(func(ctx context.Context, o Order) (transfer, error) { return s.pay(ctx, payouts, o) })))
		}
		return mux
	})
	// The pause outlasts any test, so a record is resumed only because an operator asked.
	resumer, err := resume.Start(s.api.Store, mux, resume.Config{
		Routes: []string{"POST " + Payouts, "POST " + Wires}, Interval: 50 * time.Millisecond, Backoff: time.Hour, Logger: slog.New(slog.DiscardHandler),
	})
	require.NoError(t, err)
	t.Cleanup(resumer.Close)
}

func (s *Service) handler(work func(context.Context, Order) (transfer, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		s.Runs.Add(1)
		var o Order
		if err := json.NewDecoder(r.Body).Decode(&o); err != nil || o.Amount < 1 {
			http.Error(w, "the amount must be above zero", http.StatusBadRequest)
			return
		}
		done, err := work(r.Context(), o)
		if err != nil {
			http.Error(w, "the outcome is not known yet", http.StatusBadGateway)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(http.StatusCreated)
		_ = json.NewEncoder(w).Encode(done) // the guard's writer is in memory
	}
}

func (s *Service) refund(ctx context.Context, o Order) (transfer, error) {
	if err := attempt.SetResourceID(ctx, o.ID); err != nil {
		return transfer{}, err
	}
	return s.Bank.send(o.ID)
}

func (s *Service) pay(ctx context.Context, payouts *payout.Store, o Order) (sent transfer, err error) {
	_, err = attempt.StepTx(ctx, "reserve", pgx.TxOptions{}, func(ctx context.Context, tx pgx.Tx) (bool, error) {
		_, err := payouts.Create(ctx, tx, o.ID, o.Amount, "EUR")
		return true, errors.Join(err, attempt.SetResourceID(ctx, o.ID))
	})
	if err != nil {
		return sent, err
	}
	send := func(context.Context, string) (transfer, error) { return s.Bank.send(o.ID) }
	if o.Path == Wires {
		sent, err = attempt.StepOnce(ctx, "send", attempt.Once[transfer]{Do: send})
	} else {
		sent, err = attempt.Step(ctx, "send", send)
	}
	if err != nil {
		return sent, err
	}
	return attempt.StepTx(ctx, "settle", pgx.TxOptions{}, func(ctx context.Context, tx pgx.Tx) (transfer, error) {
		_, err := payouts.Apply(ctx, tx, o.ID, payout.Fact{Kind: payout.FactPaid, Reference: sent.ID, Amount: o.Amount, Currency: "EUR"})
		return sent, err
	})
}
