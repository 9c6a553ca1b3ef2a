package orms

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"testing"

	"github.com/gin-gonic/gin"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gorm.io/driver/postgres"
	"gorm.io/gorm"
	"gorm.io/gorm/logger"

	"github.com/payonce/payonce/httpguard"
	"github.com/payonce/payonce/internal/testsupport/launch"
	"github.com/payonce/payonce/middleware"
	"github.com/payonce/payonce/outbox"
	"github.com/payonce/payonce/payoncetest"
)

func TestGORMRecipeSurvivesAnyCrash(t *testing.T) {
	t.Parallel()
	for name, mount := range map[string]adapter{"gin": onGin, "httpguard": onHTTPGuard} {
		t.Run(name, func(t *testing.T) {
			crash(t, mount, func(ctx context.Context, g GORM) (Entry, error) { return g.Debit(ctx, "alice", 10) })
		})
	}
}

// childVariable is set in the process whose crash test is meant to fail.
const childVariable = "ORMS_TEST_FAILING_CHILD"

func TestCrashTestFailsAGORMTransactionOutsideAStep(t *testing.T) {
	t.Parallel()
	if os.Getenv(childVariable) != "" {
		crash(t, onGin, func(ctx context.Context, g GORM) (Entry, error) {
			// The mistake: this commits by itself, so a rerun takes the fee again.
			err := g.DB.Transaction(func(tx *gorm.DB) error { return tx.Create(&Entry{Account: "fees", Amount: 1}).Error })
			if err != nil {
				return Entry{}, err
			}
			return g.Debit(ctx, "alice", 10)
		})
		return
	}

	var output bytes.Buffer
	child, err := launch.Start(t.Context(), launch.Config{
		Args:   []string{"-test.run=^" + t.Name() + "$/crash/after_a_write_outside_any_step_commits", "-test.timeout=3m"},
		Env:    []string{childVariable + "=1"},
		Stdout: &output,
	})
	require.NoError(t, err)
	require.EqualError(t, child.Wait(), "exit status 1", output.String())
	for _, want := range []string{
		"a crash after a write outside any step commits",
		"the same rows are written as in a clean run",
		"public.entries: 3, where a clean run has 2",
		`This write is outside any step: INSERT INTO "entries"`,
		"with sqltx.Open for an ORM",
	} {
		assert.Contains(t, output.String(), want)
	}
}

// crash tests a handler that runs steps with GORM.
func crash(t *testing.T, mount adapter, steps func(context.Context, GORM) (Entry, error)) {
	payoncetest.Crash(t, payoncetest.Test{
		Setup: func(ctx context.Context, pool *pgxpool.Pool) error {
			if _, err := pool.Exec(ctx, Schema); err != nil {
				return err
			}
			return outbox.Migrate(ctx, pool)
		},
		App: func(p *payoncetest.Process) (http.Handler, error) {
			g, err := openIn(p)
			if err != nil {
				return nil, err
			}
			return mount(p, func(ctx context.Context) (Entry, error) { return steps(ctx, g) })
		},
		Request: httptest.NewRequest("POST", "/debits", nil),
	})
}

// openIn opens GORM on the process's pool, so that a crash cuts its connections too.
func openIn(p *payoncetest.Process) (g GORM, err error) {
	db := stdlib.OpenDBFromPool(p.Pool)
	p.Cleanup(func() { db.Close() })
	if g.DB, err = gorm.Open(postgres.New(postgres.Config{Conn: db}), &gorm.Config{Logger: logger.Discard}); err != nil {
		return g, err
	}
	g.Outbox, err = outbox.Open(p.Context(), p.Pool, outbox.Config{})
	return g, err
}

// adapter serves steps at POST /debits.
type adapter func(p *payoncetest.Process, steps func(context.Context) (Entry, error)) (http.Handler, error)

func onGin(p *payoncetest.Process, steps func(context.Context) (Entry, error)) (http.Handler, error) {
	guard, err := middleware.New(middleware.Config{Store: p.Store, Scope: middleware.SingleTenant, Rerun: true})
	if err != nil {
		return nil, err
	}
	router := gin.New()
	router.POST("/debits", guard, respond(steps))
	return router, nil
}

func onHTTPGuard(p *payoncetest.Process, steps func(context.Context) (Entry, error)) (http.Handler, error) {
	guard, err := httpguard.New(httpguard.Config{Store: p.Store, Scope: httpguard.SingleTenant, Rerun: true})
	if err != nil {
		return nil, err
	}
	return guard(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		entry, err := steps(r.Context())
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		w.WriteHeader(http.StatusCreated)
		_ = json.NewEncoder(w).Encode(entry)
	})), nil
}
