package main

import (
	"context"
	"fmt"
	"net"
	"net/http"

	"github.com/gin-gonic/gin"

	"github.com/payonce/payonce/encryption"
	"github.com/payonce/payonce/lock"
	"github.com/payonce/payonce/middleware"
	"github.com/payonce/payonce/migrations"
	"github.com/payonce/payonce/records"
)

const (
	route     = "/v1/payouts"
	keyHeader = "Idempotency-Key"
	scope     = "acct_1f3a9c27d84b"
	jsonType  = "application/json; charset=utf-8"
)

type serveFunc func(net.Listener) error

type contender struct {
	name, label string
	// forgetful says that every request runs the handler.
	forgetful bool
	// queued says that the handler runs after the reply.
	queued bool
	// pool, if set, overrides -pool.
	pool  int
	build func(*service, context.Context) (serveFunc, error)
}

func contenders() []contender {
	return []contender{
		{name: "gin", label: "Bare Gin (no idempotency)", build: (*service).bare, forgetful: true},
		{name: "fiber", label: "Fiber v3 on Redis (not durable)", build: (*service).fiber},
		{name: "textbook", label: "Textbook sequence", build: (*service).textbook},
		{name: "payonce", label: "payonce with Redis", build: (*service).payonceWithRedis},
		{name: "payonce-postgres", label: "payonce without Redis", build: (*service).payonceAlone},
		{name: "payonce-resume", label: "payonce with Redis and Resume", build: (*service).payonceResuming},
		{name: "payonce-bulk", label: "payonce with many steps", build: (*service).payonceBulk, pool: bulkPool},
		{name: wholeUnguarded, label: "Two transactions, no guard", build: (*service).unguardedPayouts, forgetful: true},
		{name: wholeDBOS, label: "DBOS Transact", build: (*service).dbosPayouts, forgetful: true},
		{name: wholePayonce, label: "payonce with Redis, three steps", build: (*service).payoncePayouts},
		{name: wholeResume, label: "The same with Resume", build: (*service).resumedPayouts},
		{name: "kept", label: "Plain records, never pruned", build: expiring{}.build},
		{name: "pruned", label: "Plain records, pruned", build: expiring{pruned: true}.build},
		{name: "kept-steps", label: "Three steps, never pruned", build: expiring{steps: true}.build},
		{name: "pruned-steps", label: "Three steps, pruned", build: expiring{steps: true, pruned: true}.build},
		{name: "plain-receiver", label: "Plain insert-and-work transaction", build: (*service).plainReceiver},
		{name: "receiver", label: "webhook.Receiver, inline HandleTx", build: (*service).receiver},
		{name: floodedAPI, label: "payonce with routes to flood", build: (*service).floodedRoutes},
		{name: floodedReceiver, label: "webhook.Receiver for GitHub, to flood", build: (*service).floodedEvents},
		{name: "shared-pool", label: "Payouts and events on one pool", build: (*service).sharedPool, pool: sharedPoolSize},
		{name: "no-outbox", label: "The transaction alone", build: (*service).noOutbox},
		{name: "outbox", label: "With a message, added and delivered", build: (*service).outbox, queued: true},
	}
}

func findContender(name string) (contender, error) {
	for _, c := range contenders() {
		if c.name == name {
			return c, nil
		}
	}
	return contender{}, fmt.Errorf("there is no contender %q", name)
}

func (s *service) bare(context.Context) (serveFunc, error) { return s.gin(), nil }

func (s *service) payonceAlone(ctx context.Context) (serveFunc, error) {
	return s.payonce(ctx, nil, middleware.Config{})
}

func (s *service) payonceWithRedis(ctx context.Context) (serveFunc, error) {
	return s.payonce(ctx, nil, middleware.Config{Locker: s.locker()})
}

func (s *service) payonceRerunning(ctx context.Context) (serveFunc, error) {
	return s.payonce(ctx, nil, middleware.Config{Locker: s.locker(), Rerun: true})
}

func (s *service) locker() *lock.Redis { return lock.NewRedis(s.redis, lock.Config{}) }

// payonce adds the store and the scope to cfg, and mounts inner behind the guard.
func (s *service) payonce(ctx context.Context, keyring *encryption.Keyring, cfg middleware.Config, inner ...gin.HandlerFunc) (_ serveFunc, err error) {
	if err := migrations.Up(ctx, s.pool); err != nil {
		return nil, err
	}
	if s.store, err = records.Open(ctx, s.pool, records.Config{PruneInterval: -1, Keyring: keyring}); err != nil {
		return nil, err
	}
	cfg.Store, cfg.Scope = s.store, func(*gin.Context) string { return scope }
	idempotent, err := middleware.New(cfg)
	if err != nil {
		return nil, err
	}
	return s.gin(append([]gin.HandlerFunc{idempotent}, inner...)...), nil
}

// gin serves the payout handler behind the given middleware.
func (s *service) gin(guards ...gin.HandlerFunc) serveFunc {
	gin.SetMode(gin.ReleaseMode)
	router := gin.New()
	router.Use(func(c *gin.Context) {
		s.active.Add(1)
		defer s.active.Add(-1)
		c.Next()
	})
	router.Use(guards...)
	router.POST(route, func(c *gin.Context) {
		body, err := c.GetRawData()
		if err != nil {
			c.Status(http.StatusBadRequest)
			return
		}
		if s.beforeReply != nil && !s.beforeReply(c, body) {
			return
		}
		status, reply := s.createPayout(body)
		c.Data(status, jsonType, reply)
	})
	s.router = router
	return (&http.Server{Handler: router}).Serve
}
