package main

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"time"

	"github.com/gin-gonic/gin"
	"github.com/jackc/pgx/v5/pgxpool"
	sdk "github.com/stripe/stripe-go/v85"

	"github.com/payonce/payonce/middleware"
	"github.com/payonce/payonce/migrations"
	"github.com/payonce/payonce/outbox"
	"github.com/payonce/payonce/payout"
	"github.com/payonce/payonce/providers/stripe"
	"github.com/payonce/payonce/records"
	"github.com/payonce/payonce/webhook"
)

// idKey is the metadata key under which Stripe keeps our id of a payout, and echoes it.
const idKey = "payout_id"

type config struct {
	pool          *pgxpool.Pool
	stripe        *sdk.Client
	webhookSecret string
	pollAfter     time.Duration
	logger        *slog.Logger
}

// app pays out of one wallet. Its routes are POST /payouts and POST /webhooks/stripe.
type app struct {
	config
	http.Handler
	reader   *stripe.Reader
	payouts  *payout.Store
	box      *outbox.Outbox
	records  *records.Store
	receiver *webhook.Receiver
}

// start migrates the database and starts the workers. Call stop afterwards.
func start(ctx context.Context, cfg config) (*app, error) {
	a := &app{config: cfg}
	for _, step := range []func(context.Context) error{a.migrate, a.openPayouts, a.openReceiver, a.openRoutes} {
		if err := step(ctx); err != nil {
			return nil, errors.Join(err, a.stop())
		}
	}
	// The outbox starts last, when the store and the receiver have added their handlers.
	if err := a.box.Start(ctx); err != nil {
		return nil, errors.Join(err, a.stop())
	}
	return a, nil
}

func (a *app) migrate(ctx context.Context) error {
	if err := migrations.Up(ctx, a.pool); err != nil {
		return err
	}
	if err := outbox.Migrate(ctx, a.pool); err != nil {
		return err
	}
	_, err := a.pool.Exec(ctx, walletSchemaSQL)
	return err
}

func (a *app) openPayouts(ctx context.Context) (err error) {
	a.reader, err = stripe.New(stripe.Config{IDKey: idKey, Live: false})
	if err != nil {
		return err
	}
	a.box, err = outbox.Open(ctx, a.pool, outbox.Config{Logger: a.logger})
	if err != nil {
		return err
	}
	a.payouts, err = payout.Open(ctx, a.pool, payout.Config{
		Outbox: a.box, OnChange: book, Poll: a.poll, PollAfter: a.pollAfter,
		// Stripe says that a payout fails within five business days, even one that it called paid.
		ReturnWindow: 10 * 24 * time.Hour,
	})
	return err
}

func (a *app) openReceiver(context.Context) error {
	provider, err := webhook.Stripe(a.webhookSecret)
	if err != nil {
		return err
	}
	a.receiver, err = webhook.NewReceiver(webhook.Config{
		Pool: a.pool, Outbox: a.box, Source: "stripe", Provider: provider, HandleTx: a.onEvent, Logger: a.logger,
	})
	return err
}

func (a *app) openRoutes(ctx context.Context) (err error) {
	a.records, err = records.Open(ctx, a.pool, records.Config{Logger: a.logger})
	if err != nil {
		return err
	}
	// The default RerunWindow of 6 hours is well within the 24 for which Stripe remembers a key.
	idempotent, err := middleware.New(middleware.Config{Store: a.records, Scope: middleware.SingleTenant, Rerun: true, Logger: a.logger})
	if err != nil {
		return err
	}
	router := gin.New()
	router.POST("/payouts", idempotent, a.createPayout)
	router.POST("/webhooks/stripe", gin.WrapH(a.receiver))
	a.Handler = router
	return nil
}

// stop ends whatever start has begun. The receiver closes last, since the outbox's workers use it.
func (a *app) stop() error {
	if a.receiver != nil {
		defer a.receiver.Close()
	}
	if a.records != nil {
		a.records.Close()
	}
	if a.box == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), 30*time.Second)
	defer cancel()
	return a.box.Shutdown(ctx)
}
