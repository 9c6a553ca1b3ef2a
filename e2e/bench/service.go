package main

import (
	"context"
	"errors"
	"log"
	"log/slog"
	"net"
	"net/http"
	"os"
	"runtime"
	"runtime/pprof"
	"sync/atomic"
	"time"

	"github.com/gin-gonic/gin"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/redis/go-redis/v9"

	"github.com/payonce/payonce/internal/prune"
	"github.com/payonce/payonce/internal/tasks"
	"github.com/payonce/payonce/records"
)

// Spec says which API a child runs, and on what.
type Spec struct {
	Contender, DatabaseURL, RedisAddr string
	Pool                              int
}

// Counters are an API's totals since it started, and its present state.
type Counters struct {
	Runs, Pruned, Calls                   int64
	PostgresTrips, Statements, RedisTrips int64
	Allocs, AllocBytes                    uint64
	CPU                                   time.Duration

	Active, Goroutines int64
	Heap               uint64
}

// service is an API under test, inside its own process. The parent calls its exported methods.
// It closes nothing, because the process ends with the scenario.
type service struct {
	pool   *pgxpool.Pool
	redis  *redis.Client
	store  *records.Store // payonce only
	router http.Handler   // Gin only
	// beforeReply, if set, is the handler's work. It reports false if it has answered with an error.
	beforeReply func(c *gin.Context, body []byte) bool

	postgresWire, redisWire wire
	runs, active, pruned    atomic.Int64
	gate                    atomic.Pointer[chan none] // handlers wait on it, if set
	bulk                    atomic.Pointer[Bulk]
	calls                   atomic.Int64 // to the provider
	providerTime            atomic.Int64 // a time.Duration
	pruner                  *tasks.Group
	profile                 *os.File
}

// Start serves the contender on a loopback port.
func (s *service) Start(spec Spec, addr *string) error {
	ctx := context.Background()
	c, err := findContender(spec.Contender)
	if err != nil {
		return err
	}
	config, err := pgxpool.ParseConfig(spec.DatabaseURL)
	if err != nil {
		return err
	}
	s.postgresWire.postgres = true
	config.MaxConns, config.ConnConfig.DialFunc = int32(spec.Pool), s.postgresWire.dial
	if s.pool, err = pgxpool.NewWithConfig(ctx, config); err != nil {
		return err
	}
	s.redis = redis.NewClient(&redis.Options{Addr: spec.RedisAddr, PoolSize: spec.Pool, Dialer: s.redisWire.dial})
	serve, err := c.build(s, ctx)
	if err != nil {
		return err
	}
	return listen(addr, serve)
}

func listen(addr *string, serve serveFunc) error {
	listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	*addr = listener.Addr().String()
	go func() { log.Fatal(serve(listener)) }()
	return nil
}

// Counters reads the counters. After a collection, Heap is the live heap.
func (s *service) Counters(collect bool, c *Counters) error { //nolint:unparam // net/rpc needs the error
	if collect {
		runtime.GC()
	}
	var mem runtime.MemStats
	runtime.ReadMemStats(&mem)
	*c = Counters{
		Runs: s.runs.Load(), Pruned: s.pruned.Load(), Calls: s.calls.Load(),
		PostgresTrips: s.postgresWire.trips.Load(), Statements: s.postgresWire.statements.Load(),
		RedisTrips: s.redisWire.trips.Load(),
		Allocs:     mem.Mallocs, AllocBytes: mem.TotalAlloc, CPU: ownCPU(),
		Active: s.active.Load(), Goroutines: int64(runtime.NumGoroutine()), Heap: mem.HeapAlloc,
	}
	return nil
}

// Hold makes handlers wait, or lets them go.
func (s *service) Hold(hold bool, _ *none) error { //nolint:unparam // net/rpc needs the error
	if hold {
		s.gate.Store(new(make(chan none)))
	} else if gate := s.gate.Swap(nil); gate != nil {
		close(*gate)
	}
	return nil
}

// Prune starts or stops the store's own paced pruning. Left on, it would slow the rounds of the
// API that this one is compared with.
func (s *service) Prune(on bool, _ *none) error { //nolint:unparam // net/rpc needs the error
	if !on {
		s.pruner.Close()
		return nil
	}
	s.pruner = tasks.NewGroup()
	prune.Start(s.pruner, time.Millisecond, slog.Default(), "idempotency_records", func(ctx context.Context) (int, error) {
		// Cancelling a pass would cost the pool a connection.
		deleted, err := s.store.Prune(context.WithoutCancel(ctx))
		s.pruned.Add(int64(deleted))
		return deleted, err
	})
	return nil
}

// StartProfile starts writing stem.cpu.pprof.
func (s *service) StartProfile(stem string, _ *none) (err error) {
	if s.profile, err = os.Create(stem + ".cpu.pprof"); err != nil {
		return err
	}
	return pprof.StartCPUProfile(s.profile)
}

// StopProfile ends the CPU profile, and writes stem.heap.pprof.
func (s *service) StopProfile(stem string, _ *none) error {
	pprof.StopCPUProfile()
	heap, err := os.Create(stem + ".heap.pprof")
	if err != nil {
		return err
	}
	runtime.GC()
	return errors.Join(s.profile.Close(), pprof.WriteHeapProfile(heap), heap.Close())
}
