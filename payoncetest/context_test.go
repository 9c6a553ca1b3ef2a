package payoncetest_test

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gin-gonic/gin"
	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payonce/payonce/attempt"
	"github.com/payonce/payonce/middleware"
	"github.com/payonce/payonce/payoncetest"
	"github.com/payonce/payonce/records"
)

func ordinaryEchoKey(_ context.Context, key string) (string, error) { return key, nil }

func TestContextGivesKeysThatDifferByNameAndByCall(t *testing.T) {
	t.Parallel()
	keys := map[string]bool{}
	for range 2 {
		ctx := payoncetest.Context(t)
		before, err := attempt.DownstreamKey(ctx, "charge")
		require.NoError(t, err)
		charge, err := attempt.Step(ctx, "charge", ordinaryEchoKey)
		require.NoError(t, err)
		require.Equal(t, before, charge)

		payout, err := attempt.StepOnce(ctx, "payout", attempt.Once[string]{Do: ordinaryEchoKey})
		require.NoError(t, err)
		after, err := attempt.DownstreamKey(ctx, "payout")
		require.NoError(t, err)
		require.Equal(t, payout, after)

		require.NoError(t, errors.Join(uuid.Validate(charge), uuid.Validate(payout)))
		keys[charge], keys[payout] = true, true
	}
	require.Len(t, keys, 4)
}

func TestContextPassesResultsThroughJSON(t *testing.T) {
	t.Parallel()
	type charge struct {
		Amount any
		secret string
	}
	ctx := payoncetest.Context(t)
	got, err := attempt.Step(ctx, "charge", func(context.Context, string) (charge, error) { return charge{5, "lost"}, nil })
	require.NoError(t, err)
	require.Equal(t, charge{Amount: 5.0}, got)

	_, err = attempt.Step(ctx, "channel", func(context.Context, string) (chan int, error) { return make(chan int), nil })
	require.ErrorIs(t, err, attempt.ErrInDoubt)
}

func TestContextRefusesWhatARealAttemptDoes(t *testing.T) {
	t.Parallel()
	never := func(context.Context, string) (string, error) {
		t.Error("a refused step ran")
		return "", assert.AnError
	}
	nest := func(ctx context.Context) error {
		_, err := attempt.Step(ctx, "outer", func(ctx context.Context, _ string) (string, error) { return attempt.Step(ctx, "inner", never) })
		return err
	}
	once := func(once attempt.Once[string]) func(context.Context) error {
		return func(ctx context.Context) error {
			_, err := attempt.StepOnce(ctx, "payout", once)
			return err
		}
	}
	for _, c := range []struct {
		want   string
		misuse func(context.Context) error
	}{
		{"used twice", func(ctx context.Context) error {
			_, _ = attempt.Step(ctx, "charge", ordinaryEchoKey)
			_, err := attempt.Step(ctx, "charge", never)
			return err
		}},
		{"began inside", nest},
		{"began inside", func(ctx context.Context) error { return nest(attempt.Parallel(ctx)) }},
		{"Once.Do is nil", once(attempt.Once[string]{})},
		{"needs Once.Find", once(attempt.Once[string]{Do: never, ResendAfter: time.Hour})},
		{"1 to 512 bytes", func(ctx context.Context) error { return attempt.SetResourceID(ctx, "") }},
	} {
		assert.ErrorContains(t, c.misuse(payoncetest.Context(t)), c.want)
	}
}

func TestContextRunsStepOnceUnderItsRules(t *testing.T) {
	t.Parallel()
	refused := errors.New("refused")
	_, err := attempt.StepOnce(payoncetest.Context(t), "payout", attempt.Once[string]{
		Do: func(ctx context.Context, _ string) (string, error) {
			deadline, _ := ctx.Deadline()
			assert.WithinRange(t, deadline, time.Now(), time.Now().Add(5*time.Minute))
			return "", refused
		},
		Find: func(context.Context, string) (string, bool, error) {
			t.Error("a first attempt called Find")
			return "", false, nil
		},
		ResendAfter: 10 * time.Minute,
	})
	require.ErrorIs(t, err, refused)
	require.ErrorIs(t, err, attempt.ErrInDoubt)
}

