// A payouts API that finishes a payout after a crash, with or without its client.
package main

import (
	"cmp"
	"context"
	"log"
	"net/http"
	"os"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/payonce/payonce/encryption"
	"github.com/payonce/payonce/migrations"
	"github.com/payonce/payonce/records"
	"github.com/payonce/payonce/resume"
)

func main() {
	ctx := context.Background()
	pool, err := pgxpool.New(ctx, os.Getenv("DATABASE_URL"))
	check(err)
	_, err = pool.Exec(ctx, schema)
	check(err)

	check(migrations.Up(ctx, pool))
	keyring, err := encryption.ParseKeyring(os.Getenv("PAYONCE_ENCRYPTION_KEYS"))
	check(err)
	store, err := records.Open(ctx, pool, records.Config{Keyring: keyring})
	check(err)
	mux, err := newAPI(store, "http://"+os.Getenv("BANK_ADDR"))
	check(err)
	_, err = resume.Start(store, mux, resume.Config{Routes: []string{"POST /v1/payouts"}})
	check(err)

	server := &http.Server{Addr: cmp.Or(os.Getenv("ADDR"), "127.0.0.1:8080"), Handler: mux, ReadTimeout: time.Minute}
	check(server.ListenAndServe())
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
