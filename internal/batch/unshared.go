package batch

import "context"

type unsharedKey struct{}

// WithUnshared asks that the steps of a claim made under ctx share no commit. A crash test needs that: it must meet the
// same commits in every run, and which parallel steps share a batch is a matter of timing.
func WithUnshared(ctx context.Context) context.Context {
	return context.WithValue(ctx, unsharedKey{}, true)
}

// Unshared reports whether ctx comes from [WithUnshared].
func Unshared(ctx context.Context) bool { return ctx.Value(unsharedKey{}) != nil }
