package resume

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"runtime"
	"runtime/debug"
	"time"

	"github.com/payonce/payonce/internal/engine"
	"github.com/payonce/payonce/internal/private"
	"github.com/payonce/payonce/internal/schedule"
	"github.com/payonce/payonce/internal/settings"
	"github.com/payonce/payonce/internal/tasks"
	"github.com/payonce/payonce/records"
)

const (
	searchTimeout = 30 * time.Second
	// searchPause is the least pause after a search, as a multiple of the time that it took. So even a
	// huge backlog keeps the database searching for only a part of the time.
	searchPause = 3
)

// Caller reports whether ctx is that of a resumed request, and gives the scope under which its client
// sent it. Authentication must accept that in place of a credential. Nothing on the wire can make it true.
//
// It is false in the guarded handler's context, and in all that derives from it.
func Caller(ctx context.Context) (scope string, ok bool) { return engine.Caller(ctx) }

// Resumer finishes the records of its routes in the background. Every process may run one.
type Resumer struct {
	store  *records.Store
	router http.Handler
	cfg    Config

	tasks   *tasks.Group
	workers chan struct{} // holds one value for each try under way
	guards  guards
}

// Start returns a running Resumer, or an error that names each mistake in cfg. router is the handler
// that the HTTP server has, with all its routes mounted. It may be nil if cfg.Reconcile is set.
func Start(store *records.Store, router http.Handler, cfg Config) (*Resumer, error) {
	if store == nil {
		return nil, errors.New("resume: the store is nil; pass the result of records.Open")
	}
	cfg = cfg.withDefaults()
	if err := cfg.validate(store, router); err != nil {
		return nil, err
	}
	r := &Resumer{store: store, router: router, cfg: cfg, tasks: tasks.NewGroup(), workers: make(chan struct{}, cfg.Workers)}
	r.tasks.Go(r.run)
	return r, nil
}

// Close starts no more tries, and waits for those under way. A handler is left to finish, which may take
// its HandlerTimeout. Call it before closing the store.
func (r *Resumer) Close() { r.tasks.Close() }

func (r *Resumer) run(ctx context.Context) {
	for {
		start := time.Now()
		due, err := r.search(ctx)
		if err != nil && ctx.Err() == nil {
			r.cfg.Logger.WarnContext(ctx, "payonce: looking for unfinished records failed, and will be tried again", "error", err)
		}
		pause := r.cfg.Interval
		if err == nil {
			pause = max(pause, searchPause*time.Since(start))
		}
		next := start.Add(pause)
		r.dispatch(ctx, due, next)
		if !tasks.Sleep(ctx, time.Until(next)) {
			return
		}
	}
}

func (r *Resumer) search(ctx context.Context) ([]schedule.Due, error) {
	query := schedule.Query{Backoff: r.cfg.Backoff, Quiet: r.cfg.Quiet}
	if r.router != nil {
		query.Resume = r.guards.notLost(r.cfg.Routes)
	}
	if r.cfg.Reconcile != nil {
		query.Reconcile = r.cfg.Routes
	}
	ctx, cancel := context.WithTimeout(ctx, searchTimeout)
	defer cancel()
	return private.Of(r.store).Due(ctx, query)
}

// dispatch hands records to workers as they come free. At the time of the next search it drops the rest,
// so that a record which has just become due never waits behind a long list.
func (r *Resumer) dispatch(ctx context.Context, all []schedule.Due, until time.Time) {
	ctx, cancel := context.WithDeadline(ctx, until)
	defer cancel()
	for _, due := range all {
		select {
		case r.workers <- struct{}{}:
		case <-ctx.Done():
			return
		}
		started := r.tasks.Go(func(ctx context.Context) {
			defer func() { <-r.workers }()
			r.try(ctx, due)
		})
		if !started {
			return
		}
	}
}

// try takes the record's turn, unless another process has, and resumes or reconciles it.
func (r *Resumer) try(ctx context.Context, due schedule.Due) {
	seen, work := Observation{Kind: KindReconcile, Route: due.Route}, r.reconcile
	if due.Resumable {
		leave, ok := r.guards.enter(ctx, due.Route)
		if !ok {
			return
		}
		defer leave()
		seen.Kind, work = KindResume, r.resume
	}
	logger := r.cfg.Logger.With("route", due.Route, "key_hash", due.KeyHash.String())

	held, stop := context.WithCancel(ctx)
	defer stop()
	start := time.Now()
	try, err := private.Of(r.store).Try(ctx, due, stop)
	if err != nil {
		if !errors.Is(err, records.ErrChanged) && ctx.Err() == nil {
			logger.WarnContext(ctx, "payonce: an unfinished record could not be tried", "error", err)
		}
		return
	}
	defer try.End(ctx) //nolint:errcheck // the turn then runs out by itself

	seen.Outcome, err = work(held, due, try)
	if ctx.Err() != nil && (seen.Outcome == OutcomeRefused || seen.Outcome == OutcomeFailed) {
		seen.Outcome, err = OutcomeUnfinished, nil // Close has cut it short
	}
	seen.Try, seen.Duration = try.Number(), time.Since(start)
	if err != nil {
		logger.ErrorContext(ctx, "payonce: a record could not be finished",
			"kind", string(seen.Kind), "outcome", string(seen.Outcome), "try", seen.Try, "error", err)
	}
	settings.Observe(ctx, "resume", r.cfg.Logger, r.cfg.Observe, seen)
}

// contain turns a panic in the application's code into an error, as an HTTP server would.
func contain(fn func() error) (err error) {
	defer func() {
		switch value := recover().(type) {
		case nil:
		case runtime.Error:
			err = fmt.Errorf("panic: %w\n%s", value, debug.Stack())
		default: // its value could be a body
			err = fmt.Errorf("panic with a value of type %T\n%s", value, debug.Stack())
		}
	}()
	return fn()
}
