package budget

import (
	"context"
	"sync/atomic"
)

// Carrier is a context with a request's hold in it, for code further down that learns how much the
// request needs. Set both fields before using it as a context.
type Carrier struct {
	context.Context
	Hold   Hold
	hidden atomic.Bool
}

type holdKey struct{}

// Value implements context.Context.
func (c *Carrier) Value(key any) any {
	switch {
	case key != holdKey{}:
		return c.Context.Value(key)
	case c.hidden.Load():
		return nil
	}
	return &c.Hold
}

// Hide makes [From] find nothing. It comes before the context goes to code that may keep it for longer
// than the request, and so could grow a hold that nobody will release.
func (c *Carrier) Hide() { c.hidden.Store(true) }

// From returns the hold that ctx carries, or nil.
func From(ctx context.Context) *Hold {
	hold, _ := ctx.Value(holdKey{}).(*Hold)
	return hold
}
