package records

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/payonce/payonce/encryption"
	"github.com/payonce/payonce/internal/batch"
	"github.com/payonce/payonce/internal/budget"
	"github.com/payonce/payonce/internal/db"
	"github.com/payonce/payonce/internal/private"
	"github.com/payonce/payonce/internal/prune"
	"github.com/payonce/payonce/internal/settings"
	"github.com/payonce/payonce/internal/tasks"
	"github.com/payonce/payonce/migrations"
)

var (
	// ErrNotFound means that there is no such record, step or response.
	ErrNotFound = errors.New("records: not found")
	// ErrUnreadable means that stored data is damaged, erased, of a newer format, or sealed
	// with a key that is missing.
	ErrUnreadable = errors.New("records: stored data is unreadable")
	// ErrReplaced means that another attempt or an operator has taken the record from a claim.
	ErrReplaced = errors.New("records: the attempt was replaced")
	// ErrChanged means that the record is no longer as the caller saw it.
	ErrChanged = errors.New("records: the record has changed since it was read")
	// ErrInUse means that a wait ended while the record was still running.
	ErrInUse = errors.New("records: the key is in use")
)

// Config tunes a [Store]. The zero value suits most.
type Config struct {
	// PruneInterval is how often expired records are deleted. Default 1 minute. Negative turns
	// pruning off; call [Store.Prune] or run `payonce prune` instead.
	PruneInterval time.Duration
	// MaxWaiters bounds the duplicates waiting in this process, each of which holds a request
	// in memory. Further ones are refused at once. Default 10,000.
	MaxWaiters int
	// MaxHeldBytes bounds the bodies that this process holds for guarded requests and their
	// responses. Past it requests and replays get 503, and a new key stays unused. One scope gets at
	// most half, and one body of any allowed size always fits. Default 256 MiB.
	MaxHeldBytes int64
	// Keyring encrypts responses and step results. Routes with Resume need it, for their
	// requests. Default: none.
	Keyring *encryption.Keyring
	// Logger defaults to slog.Default().
	Logger *slog.Logger
}

func (cfg Config) check() error {
	return settings.Check("records", []settings.Rule{
		{OK: cfg.MaxWaiters >= 0, Mistake: "MaxWaiters is negative; to refuse duplicates at once, set the middleware's Wait to -1"},
		{OK: cfg.MaxHeldBytes >= 0, Mistake: "MaxHeldBytes is negative; leave it zero for 256 MiB"},
	})
}

// Store is the records of one database. It is safe for concurrent use, and merges concurrent
// calls into shared round trips and commits, so a process should have one.
type Store struct {
	storePart

	pool    *pgxpool.Pool
	spare   *pgxpool.Pool // for renewals, and for results and pruning while pool is exhausted
	gate    *db.Gate      // pool, for claims and for reads that answer a request
	keyring *encryption.Keyring
	logger  *slog.Logger
	tasks   *tasks.Group
	budget  *budget.Requests

	beginLate bool // see db.Tx.BeginLate

	claims      *batch.Batcher[*Claim, claimRow]
	renewals    *batch.Batcher[*Claim, renewal]
	stepWrites  *batch.Batcher[stepWrite, bool]
	completions *batch.Batcher[completion, time.Time]
	undos       *batch.Batcher[undo, struct{}]

	responseBacklog, undoBacklog backlog // writes that wait for the database to come back

	watcher    watcher
	reclaiming sync.Map // the key hashes with a Reclaim under way
}

// Open checks the schema and starts pruning. Besides pool, the store opens up to four
// connections of its own when it needs them, so that leases are renewed, results are stored and
// pruning goes on even while handlers hold all of pool.
func Open(ctx context.Context, pool *pgxpool.Pool, cfg Config) (*Store, error) {
	if err := cfg.check(); err != nil {
		return nil, err
	}
	if err := migrations.Check(ctx, pool); err != nil {
		return nil, fmt.Errorf("records: %w", err)
	}
	if err := checkGrants(ctx, pool); err != nil {
		return nil, err
	}
	spare, err := db.Spare(ctx, pool)
	if err != nil {
		return nil, fmt.Errorf("records: make the pool for renewals: %w", err)
	}
	s := &Store{
		pool:    pool,
		spare:   spare,
		keyring: cfg.Keyring,
		logger:  cmp.Or(cfg.Logger, slog.Default()),
		tasks:   tasks.NewGroup(),
		budget:  budget.NewRequests(cfg.MaxHeldBytes, int(pool.Stat().MaxConns())),
	}
	s.storePart = private.New(privateStore{s})
	s.beginLate = db.CanBeginLate(pool.Config().ConnConfig)
	s.gate = db.NewGate(s.tasks, pool, s.sparePool())
	s.claims = &batch.Batcher[*Claim, claimRow]{
		Tasks: s.tasks, Timeout: db.RoundTripTimeout, HonorsContext: true, Send: s.sendClaims,
		Size: func(c *Claim) int { return len(c.req.Scope) + len(c.req.Route) + len(c.sealed) },
	}
	s.renewals = &batch.Batcher[*Claim, renewal]{Tasks: s.tasks, Timeout: db.RoundTripTimeout, HonorsContext: true, Send: s.sendRenewals}
	s.stepWrites = &batch.Batcher[stepWrite, bool]{
		Tasks: s.tasks, Timeout: db.RoundTripTimeout, HonorsContext: true, Send: s.sendStepWrites,
		Size: func(w stepWrite) int { return len(w.name) + len(w.result) },
	}
	s.completions = &batch.Batcher[completion, time.Time]{
		Tasks: s.tasks, Timeout: db.RoundTripTimeout, HonorsContext: true, Send: s.sendCompletions,
		Size: func(c completion) int { return len(c.response) },
	}
	s.undos = &batch.Batcher[undo, struct{}]{Tasks: s.tasks, Timeout: db.RoundTripTimeout, HonorsContext: true, Send: s.sendUndos}
	s.responseBacklog.maxWrites, s.undoBacklog.maxWrites = maxBacklogResponses, maxBacklogUndos
	s.watcher.init(s, cmp.Or(cfg.MaxWaiters, 10_000))
	prune.Start(s.tasks, cfg.PruneInterval, s.logger, "idempotency_records", s.pruneBatch)
	// The sweep has a pace of its own, so that neither backlog has to wait for the other.
	prune.Start(s.tasks, cfg.PruneInterval, s.logger, "idempotency_marks", s.sweepBatch)
	return s, nil
}

// sparePool returns the store's own connections, and falls back on the application's if Postgres
// allows no more.
func (s *Store) sparePool() db.Pool { return db.Fallback{s.spare, s.pool} }

// resultPool returns the pool for storing what has already happened, which must not queue behind
// handlers. New claims do queue, which slows down the load that exhausts the pool. While commits
// are stalled it prefers the spare pool too, so that the application keeps its connections for
// reading.
func (s *Store) resultPool() db.Pool {
	if stat := s.pool.Stat(); stat.AcquiredConns() >= stat.MaxConns() || s.gate.Shut() {
		return s.sparePool()
	}
	return db.Fallback{s.pool, s.spare}
}

// Close gives unsaved responses a last try, stops all background work and waits for it. Call
// it after the HTTP server has shut down, and before closing the pool.
func (s *Store) Close() {
	s.tasks.Close()
	s.spare.Close()
}
