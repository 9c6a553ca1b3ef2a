package payouts

import (
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/payonce/payonce/e2e/chaos/checker"
	"github.com/payonce/payonce/e2e/chaos/cluster"
	"github.com/payonce/payonce/middleware"
	"github.com/payonce/payonce/resume"
)

const (
	scope          = "customer"
	customerHeader = "Customer"
	// runHeader differs in every run of a handler, so a second run's answer cannot pass for a replay.
	runHeader = "Handler-Run"

	providerSetting = "provider"

	unguarded checker.Route = "unguarded"
)

var routes = []checker.Route{checker.Default, checker.Keyed, checker.Resend, checker.NeverResend}

func path(route checker.Route) string { return "/" + string(route) + "/payouts" }

// recordRoute is the route as its records name it.
func recordRoute(route checker.Route) string { return http.MethodPost + " " + path(route) }

type api struct {
	cluster.Env
	provider providerClient
}

func newAPI(env cluster.Env) api {
	return api{env, providerClient{
		url: env.Settings[providerSetting], validFor: validLeases * env.Lease,
		http: &http.Client{Timeout: 2 * env.Lease, Transport: &http.Transport{MaxIdleConnsPerHost: 256}},
	}}
}

func firstBackoff(lease time.Duration) time.Duration { return lease / 5 }

// Serve is the API and its resumer, as a [cluster.App].
func Serve(_ context.Context, env cluster.Env) (http.Handler, error) {
	a := newAPI(env)
	router, err := a.router()
	if err != nil {
		return nil, err
	}
	cfg := resume.Config{
		Interval: env.Lease / 2, Backoff: firstBackoff(env.Lease), Quiet: quietLeases * env.Lease, Reconcile: a.reconcile,
		Observe: func(_ context.Context, o resume.Observation) { a.Count(tries(o.Kind, o.Outcome)) },
	}
	for _, route := range routes {
		cfg.Routes = append(cfg.Routes, recordRoute(route))
	}
	_, err = resume.Start(env.Store, cluster.ExitOnPanic(router), cfg) // it runs until the process is killed
	return router, err
}

func (a api) router() (http.Handler, error) {
	cfg := middleware.Config{
		Store: a.Store, Locker: a.Locker, Scope: customer,
		Lease: a.Lease, Wait: a.Lease, HandlerTimeout: handlerLeases * a.Lease, Observe: a.observe,
	}
	once, onceErr := middleware.New(cfg)
	cfg.Rerun, cfg.Resume = true, a.Store.Encrypts()
	rerun, rerunErr := middleware.New(cfg)
	if err := errors.Join(onceErr, rerunErr); err != nil {
		return nil, err
	}
	gin.SetMode(gin.ReleaseMode)
	router := gin.New()
	router.POST(path(checker.Default), once, a.handle(a.payOnce))
	router.POST(path(checker.Keyed), rerun, a.handle(a.payInSteps(a.sendKeyed)))
	router.POST(path(checker.Resend), rerun, a.handle(a.payInSteps(a.sendOnce(resendLeases*a.Lease))))
	router.POST(path(checker.NeverResend), rerun, a.handle(a.payInSteps(a.sendOnce(0))))
	router.POST(path(unguarded), a.handle(a.payPlainly))
	return router, nil
}

// customer stands for authentication. Its header is not saved with a request.
func customer(c *gin.Context) string {
	if scope, ok := resume.Caller(c.Request.Context()); ok {
		return scope
	}
	return c.GetHeader(customerHeader)
}

func (a api) observe(_ context.Context, e middleware.Observation) {
	for name, happened := range map[string]bool{
		takeovers: e.TookOver, "owners fenced out": e.Replaced, "locks lost": e.LockLost,
		"runs without Redis": e.RedisBypassed, "endings saved late or never": e.Unsaved,
	} {
		if happened {
			a.Count(name)
		}
	}
}

func (a api) newRun() string { return a.Node + "/" + rand.Text()[:10] }

func (a api) handle(pay payFunc) gin.HandlerFunc {
	return func(c *gin.Context) {
		var o order
		if c.BindJSON(&o) != nil {
			return
		}
		run := a.newRun()
		c.Header(runHeader, run)
		switch result, err := pay(c.Request.Context(), o, run); {
		case errors.Is(err, errBusy):
			c.JSON(http.StatusTooManyRequests, gin.H{"error": err.Error()})
		case errors.Is(err, errBlamed):
			c.JSON(checker.StatusDeclined, receipt{})
		case err != nil:
			c.JSON(http.StatusBadGateway, gin.H{"error": err.Error()})
		case result.Transfer == "":
			c.JSON(checker.StatusDeclined, result)
		default:
			c.JSON(checker.StatusPaid, result)
		}
	}
}
