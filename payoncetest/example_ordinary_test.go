package payoncetest_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/gin-gonic/gin"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/payonce/payonce/attempt"
	"github.com/payonce/payonce/outbox"
	"github.com/payonce/payonce/payoncetest"
)

// These examples are tests, because an Example function has no *testing.T to pass.

func createWalletTable(ctx context.Context, pool *pgxpool.Pool) error {
	_, err := pool.Exec(ctx, "CREATE TABLE wallets (id text PRIMARY KEY, balance bigint CHECK (balance >= 0))")
	return err
}

func TestAWalletCannotBeOverdrawn(t *testing.T) {
	t.Parallel()
	pool := payoncetest.Database(t, outbox.Migrate, createWalletTable)

	if _, err := pool.Exec(t.Context(), "INSERT INTO wallets VALUES ('ada', 100)"); err != nil {
		t.Fatal(err)
	}
	if _, err := pool.Exec(t.Context(), "UPDATE wallets SET balance = balance - 101"); err == nil {
		t.Error("the wallet was overdrawn")
	}
}

// cardGateway stands for the application's client of its provider.
type cardGateway struct{ keys []string }

func (g *cardGateway) charge(ctx context.Context) (id string, err error) {
	return attempt.Step(ctx, "charge", func(_ context.Context, key string) (string, error) {
		g.keys = append(g.keys, key)
		return "ch_1", nil
	})
}

func TestAChargeCarriesItsDownstreamKey(t *testing.T) {
	ctx := payoncetest.Context(t)
	gateway := &cardGateway{}

	if _, err := gateway.charge(ctx); err != nil {
		t.Fatal(err)
	}
	want, _ := attempt.DownstreamKey(ctx, "charge")
	if len(gateway.keys) != 1 || gateway.keys[0] != want {
		t.Errorf("the provider got the keys %q, want only %q", gateway.keys, want)
	}
}

func (g *cardGateway) handleCharge(c *gin.Context) {
	id, err := g.charge(c)
	if err != nil {
		c.Status(http.StatusBadGateway)
		return
	}
	c.JSON(http.StatusCreated, gin.H{"id": id})
}

func TestAChargeHandlerRunsWithoutTheMiddleware(t *testing.T) {
	gateway := &cardGateway{}
	router := gin.New()
	router.ContextWithFallback = true // since the handler passes c, and not c.Request.Context()
	router.POST("/charges", gateway.handleCharge)

	request := httptest.NewRequestWithContext(payoncetest.Context(t), "POST", "/charges", nil)
	response := httptest.NewRecorder()
	router.ServeHTTP(response, request)

	if response.Code != http.StatusCreated || len(gateway.keys) != 1 {
		t.Errorf("got status %d after %d charges, want 201 after 1", response.Code, len(gateway.keys))
	}
}
