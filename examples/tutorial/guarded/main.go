// A payouts API that runs its handler once for each key.
package main

import (
	"cmp"
	"context"
	"log"
	"net/http"
	"os"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/payonce/payonce/httpguard"
	"github.com/payonce/payonce/migrations"
	"github.com/payonce/payonce/records"
)

func main() {
	ctx := context.Background()
	pool, err := pgxpool.New(ctx, os.Getenv("DATABASE_URL"))
	check(err)
	_, err = pool.Exec(ctx, schema)
	check(err)

	check(migrations.Up(ctx, pool))
	store, err := records.Open(ctx, pool, records.Config{})
	check(err)
	guard, err := httpguard.New(httpguard.Config{Store: store, Scope: httpguard.SingleTenant})
	check(err)

	mux := http.NewServeMux()
	mux.Handle("POST /v1/payouts", guard(createPayout(pool, "http://"+os.Getenv("BANK_ADDR"))))

	server := &http.Server{Addr: cmp.Or(os.Getenv("ADDR"), "127.0.0.1:8080"), Handler: mux, ReadTimeout: time.Minute}
	check(server.ListenAndServe())
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
