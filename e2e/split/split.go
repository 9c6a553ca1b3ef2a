// Package split is the recipe for going past one primary: scopes are split over databases, each with its
// own store, guard and resumer, behind one router. docs/scaling.md quotes it.
package split

import (
	"context"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/payonce/payonce/encryption"
	"github.com/payonce/payonce/httpguard"
	"github.com/payonce/payonce/lock"
	"github.com/payonce/payonce/records"
	"github.com/payonce/payonce/resume"
)

const route = "POST /v1/payouts"

// Router sends each request to the database of its scope.
type Router struct {
	// Pools are the databases, by name.
	Pools map[string]*pgxpool.Pool
	// Home names a scope's database. Its answer for a scope must never change.
	Home func(scope string) string
	// Authenticate returns a request's scope, or "" for a stranger.
	Authenticate func(*http.Request) string
	// Payouts returns the handler for the scopes whose tables are in pool.
	Payouts func(pool *pgxpool.Pool) http.Handler

	Locker  *lock.Redis
	Keyring *encryption.Keyring
	Lease   time.Duration

	handlers sync.Map // by name, for the databases that have been opened
}

// Run serves every database until ctx ends. Each is opened by itself, so that a process can start while
// one of them is down.
func (rt *Router) Run(ctx context.Context) {
	var databases sync.WaitGroup
	for name, pool := range rt.Pools {
		databases.Go(func() {
			for ctx.Err() == nil {
				if err := rt.serve(ctx, name, pool); err != nil {
					slog.WarnContext(ctx, "a database could not be opened", "database", name, "error", err)
				}
				select {
				case <-ctx.Done():
				case <-time.After(time.Second):
				}
			}
		})
	}
	databases.Wait()
}

// serve gives one database its own store, guard and resumer, until ctx ends.
func (rt *Router) serve(ctx context.Context, name string, pool *pgxpool.Pool) error {
	store, err := records.Open(ctx, pool, records.Config{Keyring: rt.Keyring})
	if err != nil {
		return err
	}
	defer store.Close()
	guard, err := httpguard.New(httpguard.Config{
		Store: store, Locker: rt.Locker, Scope: scopeOf, Lease: rt.Lease, Rerun: true, Resume: true,
	})
	if err != nil {
		return err
	}
	mux := http.NewServeMux()
	mux.Handle(route, guard(rt.Payouts(pool)))

	// The resumer gets this database's own handler, so a record is finished where it is stored.
	resumer, err := resume.Start(store, mux, resume.Config{Routes: []string{route}})
	if err != nil {
		return err
	}
	defer resumer.Close()
	rt.handlers.Store(name, mux)
	<-ctx.Done()
	return nil
}

func (rt *Router) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	scope := rt.Authenticate(r)
	if scope == "" {
		http.Error(w, "unknown caller", http.StatusUnauthorized)
		return
	}
	handler, open := rt.handlers.Load(rt.Home(scope))
	if !open { // never try another database: the key would be new there, and would pay again
		w.Header().Set("Idempotency-Should-Retry", "true")
		http.Error(w, "try again with the same key", http.StatusServiceUnavailable)
		return
	}
	ctx := context.WithValue(r.Context(), scopeKey{}, scope)
	handler.(http.Handler).ServeHTTP(w, r.WithContext(ctx))
}

type scopeKey struct{}

// scopeOf is the scope that the router authenticated, or that of a resumed request.
func scopeOf(r *http.Request) string {
	if scope, ok := resume.Caller(r.Context()); ok {
		return scope
	}
	scope, _ := r.Context().Value(scopeKey{}).(string)
	return scope
}
