package main

import (
	"context"
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/gin-gonic/gin"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/payonce/payonce/examples/stripe/fakestripe"
	"github.com/payonce/payonce/httpguard"
	"github.com/payonce/payonce/payoncetest"
)

var full = flag.Bool("full", false, "try every fault through both adapters")

var stripeAPI = payoncetest.Provider{Name: "stripe", Fake: func() http.Handler { return fakestripe.New(10000) }}

func TestPayoutSurvivesAnyCrash(t *testing.T) {
	t.Parallel()
	for name, build := range map[string]payoncetest.App{"gin": onGin, "httpguard": onHTTPGuard} {
		t.Run(name, func(t *testing.T) {
			payoncetest.Crash(t, payoncetest.Test{
				Setup: func(ctx context.Context, pool *pgxpool.Pool) error {
					return (&app{config: config{pool: pool}}).migrate(ctx)
				},
				App:     build,
				Request: httptest.NewRequest("POST", "/payouts", strings.NewReader(`{"amount":10000}`)), // all that the wallet holds
				Check:   walletAgreesWithStripe,
				Skip:    leftForFull(name),
			})
		})
	}
}

// leftForFull keeps make test within its time. Each adapter then meets one family of faults.
func leftForFull(adapter string) []string {
	if *full {
		return nil
	}
	return []string{"crash", "conflict", "respelled", map[string]string{"gin": "freeze", "httpguard": "lost"}[adapter]}
}

// startIn gives the SDK a client that dials nothing, and hands each call to the run's stand-in.
func startIn(p *payoncetest.Process) (*app, error) {
	client := fakestripe.NewClient("http://stripe.invalid", p.Client(stripeAPI))
	a, err := start(p.Context(), config{pool: p.Pool, stripe: client, webhookSecret: "whsec_unused", logger: p.Logger})
	if err == nil {
		p.Cleanup(func() { _ = a.stop() })
	}
	return a, err
}

func onGin(p *payoncetest.Process) (http.Handler, error) { return startIn(p) }

// onHTTPGuard mounts the same handler behind the other adapter.
func onHTTPGuard(p *payoncetest.Process) (http.Handler, error) {
	a, err := startIn(p)
	if err != nil {
		return nil, err
	}
	guard, err := httpguard.New(httpguard.Config{Store: a.records, Scope: httpguard.SingleTenant, Rerun: true})
	if err != nil {
		return nil, err
	}
	router := gin.New()
	router.POST("/payouts", a.createPayout)
	return guard(router), nil
}

func walletAgreesWithStripe(ctx context.Context, end payoncetest.End) error {
	var balance, paid int64
	if err := end.Pool.QueryRow(ctx, balanceSQL).Scan(&balance); err != nil {
		return err
	}
	for _, p := range end.Provider("stripe").Fake().(*fakestripe.Server).Payouts() {
		paid += p.Amount
	}
	if balance+paid != 10000 {
		return fmt.Errorf("of 10000, Stripe has paid %d and the wallet holds %d", paid, balance)
	}
	return nil
}
