package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/payonce/payonce/payoncetest"
)

func TestPayoutSurvivesAnyCrash(t *testing.T) {
	t.Parallel()
	log.SetOutput(io.Discard) // the handler would log every fault
	bank := payoncetest.Provider{Name: "bank", Fake: newFakeBank}
	payoncetest.Crash(t, payoncetest.Test{
		Setup:   createTable,
		Request: httptest.NewRequest("POST", "/v1/payouts", strings.NewReader(`{"amount":1250}`)),
		App:     func(p *payoncetest.Process) (http.Handler, error) { return newAPI(p.Store, p.URL(bank)) },
	})
}

func createTable(ctx context.Context, pool *pgxpool.Pool) error {
	_, err := pool.Exec(ctx, schema)
	return err
}

// The fake pays every call that reaches it. payoncetest stands in front, and handles repeated keys.
func newFakeBank() http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "tr_"+rand.Text()) })
}
