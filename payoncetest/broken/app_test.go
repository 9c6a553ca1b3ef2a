package broken

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/payonce/payonce/httpguard"
	"github.com/payonce/payonce/payoncetest"
)

// app is a handler with all that is around it, and the choices that its crash test makes.
type app struct {
	pay stage
	// bank gets a name and a fake if it has none.
	bank payoncetest.Provider
	// overSocket reaches the bank through Process.URL, and not Process.Client.
	overSocket bool
	noRerun    bool
	// authenticated is asked before the guard. A route that has it is resumed too.
	authenticated func(*http.Request) bool

	previous *app
	// balance is seeded. Default: just what the request pays.
	balance int64
	test    payoncetest.Test
}

func handler(stages ...stage) app { return app{pay: inOrder(stages...)} }

func (a app) with(change func(*app)) app {
	change(&a)
	return a
}

func (a app) replacing(previous app) app { return a.with(func(a *app) { a.previous = &previous }) }

func (a app) atBankThat(keys payoncetest.Keys) app {
	return a.with(func(a *app) { a.bank.Keys = keys })
}

func (a app) crashTest() payoncetest.Test {
	test := a.test
	test.App = a.build
	if a.previous != nil {
		test.Previous = a.previous.build
	}
	test.Setup = func(ctx context.Context, pool *pgxpool.Pool) error {
		if _, err := pool.Exec(ctx, schema); err != nil {
			return err
		}
		_, err := pool.Exec(ctx, `INSERT INTO wallet VALUES ($1)`, cmp.Or(a.balance, 1250))
		return err
	}
	test.Request = httptest.NewRequest(http.MethodPost, "/payouts", strings.NewReader(`{"amount":1250}`))
	test.Request.Header.Set("Authorization", "Bearer "+token)
	return test
}

const token = "a-token-that-is-long-enough-to-be-real"

func (a app) build(process *payoncetest.Process) (http.Handler, error) {
	guard, err := httpguard.New(httpguard.Config{
		Store: process.Store, Scope: httpguard.SingleTenant, Rerun: !a.noRerun, Resume: a.authenticated != nil,
	})
	if err != nil {
		return nil, err
	}
	bank := a.bank
	bank.Name, bank.Fake = cmp.Or(bank.Name, "bank"), newBank
	e := env{process: process, db: process.Pool, bank: process.Client(bank), bankURL: "http://bank.invalid"}
	if a.overSocket {
		e.bank, e.bankURL = http.DefaultClient, process.URL(bank)
	}
	guarded := guard(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { a.serve(w, r, e) }))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if a.authenticated != nil && !a.authenticated(r) {
			http.Error(w, "Who are you?", http.StatusUnauthorized)
			return
		}
		guarded.ServeHTTP(w, r)
	}), nil
}

func (a app) serve(w http.ResponseWriter, r *http.Request, e env) {
	e.body, _ = io.ReadAll(r.Body) // the guard has it in memory
	p, err := e.on(r.Context(), payout{}, a.pay)
	switch {
	case err != nil:
		http.Error(w, "Retry with the same key.", http.StatusServiceUnavailable)
	case p.Refusal != "":
		http.Error(w, p.Refusal, http.StatusBadRequest)
	default:
		w.WriteHeader(http.StatusCreated)
		_ = json.NewEncoder(w).Encode(payout{ID: p.ID, Transfer: p.Transfer})
	}
}
