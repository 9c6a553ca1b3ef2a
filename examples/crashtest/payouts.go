// Package payouts is a three-step payout handler, with the crash test that proves it safe to rerun.
package payouts

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/jackc/pgx/v5"

	"github.com/payonce/payonce/attempt"
	"github.com/payonce/payonce/httpguard"
	"github.com/payonce/payonce/records"
)

// Schema has one wallet, and its payouts.
const Schema = `
CREATE TABLE wallet (balance bigint NOT NULL);
CREATE TABLE payouts (id text PRIMARY KEY, amount bigint NOT NULL, transfer text);`

type payout struct {
	ID       string `json:"id,omitempty"`
	Amount   int64  `json:"amount,omitempty"`
	Transfer string `json:"transfer,omitempty"`
	Refusal  string `json:"refusal,omitempty"`
}

// NewAPI serves POST /v1/payouts, and pays through the bank at bankURL.
func NewAPI(store *records.Store, bankURL string) (http.Handler, error) {
	guard, err := httpguard.New(httpguard.Config{Store: store, Scope: httpguard.SingleTenant, Rerun: true})
	if err != nil {
		return nil, err
	}
	mux := http.NewServeMux()
	mux.Handle("POST /v1/payouts", guard(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		p, err := pay(r.Context(), r.Body, bankURL)
		if err != nil {
			http.Error(w, "The outcome is not known yet. Retry with the same key.", http.StatusServiceUnavailable)
			return
		}
		status := http.StatusCreated
		if p.Refusal != "" {
			status = http.StatusBadRequest
		}
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		_ = json.NewEncoder(w).Encode(p)
	})))
	return mux, nil
}

func pay(ctx context.Context, body io.Reader, bankURL string) (payout, error) {
	var request struct{ Amount int64 }
	readErr := json.NewDecoder(body).Decode(&request)

	p, err := attempt.StepTx(ctx, "reserve", pgx.TxOptions{}, func(ctx context.Context, tx pgx.Tx) (payout, error) {
		if readErr != nil || request.Amount < 1 {
			return payout{Refusal: "invalid_amount"}, nil
		}
		return reserve(ctx, tx, request.Amount)
	})
	if err != nil || p.Refusal != "" {
		return p, err
	}
	p.Transfer, err = attempt.Step(ctx, "send", func(ctx context.Context, key string) (string, error) {
		return send(ctx, bankURL, key, p)
	})
	if err != nil {
		return p, err
	}
	return attempt.StepTx(ctx, "settle", pgx.TxOptions{}, func(ctx context.Context, tx pgx.Tx) (payout, error) {
		_, err := tx.Exec(ctx, `UPDATE payouts SET transfer = $2 WHERE id = $1`, p.ID, p.Transfer)
		return p, err
	})
}

func reserve(ctx context.Context, tx pgx.Tx, amount int64) (payout, error) {
	debited, err := tx.Exec(ctx, `UPDATE wallet SET balance = balance - $1 WHERE balance >= $1`, amount)
	if err != nil || debited.RowsAffected() == 0 {
		return payout{Refusal: "insufficient_funds"}, err
	}
	p := payout{ID: "po_" + rand.Text(), Amount: amount}
	_, err = tx.Exec(ctx, `INSERT INTO payouts (id, amount) VALUES ($1, $2)`, p.ID, p.Amount)
	return p, err
}

// send returns the bank's id for the transfer. This bank never declines, so every error is doubt.
func send(ctx context.Context, bankURL, key string, p payout) (string, error) {
	order, _ := json.Marshal(p) // strings and a number
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, bankURL+"/transfers", bytes.NewReader(order))
	if err != nil {
		return "", err
	}
	request.Header.Set("Idempotency-Key", key)
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer reply.Body.Close()
	var transfer struct{ ID string }
	err = json.NewDecoder(io.LimitReader(reply.Body, 1<<20)).Decode(&transfer)
	if err != nil || transfer.ID == "" {
		return "", errors.Join(fmt.Errorf("%w: the bank answered %d", attempt.ErrInDoubt, reply.StatusCode), err)
	}
	return transfer.ID, nil
}
