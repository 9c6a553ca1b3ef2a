package app_test

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/payonce/payonce/examples/payouts/app"
	"github.com/payonce/payonce/examples/payouts/books"
	"github.com/payonce/payonce/examples/payouts/ledger"
	"github.com/payonce/payonce/examples/payouts/merchant"
	"github.com/payonce/payonce/examples/payouts/provider"
	"github.com/payonce/payonce/middleware"
	"github.com/payonce/payonce/outbox"
	"github.com/payonce/payonce/payment"
	"github.com/payonce/payonce/payoncetest"
	"github.com/payonce/payonce/webhook"
)

const order = `{"amount":500,"currency":"EUR","destination":"acct_1"}`

func TestPayoutSurvivesAnyCrash(t *testing.T) {
	crash(t, payoncetest.Test{Setup: fund, Request: post("/v1/payouts", order)}, newAcquirer)
}

func TestDeclinedPayoutSurvivesAnyCrash(t *testing.T) {
	request := post("/v1/payouts", strings.Replace(order, "acct_1", provider.ClosedAccount, 1))
	crash(t, payoncetest.Test{Setup: fund, Request: request, Status: http.StatusPaymentRequired}, newAcquirer)
}

func TestWireSurvivesAnyCrash(t *testing.T) {
	crash(t, payoncetest.Test{Setup: fund, Request: post("/v1/wires", order)}, newAcquirer)
}

func TestPaymentSurvivesAnyCrash(t *testing.T) {
	request := post("/v1/payments", `{"amount":500,"currency":"EUR","source":"card"}`)
	crash(t, payoncetest.Test{Setup: app.Migrate, Request: request}, newAcquirer)
}

// The handler only adds a message. It is the outbox's workers that call the provider.
func TestCaptureSurvivesAnyCrash(t *testing.T) {
	crash(t, payoncetest.Test{Setup: authorize, Request: post("/v1/payments/pay_1/capture", euros(500))}, newAcquirerThatAuthorized)
}

// crash runs a test through each adapter, with the books as its check.
func crash(t *testing.T, test payoncetest.Test, fake func() http.Handler) {
	t.Parallel()
	test.Check = checkBooks
	for adapter, routes := range map[string]func(*app.App) (http.Handler, error){
		"gin":       func(api *app.App) (http.Handler, error) { return api.Router, nil },
		"httpguard": (*app.App).BehindHTTPGuard,
	} {
		t.Run(adapter, func(t *testing.T) {
			test.Skip = leftForFull(t)
			test.App = func(p *payoncetest.Process) (http.Handler, error) {
				api, err := start(p, payoncetest.Provider{Name: "acquirer", Fake: fake})
				if err != nil {
					return nil, err
				}
				return routes(api)
			}
			payoncetest.Crash(t, test)
		})
	}
}

func post(path, body string) *http.Request {
	r := httptest.NewRequest(http.MethodPost, path, strings.NewReader(body))
	r.Header.Set("Authorization", userA)
	return r
}

// start builds the application as a main function would, with its workers and its resumer.
func start(p *payoncetest.Process, acquirer payoncetest.Provider) (*app.App, error) {
	connect := func(to payoncetest.Provider) *provider.Client {
		client := provider.NewClient(p.URL(to), time.Minute)
		p.Cleanup(client.Close)
		return client
	}
	api, err := app.New(p.Context(), app.Config{
		Pool: p.Pool, Provider: connect(acquirer), Bank: connect(bank), ProviderSecret: providerSecret,
		Tokens:           map[string]string{"token-a": "a"},
		Merchants:        map[string]webhook.Endpoint{"a": {URL: p.URL(shop), Secrets: []string{merchantSecret}}},
		MerchantNetworks: []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")},
		Idempotency:      middleware.Config{Store: p.Store, Locker: p.Locker, Logger: p.Logger},
	})
	if err != nil {
		return nil, err
	}
	p.Cleanup(func() { _ = api.Close(p.Context()) })
	return api, nil
}

var (
	bank = payoncetest.Provider{
		Name: "bank", Keys: payoncetest.IgnoresKeys,
		Fake: func() http.Handler { return provider.NewSimulator(provider.Config{IgnoreKeys: true}) },
	}
	// shop is the merchant who gets the events, and drops repeats by their id.
	shop = payoncetest.Provider{
		Name: "shop", Key: func(r *http.Request) string { return r.Header.Get("Webhook-Id") },
		Fake: func() http.Handler {
			simulator, _ := merchant.NewSimulator(merchantSecret) // the secret is well formed
			return simulator
		},
	}
)

func newAcquirer() http.Handler { return provider.NewSimulator(provider.Config{}) }

// newAcquirerThatAuthorized knows the payment that authorize seeds.
func newAcquirerThatAuthorized() http.Handler {
	r := post("/charges", `{"action":"pay","payment":"pay_1","amount":500,"currency":"EUR","source":"card"}`)
	r.Header.Set("Idempotency-Key", "seed")
	acquirer := newAcquirer()
	acquirer.ServeHTTP(httptest.NewRecorder(), r)
	return acquirer
}

func checkBooks(ctx context.Context, end payoncetest.End) error {
	fake := func(name string) http.Handler { return end.Provider(name).Fake() }
	_, err := books.CheckAll(ctx, end.Pool, fake("acquirer").(*provider.Simulator), fake("bank").(*provider.Simulator))
	return errors.Join(err, books.CheckEvents(ctx, end.Pool, fake("shop").(*merchant.Simulator)))
}

// fund gives the wallet just enough for one payout.
func fund(ctx context.Context, pool *pgxpool.Pool) error {
	if err := app.Migrate(ctx, pool); err != nil {
		return err
	}
	return app.Deposit(ctx, pool, "a", ledger.Money{Amount: 500, Currency: "EUR"})
}

// authorize seeds a payment that is ready to be captured, and the event that says so.
// Where the capture is refused, that event is the last that the merchant hears.
func authorize(ctx context.Context, pool *pgxpool.Pool) error {
	if err := app.Migrate(ctx, pool); err != nil {
		return err
	}
	payments, err := payment.Open(ctx, pool, payment.Config{})
	if err != nil {
		return err
	}
	box, err := outbox.Open(ctx, pool, outbox.Config{})
	if err != nil {
		return err
	}
	return pgx.BeginFunc(ctx, pool, func(tx pgx.Tx) error {
		_, ownerErr := tx.Exec(ctx, `INSERT INTO app.payments VALUES ('pay_1', 'a')`)
		_, createErr := payments.Create(ctx, tx, "pay_1", 500, "EUR")
		_, applyErr := payments.Apply(ctx, tx, "pay_1", payment.Fact{Kind: payment.FactAuthorized, Reference: "ch_1", Amount: 500, Currency: "EUR"})
		_, eventErr := box.Add(ctx, tx, outbox.Message{
			Topic: "merchant.events", Recipient: "a", Payload: []byte(`{"type":"payment.authorized","subject":"pay_1","version":2}`),
		})
		return errors.Join(ownerErr, createErr, applyErr, eventErr)
	})
}