func TestContextRunsParallelStepsAtOnce(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithTimeout(attempt.Parallel(payoncetest.Context(t)), time.Minute)
	defer cancel()
	meet := make(chan struct{})
	var steps sync.WaitGroup
	for _, name := range []string{"a", "b"} {
		steps.Go(func() {
			_, err := attempt.Step(ctx, name, func(ctx context.Context, _ string) (bool, error) {
				select {
				case meet <- struct{}{}:
				case <-meet:
				case <-ctx.Done():
				}
				return true, errors.Join(ctx.Err(), attempt.AddResourceID(ctx, name))
			})
			assert.NoError(t, err)
		})
	}
	steps.Wait()
}

func TestContextSaysWhatStepTxNeeds(t *testing.T) {
	t.Parallel()
	_, err := attempt.StepTx(payoncetest.Context(t), "book", pgx.TxOptions{}, func(context.Context, pgx.Tx) (int, error) {
		t.Error("the step ran")
		return 0, nil
	})
	require.ErrorContains(t, err, "payoncetest.Database")
}

func TestContextEndsWithItsTest(t *testing.T) {
	t.Parallel()
	var ctx context.Context
	t.Run("owner", func(t *testing.T) { ctx = payoncetest.Context(t) })
	require.Error(t, ctx.Err())
	_, err := attempt.Step(ctx, "late", ordinaryEchoKey)
	require.ErrorContains(t, err, "the attempt has ended")
}

func TestContextReachesAnUnguardedHandler(t *testing.T) {
	t.Parallel()
	handle := func(w http.ResponseWriter, ctx context.Context) {
		key, err := attempt.Step(attempt.Parallel(ctx), "charge", ordinaryEchoKey)
		if err = errors.Join(err, attempt.SetResourceID(ctx, "ch_1"), attempt.Release(ctx)); err != nil {
			key = err.Error()
		}
		_, _ = w.Write([]byte(key))
	}
	viaGin := func(fallback bool, contextOf func(*gin.Context) context.Context) http.Handler {
		router := gin.New()
		router.ContextWithFallback = fallback
		router.POST("/", func(c *gin.Context) { handle(c.Writer, contextOf(c)) })
		return router
	}
	itself := func(c *gin.Context) context.Context { return c }
	for name, handler := range map[string]http.Handler{
		"net/http":          http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { handle(w, r.Context()) }),
		"Gin's request":     viaGin(false, func(c *gin.Context) context.Context { return c.Request.Context() }),
		"Gin with fallback": viaGin(true, itself),
		"derived from Gin":  viaGin(true, func(c *gin.Context) context.Context { return context.WithoutCancel(c) }),
		"a copy of Gin's":   viaGin(true, func(c *gin.Context) context.Context { return c.Copy() }),
	} {
		serve := func(ctx context.Context) string {
			response := httptest.NewRecorder()
			handler.ServeHTTP(response, httptest.NewRequestWithContext(ctx, http.MethodPost, "/", nil))
			return response.Body.String()
		}
		ctx := payoncetest.Context(t)
		key, err := attempt.DownstreamKey(ctx, "charge")
		require.NoError(t, err)
		assert.Equal(t, key, serve(ctx), name)
		assert.Contains(t, serve(t.Context()), attempt.ErrNotGuarded.Error(), name)
	}
}

func TestContextYieldsToTheMiddleware(t *testing.T) {
	t.Parallel()
	store, err := records.Open(t.Context(), payoncetest.Database(t), records.Config{})
	require.NoError(t, err)
	defer store.Close()
	guard, err := middleware.New(middleware.Config{Store: store, Scope: func(*gin.Context) string { return "shop" }})
	require.NoError(t, err)

	runs, router := 0, gin.New()
	router.POST("/", guard, func(c *gin.Context) {
		_, err := attempt.StepTx(c, "book", pgx.TxOptions{}, func(context.Context, pgx.Tx) (int, error) { runs++; return 1, nil })
		assert.NoError(t, err)
		c.Status(http.StatusCreated)
	})
	for range 2 {
		request := httptest.NewRequestWithContext(payoncetest.Context(t), http.MethodPost, "/", strings.NewReader("{}"))
		request.Header.Set("Idempotency-Key", "8e03978e-40d5-43e8-bc93-6894a57f9324")
		response := httptest.NewRecorder()
		router.ServeHTTP(response, request)
		require.Equal(t, http.StatusCreated, response.Code, response.Body)
	}
	require.Equal(t, 1, runs)
}
