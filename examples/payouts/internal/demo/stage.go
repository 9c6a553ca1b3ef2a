package demo

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/payonce/payonce/examples/payouts/app"
	"github.com/payonce/payonce/examples/payouts/internal/demo/demoredis"
	"github.com/payonce/payonce/examples/payouts/ledger"
	"github.com/payonce/payonce/examples/payouts/merchant"
	"github.com/payonce/payonce/examples/payouts/provider"
	"github.com/payonce/payonce/internal/testsupport/servers"
)

const (
	anyPort        = "127.0.0.1:0"
	openingBalance = 1_000_000
	searchLag      = time.Second
)

// stage is all that the demo runs on: the stores, the two providers, the merchant and the API processes.
type stage struct {
	out    io.Writer
	client *http.Client

	databaseURL, redisURL, providerURL, bankURL, merchantURL string
	providerSecret, merchantSecret, encryptionKey            string

	pool     *pgxpool.Pool
	provider *provider.Simulator
	bank     *provider.Simulator
	merchant *merchant.Simulator
	apis     []*process
	closers  []func()

	nextHold atomic.Pointer[hold]
	outage   outage
}

// withStage runs fn with one API process for each address, and then ends all that it started.
func withStage(ctx context.Context, out io.Writer, addrs []string, fn func(*stage) error) error {
	s := &stage{out: out, encryptionKey: newKey(), client: &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}}
	defer func() {
		for _, closer := range slices.Backward(s.closers) {
			closer()
		}
	}()
	if err := s.openDatabase(ctx); err != nil {
		return err
	}
	if err := s.openRedis(ctx); err != nil {
		return err
	}
	if err := s.openSimulators(); err != nil {
		return err
	}
	for _, addr := range addrs {
		if err := s.addAPI(ctx, addr); err != nil {
			return err
		}
	}
	return fn(s)
}

func (s *stage) addAPI(ctx context.Context, addr string, flags ...string) error {
	p, err := s.startAPI(ctx, addr, flags...)
	if err != nil {
		return err
	}
	s.apis = append(s.apis, p)
	s.say("API       process %d, at %s", p.Pid(), p.url)
	return nil
}

func (s *stage) openDatabase(ctx context.Context) error {
	database, err := servers.OpenDatabase(ctx, servers.PostgresConfig{})
	if err != nil {
		return err
	}
	s.onClose(func() {
		if err := database.Close(); err != nil {
			fmt.Fprintln(os.Stderr, "payouts:", err)
		}
	})
	s.databaseURL = database.URL()
	if os.Getenv("DATABASE_URL") != "" {
		s.say("Postgres  a new database, %s, on the server at DATABASE_URL; dropped at the end", database.Name())
	} else {
		s.say("Postgres  a throwaway server, at %s", s.databaseURL)
	}

	if s.pool, err = pgxpool.New(ctx, s.databaseURL); err != nil {
		return err
	}
	s.onClose(s.pool.Close)
	if err := app.Migrate(ctx, s.pool); err != nil {
		return err
	}
	return app.Deposit(ctx, s.pool, demoUser, ledger.Money{Amount: openingBalance, Currency: "EUR"})
}

func (s *stage) openRedis(ctx context.Context) error {
	redis, err := demoredis.Open(ctx)
	if err != nil {
		return err
	}
	s.onClose(redis.Stop)
	s.redisURL = redis.URL
	switch {
	case redis.Embedded:
		s.say("Redis     embedded miniredis, since redis-server is not installed")
	case os.Getenv("REDIS_URL") != "":
		s.say("Redis     the server at REDIS_URL, with keys under a prefix of their own")
	default:
		s.say("Redis     a throwaway server, at %s", s.redisURL)
	}
	return nil
}

func (s *stage) openSimulators() (err error) {
	s.providerSecret, s.merchantSecret = newSecret(), newSecret()
	s.provider = provider.NewSimulator(provider.Config{
		BeforeReply: s.beforeReply,
		DropWebhook: func(n provider.TransferNotice) bool { return n.Type == lostType },
	})
	s.bank = provider.NewSimulator(provider.Config{IgnoreKeys: true, SearchLag: searchLag, BeforeReply: s.beforeReply})
	if s.merchant, err = merchant.NewSimulator(s.merchantSecret); err != nil {
		return err
	}
	s.providerURL = s.listen(s.outage.before(failingPayee(s.provider)))
	s.bankURL, s.merchantURL = s.listen(forgottenPayee(s.bank)), s.listen(goneEndpoint(s.merchant))
	s.say("Provider  simulated, at %s", s.providerURL)
	s.say("Bank      simulated, with no de-duplication, at %s", s.bankURL)
	s.say("Merchant  simulated, at %s", s.merchantURL)
	return nil
}

func (s *stage) listen(handler http.Handler) (url string) {
	server := httptest.NewServer(handler)
	s.onClose(server.Close)
	return server.URL
}

func newSecret() string { return "whsec_" + newKey() }

func newKey() string {
	key := make([]byte, 32)
	rand.Read(key)
	return base64.StdEncoding.EncodeToString(key)
}

// webhookEndpoint takes the API processes in turn, as a load balancer would.
func (s *stage) webhookEndpoint() provider.Endpoint {
	var turn atomic.Int64
	return provider.Endpoint{Secret: s.providerSecret, URL: func() string {
		return s.apis[int(turn.Add(1))%len(s.apis)].url + app.WebhookPath
	}}
}

func (s *stage) onClose(fn func()) { s.closers = append(s.closers, fn) }

func (s *stage) say(format string, args ...any) { fmt.Fprintf(s.out, format+"\n", args...) }
