package main

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"

	"github.com/jackc/pgx/v5"

	"github.com/payonce/payonce/attempt"
	"github.com/payonce/payonce/examples/tutorial/bank"
	"github.com/payonce/payonce/httpguard"
	"github.com/payonce/payonce/records"
)

const schema = `CREATE TABLE IF NOT EXISTS payouts (id text PRIMARY KEY, amount bigint NOT NULL, transfer text)`

type payout struct {
	ID       string `json:"id"`
	Amount   int64  `json:"amount"`
	Transfer string `json:"transfer"`
	Refusal  string `json:"refusal,omitempty"`
}

func newAPI(store *records.Store, bankURL string) (http.Handler, error) {
	guard, err := httpguard.New(httpguard.Config{Store: store, Scope: httpguard.SingleTenant, Rerun: true, Resume: true})
	if err != nil {
		return nil, err
	}
	mux := http.NewServeMux()
	mux.Handle("POST /v1/payouts", guard(createPayout(bankURL)))
	return mux, nil
}

func createPayout(bankURL string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		p, err := pay(r.Context(), bankURL, r.Body)
		switch {
		case err != nil:
			log.Print("payout: ", err)
			http.Error(w, "The outcome is not known yet.", http.StatusServiceUnavailable)
		case p.Refusal != "":
			http.Error(w, p.Refusal, http.StatusBadRequest)
		default:
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(http.StatusCreated)
			_ = json.NewEncoder(w).Encode(p)
		}
	}
}

func pay(ctx context.Context, bankURL string, body io.Reader) (payout, error) {
	var order struct{ Amount int64 }
	readErr := json.NewDecoder(body).Decode(&order)

	p, err := attempt.StepTx(ctx, "create", pgx.TxOptions{}, func(ctx context.Context, tx pgx.Tx) (payout, error) {
		if readErr != nil || order.Amount < 1 {
			return payout{Refusal: "The amount must be a whole number above zero."}, nil
		}
		p := payout{ID: "po_" + rand.Text(), Amount: order.Amount}
		if err := attempt.SetResourceID(ctx, p.ID); err != nil {
			return p, err
		}
		_, err := tx.Exec(ctx, `INSERT INTO payouts (id, amount) VALUES ($1, $2)`, p.ID, p.Amount)
		return p, err
	})
	if err != nil || p.Refusal != "" {
		return p, err
	}

	p.Transfer, err = attempt.Step(ctx, "send", func(ctx context.Context, key string) (string, error) {
		transfer, err := bank.Send(ctx, bankURL, key, p.Amount)
		if err != nil {
			return "", fmt.Errorf("%w: %w", attempt.ErrInDoubt, err) // the bank may have paid
		}
		return transfer, nil
	})
	if err != nil {
		return p, err
	}

	return attempt.StepTx(ctx, "settle", pgx.TxOptions{}, func(ctx context.Context, tx pgx.Tx) (payout, error) {
		_, err := tx.Exec(ctx, `UPDATE payouts SET transfer = $2 WHERE id = $1`, p.ID, p.Transfer)
		return p, err
	})
}
