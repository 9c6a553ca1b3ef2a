package life

import (
	"context"
	"log/slog"

	"github.com/jackc/pgx/v5"

	"github.com/payonce/payonce/internal/batch"
)

// Probe tells package payoncetest where a handler is. It only watches: the faults are in the pool and
// the provider that a crash test hands out. It travels in the request's context, under a key that
// nothing outside this module can make.
type Probe interface {
	// HandlerStarted is called once the claim is made. The function is called when the handler has ended.
	HandlerStarted(rerun, resume bool) (ended func())
	// StepStarted is called before a step does anything, unless its stored result is replayed. The step
	// runs under the context that it returns.
	StepStarted(ctx context.Context, name string, outside bool) (_ context.Context, ended func(error))
	// StepReplayed is called when a stored result has been read, or could not be.
	StepReplayed(name string, err error)
	// TxLent is called each time a StepTx's function is about to run. Asking tx for its connection
	// makes it begin at once, and not with the function's first statement.
	TxLent(ctx context.Context, tx pgx.Tx) (returned func())
	// Logger stands in for the default one, which would print an error for each fault of a test that passes.
	Logger() *slog.Logger
}

type probeKey struct{}

// WithProbe returns a context whose guarded requests report to probe, and whose steps share no commit.
func WithProbe(ctx context.Context, probe Probe) context.Context {
	return context.WithValue(batch.WithUnshared(ctx), probeKey{}, probe)
}

func probeFrom(ctx context.Context) Probe {
	if probe, ok := ctx.Value(probeKey{}).(Probe); ok {
		return probe
	}
	return noProbe{}
}

// Logger returns where to log about the request of ctx, given the route's logger.
func Logger(ctx context.Context, configured *slog.Logger) *slog.Logger {
	if configured != slog.Default() {
		return configured
	}
	return probeFrom(ctx).Logger()
}

// noProbe is the probe of every request outside a crash test.
type noProbe struct{}

func (noProbe) HandlerStarted(bool, bool) func()      { return func() {} }
func (noProbe) Logger() *slog.Logger                  { return slog.Default() }
func (noProbe) StepReplayed(string, error)            {}
func (noProbe) TxLent(context.Context, pgx.Tx) func() { return func() {} }

func (noProbe) StepStarted(ctx context.Context, _ string, _ bool) (context.Context, func(error)) {
	return ctx, func(error) {}
}
