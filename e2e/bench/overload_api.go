package main

import (
	"compress/gzip"
	"context"
	"io"
	"log/slog"
	"math"
	"net/http"
	"os"
	"strings"

	"github.com/gin-gonic/gin"

	"github.com/payonce/payonce/middleware"
	"github.com/payonce/payonce/migrations"
	"github.com/payonce/payonce/records"
	"github.com/payonce/payonce/webhook"
)

// This file is the APIs that are flooded. Both have the default budget.

const (
	floodedAPI      = "payonce-flooded"
	floodedReceiver = "receiver-flooded"

	scopeHeader = "Scope"
	// The flood's routes. The first waits while handlers are held, and the second answers with exportBytes.
	slowRoute, exportRoute, importRoute = "/v1/slow", "/v1/exports", "/v1/imports"
	exportBytes                         = 8 << 20
)

// floodedRoutes serves the bystander's route and the flood's from one store.
func (s *service) floodedRoutes(ctx context.Context) (_ serveFunc, err error) {
	if err := migrations.Up(ctx, s.pool); err != nil {
		return nil, err
	}
	if s.store, err = records.Open(ctx, s.pool, records.Config{PruneInterval: -1}); err != nil {
		return nil, err
	}
	guard, err := middleware.New(middleware.Config{
		Store: s.store, Locker: s.locker(),
		Scope: func(c *gin.Context) string { return c.GetHeader(scopeHeader) },
	})
	if err != nil {
		return nil, err
	}
	gin.SetMode(gin.ReleaseMode)
	router := gin.New()
	router.Use(guard, func(*gin.Context) { s.runs.Add(1) })
	router.POST(route, func(c *gin.Context) { c.String(http.StatusOK, eventReply) })
	router.POST(slowRoute, func(c *gin.Context) {
		if gate := s.gate.Load(); gate != nil {
			<-*gate
		}
		c.Status(http.StatusCreated)
	})
	router.POST(exportRoute, func(c *gin.Context) { c.Data(http.StatusCreated, "text/csv", make([]byte, exportBytes)) })
	router.POST(importRoute, func(c *gin.Context) {
		plain, err := gzip.NewReader(c.Request.Body)
		if err == nil {
			_, err = io.ReadAll(plain)
		}
		if err != nil {
			c.Status(http.StatusBadRequest)
			return
		}
		c.Status(http.StatusCreated)
	})
	return (&http.Server{Handler: router}).Serve, nil
}

// floodedEvents receives from GitHub, which sends the largest bodies.
func (s *service) floodedEvents(ctx context.Context) (serveFunc, error) {
	provider, err := webhook.GitHub(eventKey)
	if err != nil {
		return nil, err
	}
	if err := migrations.Up(ctx, s.pool); err != nil {
		return nil, err
	}
	receiver, err := webhook.NewReceiver(webhook.Config{
		Pool: s.pool, Source: "bench", Provider: provider, HandleTx: s.handleEvent, Logger: slog.New(slog.DiscardHandler),
	})
	if err != nil {
		return nil, err
	}
	return s.serveEvents(ctx, receiver)
}

// PeakMemory is the most that this process has had resident, in MiB. It is NaN where there is no /proc.
func (s *service) PeakMemory(_ none, mib *float64) error { //nolint:unparam // net/rpc needs the error
	status, _ := os.ReadFile("/proc/self/status")
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	*mib = math.NaN()
	if fields := strings.Fields(rest); len(fields) > 0 {
		*mib = number(fields[0]) / 1024
	}
	return nil
}
