package demo

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/netip"
	"os"
	"slices"
	"time"

	"github.com/gin-gonic/gin"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/redis/go-redis/v9"

	"github.com/payonce/payonce/encryption"
	"github.com/payonce/payonce/examples/payouts/app"
	"github.com/payonce/payonce/examples/payouts/provider"
	"github.com/payonce/payonce/lock"
	"github.com/payonce/payonce/middleware"
	"github.com/payonce/payonce/outbox"
	"github.com/payonce/payonce/records"
	"github.com/payonce/payonce/resume"
	"github.com/payonce/payonce/webhook"
)

const (
	// The scenes and the curl lines are demoUser's. The incidents are the others', so that they change
	// nothing in that wallet. The endpoint of goneUser is at gonePath.
	demoUser, troubledUser, goneUser = "demo", "acme", "oldshop"
	gonePath                         = "/gone"

	// These are far below their defaults, so that the scenes do not keep you waiting.
	lease        = 2 * time.Second
	rescueAfter  = 6 * time.Second
	pollAfter    = 4 * time.Second
	backoff      = 200 * time.Millisecond
	pollInterval = 100 * time.Millisecond

	// providerTimeout and shutdownTimeout let a payout under way finish before the process ends.
	providerTimeout = 20 * time.Second
	shutdownTimeout = providerTimeout + 5*time.Second
)

func tokenOf(user string) string { return user + "-token" }

// api is one API process on a migrated database. It prints its URL, and serves until it gets a
// signal or its standard input closes, which is how it learns that its parent has died.
func api(ctx context.Context, args []string) error {
	flags := flag.NewFlagSet("api", flag.ExitOnError)
	addr := flags.String("addr", "127.0.0.1:0", "the address to listen on")
	providerURL := flags.String("provider", "", "the provider's URL")
	bankURL := flags.String("bank", "", "the bank's URL; needs PAYONCE_ENCRYPTION_KEYS")
	merchantURL := flags.String("merchant", "", "the merchant's URL")
	logPath := flags.String("log", "", "a file for the log, in place of standard error")
	sweepDelay := flags.Duration("sweep-delay", time.Minute, "without PAYONCE_ENCRYPTION_KEYS, how long a payout is left to its client's retries")
	_ = flags.Parse(args) // it exits on an error
	providerSecret, merchantSecret := os.Getenv("PROVIDER_SECRET"), os.Getenv("MERCHANT_SECRET")
	if slices.Contains([]string{*providerURL, *merchantURL, os.Getenv("DATABASE_URL"), os.Getenv("REDIS_URL"), providerSecret, merchantSecret}, "") {
		return errors.New("api needs -provider, -merchant, DATABASE_URL, REDIS_URL, PROVIDER_SECRET and MERCHANT_SECRET; to have them set up, run serve")
	}
	if *logPath != "" {
		file, err := os.Create(*logPath)
		if err != nil {
			return err
		}
		defer file.Close()
		log.SetOutput(file) // where slog's default logger writes
	}

	pool, err := pgxpool.New(ctx, os.Getenv("DATABASE_URL"))
	if err != nil {
		return fmt.Errorf("DATABASE_URL: %w", err)
	}
	defer pool.Close()
	redisOptions, err := redis.ParseURL(os.Getenv("REDIS_URL"))
	if err != nil {
		return errors.New("REDIS_URL is not of the form redis://host:port")
	}
	rdb := redis.NewClient(redisOptions)
	defer rdb.Close()
	// Runs that share a Redis must not share their locks.
	locker := lock.NewRedis(rdb, lock.Config{Prefix: pool.Config().ConnConfig.Database + ":"})
	defer locker.Close()
	store, err := openStore(ctx, pool)
	if err != nil {
		return err
	}
	defer store.Close()
	client := provider.NewClient(*providerURL, providerTimeout)
	defer client.Close()

	gin.SetMode(gin.ReleaseMode)
	cfg := app.Config{
		Pool: pool, Provider: client, ProviderSecret: providerSecret,
		Tokens: map[string]string{tokenOf(demoUser): demoUser, tokenOf(troubledUser): troubledUser, tokenOf(goneUser): goneUser},
		Merchants: map[string]webhook.Endpoint{
			demoUser:     {URL: *merchantURL, Secrets: []string{merchantSecret}},
			troubledUser: {URL: *merchantURL, Secrets: []string{merchantSecret}},
			goneUser:     {URL: *merchantURL + gonePath, Secrets: []string{merchantSecret}},
		},
		MerchantNetworks: []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")},
		Outbox:           outbox.Config{RescueAfter: rescueAfter, Backoff: backoff, PollInterval: pollInterval},
		PollAfter:        pollAfter,
		SweepDelay:       *sweepDelay,
		Idempotency:      middleware.Config{Store: store, Locker: locker, Lease: lease},
		Resume:           resume.Config{Interval: pollInterval, Backoff: backoff},
	}
	if *bankURL != "" {
		cfg.Bank = provider.NewClient(*bankURL, providerTimeout)
		defer cfg.Bank.Close()
	}
	metrics, stop, err := observe(ctx, &cfg)
	if err != nil {
		return err
	}
	defer stop()
	payouts, err := app.New(ctx, cfg)
	if err != nil {
		return err
	}
	// In production, serve this on a port that clients cannot reach.
	payouts.Router.GET("/metrics", gin.WrapH(metrics))
	err = listenAndServe(ctx, *addr, payouts.Router)
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownTimeout)
	defer cancel()
	return errors.Join(err, payouts.Close(ctx))
}

// openStore gives the store the keyring with which it saves requests, if there is one.
func openStore(ctx context.Context, pool *pgxpool.Pool) (*records.Store, error) {
	var cfg records.Config
	if keys := os.Getenv("PAYONCE_ENCRYPTION_KEYS"); keys != "" {
		var err error
		if cfg.Keyring, err = encryption.ParseKeyring(keys); err != nil {
			return nil, fmt.Errorf("PAYONCE_ENCRYPTION_KEYS: %w", err)
		}
	}
	return records.Open(ctx, pool, cfg)
}

func listenAndServe(ctx context.Context, addr string, handler http.Handler) error {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", addr)
	if err != nil {
		return err
	}
	fmt.Printf("http://%s\n", listener.Addr())

	ended := make(chan error, 2)
	server := &http.Server{Handler: handler, ReadTimeout: 30 * time.Second}
	go func() { ended <- server.Serve(listener) }()
	go func() {
		_, err := io.Copy(io.Discard, os.Stdin)
		ended <- err
	}()
	select {
	case err = <-ended:
	case <-ctx.Done():
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownTimeout)
	defer cancel()
	return errors.Join(err, server.Shutdown(ctx))
}
