package payoncetest

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/payonce/payonce/lock"
	"github.com/payonce/payonce/payoncetest/internal/wire"
	"github.com/payonce/payonce/records"
)

const (
	// applicationName marks the connections that a crash cuts.
	applicationName = "payoncetest"
	poolSize        = 6
)

// Process is what one start of the application gets. A crash cuts off all of it, and only it, so the
// application must reach the database and its providers in no other way.
type Process struct {
	// Pool leads to the run's database. For GORM, sqlx or Bun, wrap it with pgx's stdlib.OpenDBFromPool.
	Pool *pgxpool.Pool
	// Store is open on Pool. It has a keyring, so routes may set Resume.
	Store *records.Store
	// Locker keeps its locks in memory, for routes that set Resource.
	Locker *lock.Redis
	// Logger keeps the log for the report of a failure, and drops what is logged after a crash.
	Logger *slog.Logger

	run     *run
	ctx     context.Context
	cancel  context.CancelFunc
	network wire.Network
	router  http.Handler
	// watch follows the request that is under way, if there is one.
	watch    atomic.Pointer[watch]
	requests sync.WaitGroup

	mu       sync.Mutex
	cleanups []func()
	urls     map[string]string // by provider
}

// Context ends with the process.
func (p *Process) Context() context.Context { return p.ctx }

// Cleanup has fn called when the process has ended, to stop what the App started, such as workers. The last
// one is called first. After a crash the database is out of reach, so fn must put up with errors.
func (p *Process) Cleanup(fn func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.cleanups = append(p.cleanups, fn)
}

// Client returns a client whose every call goes to the run's stand-in for provider, whatever its URL. Prefer
// it to [Process.URL] if the SDK takes one, since a crash test can then see each call's context too.
func (p *Process) Client(provider Provider) *http.Client {
	return &http.Client{Transport: p.gateway(provider)}
}

// URL returns the address, on loopback, of the run's stand-in for provider.
func (p *Process) URL(provider Provider) string {
	g := p.gateway(provider)
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.urls[provider.Name] == "" {
		server := httptest.NewServer(g)
		p.urls[provider.Name] = server.URL
		// The port is kept until the test ends, or a late call from this process could reach another run.
		p.run.explorer.keep(server)
	}
	return p.urls[provider.Name]
}

func (p *Process) gateway(provider Provider) gateway {
	standIn := p.run.providers.get(provider)
	return gateway{provider, func(c *call) (reply, error) {
		deliver := func() (reply, error) {
			if err := p.network.Pass(); err != nil {
				return reply{}, err
			}
			return standIn.receive(c, func() bool { return !p.network.IsCut() })
		}
		if w := p.watch.Load(); w != nil {
			return w.call(c, deliver)
		}
		return deliver()
	}}
}

// openProcess returns the process even beside an error, so that it can be stopped.
func openProcess(ctx context.Context, r *run) (*Process, error) {
	p := &Process{run: r, urls: map[string]string{}}
	p.ctx, p.cancel = context.WithCancel(context.Background())
	p.Logger = slog.New(slog.NewTextHandler(processLog{p}, &slog.HandlerOptions{Level: slog.LevelWarn, ReplaceAttr: withoutTime}))

	cfg := r.database.Config()
	cfg.MaxConns, cfg.MinConns, cfg.MinIdleConns = poolSize, 0, 0
	cfg.ConnConfig.RuntimeParams["application_name"] = applicationName
	cfg.ConnConfig.Tracer = tracer{p}
	p.network.Attach(&cfg.ConnConfig.Config)
	var err error
	if p.Pool, err = pgxpool.NewWithConfig(p.ctx, cfg); err != nil {
		return p, err
	}
	p.Cleanup(p.Pool.Close)

	if p.Store, err = records.Open(ctx, p.Pool, records.Config{Keyring: r.explorer.keyring, Logger: p.Logger, PruneInterval: -1}); err != nil {
		return p, err
	}
	p.Cleanup(p.Store.Close)
	var stopLocker func()
	p.Locker, stopLocker = newLocker()
	p.Cleanup(stopLocker)
	return p, nil
}

func (p *Process) build(app App) error {
	err := contain(func() (err error) {
		p.router, err = app(p)
		return err
	})
	if err == nil && p.router == nil {
		err = errors.New("it returned no router")
	}
	if err != nil {
		return fmt.Errorf("the App failed: %w", err)
	}
	return nil
}

// crash ends the process as far as anyone outside it can tell. Its goroutines then unwind through errors.
func (p *Process) crash() {
	p.network.Cut()
	p.cancel()
}

// stop waits for the process's requests, and closes what it has opened.
func (p *Process) stop() {
	p.network.Thaw()
	p.cancel()
	p.requests.Wait()
	p.mu.Lock()
	cleanups := p.cleanups
	p.mu.Unlock()
	for _, cleanup := range slices.Backward(cleanups) {
		cleanup()
	}
	p.network.Cut()
}

// processLog adds each line to the run's story.
type processLog struct{ process *Process }

func (l processLog) Write(line []byte) (int, error) {
	if !l.process.network.IsCut() {
		l.process.run.story.add("log: %.400s", line[:len(line)-1])
	}
	return len(line), nil
}

func withoutTime(groups []string, attr slog.Attr) slog.Attr {
	if len(groups) == 0 && (attr.Key == slog.TimeKey || attr.Key == "key_hash") {
		return slog.Attr{}
	}
	return attr
}
