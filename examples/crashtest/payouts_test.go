package payouts

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/payonce/payonce/payoncetest"
)

func TestPayoutSurvivesAnyCrash(t *testing.T) {
	t.Parallel()
	bank := payoncetest.Provider{Name: "bank", Fake: newFakeBank}
	payoncetest.Crash(t, payoncetest.Test{
		Setup:   migrateAndSeed,
		Request: httptest.NewRequest("POST", "/v1/payouts", strings.NewReader(`{"amount":1250}`)),
		App:     func(p *payoncetest.Process) (http.Handler, error) { return NewAPI(p.Store, p.URL(bank)) },
	})
}

func migrateAndSeed(ctx context.Context, pool *pgxpool.Pool) error {
	_, err := pool.Exec(ctx, Schema+`INSERT INTO wallet VALUES (1250)`)
	return err
}

func newFakeBank() http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintf(w, `{"id":"tr_%s"}`, rand.Text()) })
}
