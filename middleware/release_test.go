package middleware_test

import (
	"context"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/gin-gonic/gin"
	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/payonce/payonce/attempt"
	"github.com/payonce/payonce/internal/testsupport/apitest"
	"github.com/payonce/payonce/internal/testsupport/testenv"
)

// gatedPipelines is a hook that, once armed, holds a Redis client's pipelines of scripts at a gate.
type gatedPipelines struct {
	*apitest.Gate
	armed atomic.Bool
}

func (*gatedPipelines) DialHook(next redis.DialHook) redis.DialHook          { return next }
func (*gatedPipelines) ProcessHook(next redis.ProcessHook) redis.ProcessHook { return next }

func (g *gatedPipelines) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return func(ctx context.Context, cmds []redis.Cmder) error {
		if g.armed.Load() && strings.HasPrefix(cmds[0].Name(), "eval") { // a new connection sends a pipeline too
			g.Pass(ctx)
		}
		return next(ctx, cmds)
	}
}

func TestAFinishedRequestIsAnsweredBeforeItsLockIsFreed(t *testing.T) {
	w, rdb := apitest.New(t), testenv.Redis(t)
	gate := &gatedPipelines{Gate: apitest.NewGate(t)}
	rdb.AddHook(gate)
	api := w.Start(options{Redis: rdb, LockTimeout: apitest.Patient}, func(c *gin.Context) { gate.armed.Store(true); apitest.Created(c) })
	first := api.Pay("k").RequireFresh(t, 201)
	api.Pay("k").RequireReplayOf(t, first)
	require.EqualValues(t, 1, rdb.Exists(t.Context(), w.KeyLock("k")).Val())

	gate.Open()
	api.Locker.Close()
	require.Zero(t, rdb.Exists(t.Context(), w.KeyLock("k")).Val())
	w.RequireRuns(1)
}

func TestAKeyThatMayRunAgainIsUnlockedBeforeTheAnswer(t *testing.T) {
	w, rdb := apitest.New(t), testenv.Redis(t)
	api := w.Start(options{Redis: rdb, LockTimeout: apitest.Patient, Config: config{Wait: -1}}, func(c *gin.Context) {
		_ = attempt.Release(c)
		c.Status(503)
	})
	for range 5 {
		api.Pay("k").RequireFresh(t, 503)
		require.Zero(t, rdb.Exists(t.Context(), w.KeyLock("k")).Val())
	}
	w.RequireRuns(5)
}
