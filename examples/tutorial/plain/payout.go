package main

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"log"
	"net/http"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/payonce/payonce/examples/tutorial/bank"
)

const schema = `CREATE TABLE IF NOT EXISTS payouts (id text PRIMARY KEY, amount bigint NOT NULL, transfer text)`

type payout struct {
	ID       string `json:"id"`
	Amount   int64  `json:"amount"`
	Transfer string `json:"transfer"`
}

func createPayout(pool *pgxpool.Pool, bankURL string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var order struct{ Amount int64 }
		if json.NewDecoder(http.MaxBytesReader(w, r.Body, 1024)).Decode(&order) != nil || order.Amount < 1 {
			http.Error(w, "The amount must be a whole number above zero.", http.StatusBadRequest)
			return
		}
		p, err := pay(r.Context(), pool, bankURL, order.Amount)
		if err != nil {
			log.Print("payout: ", err)
			http.Error(w, "The outcome is not known yet.", http.StatusServiceUnavailable)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(http.StatusCreated)
		_ = json.NewEncoder(w).Encode(p)
	}
}

func pay(ctx context.Context, pool *pgxpool.Pool, bankURL string, amount int64) (payout, error) {
	p := payout{ID: "po_" + rand.Text(), Amount: amount}
	_, err := pool.Exec(ctx, `INSERT INTO payouts (id, amount) VALUES ($1, $2)`, p.ID, p.Amount)
	if err != nil {
		return p, err
	}
	p.Transfer, err = bank.Send(ctx, bankURL, p.ID, p.Amount)
	if err != nil {
		return p, err
	}
	_, err = pool.Exec(ctx, `UPDATE payouts SET transfer = $2 WHERE id = $1`, p.ID, p.Transfer)
	return p, err
}
