package app

import (
	"context"
	"net/http"

	"github.com/gin-gonic/gin"

	"github.com/payonce/payonce/httpguard"
)

type callerKey struct{}

// BehindHTTPGuard serves the routes that move money with package httpguard in place of package middleware, so
// that the crash tests cover both. Gin is left only to authenticate and to call the handlers.
func (a *App) BehindHTTPGuard() (http.Handler, error) {
	caller := func(r *http.Request) string { return r.Context().Value(callerKey{}).(string) }
	guard, err := httpguard.New(httpguard.Config{
		Store: a.cfg.Idempotency.Store, Locker: a.cfg.Idempotency.Locker, Logger: a.logger,
		Scope: caller, Rerun: true, Resume: true,
		Resource: func(r *http.Request) string { return "wallet:" + caller(r) },
	})
	if err != nil {
		return nil, err
	}
	inside, outside := gin.New(), gin.New()
	inside.Use(func(c *gin.Context) { c.Set(userKey, caller(c.Request)) })
	for route, handler := range map[string]gin.HandlerFunc{
		"/v1/payouts":              a.CreatePayout,
		"/v1/wires":                a.createWire,
		"/v1/payments":             a.createPayment,
		"/v1/payments/:id/capture": a.operate("cap", a.payments.Capture),
	} {
		inside.POST(route, handler)
		outside.POST(route, a.Authenticate, a.refuseFrozen, func(c *gin.Context) {
			r := c.Request.WithContext(context.WithValue(c.Request.Context(), callerKey{}, User(c)))
			r.Pattern = route
			guard(inside).ServeHTTP(c.Writer, r)
		})
	}
	return outside, nil
}
