package life

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"github.com/payonce/payonce/hashing"
	"github.com/payonce/payonce/records"
)

var errNoDatabase = errors.New("attempt: StepTx needs a database, and payoncetest.Context has none; " +
	"send the request through the middleware, with a store on payoncetest.Database")

// rehearsalTimeout gives a rehearsal the deadline that every attempt has, and leaves time for a debugger.
const rehearsalTimeout = time.Hour

// Rehearse returns the context of a rehearsal: a first attempt at a new request, with no claim and no
// record. Its steps follow the usual rules, and nothing is stored. It is for package payoncetest.
func Rehearse(ctx context.Context) (_ context.Context, end func()) {
	a := &Attempt{
		policy: &Policy{},
		req:    records.Request{KeyHash: hashing.Key("rehearsal", rand.Text())},
		record: noRecord{},
		probe:  noProbe{},
	}
	a.ctx, a.expire = context.WithTimeout(handlerContext{ctx, a}, rehearsalTimeout)
	return a.ctx, func() {
		a.owner.end()
		a.expire()
	}
}

func (a *Attempt) isRehearsal() bool { return a.claim == nil }

// noRecord is a rehearsal's. No attempt came before it and none will follow, so it keeps nothing.
type noRecord struct{}

func (noRecord) EarlierOnce(string) bool                        { return false }
func (noRecord) EarlierCall(string) (time.Duration, bool)       { return 0, false }
func (noRecord) MarkStep(context.Context, string, bool) error   { return nil }
func (noRecord) MarkOnce(context.Context, string) error         { return nil }
func (noRecord) SaveStep(context.Context, string, []byte) error { return nil }
func (noRecord) SetResourceID(context.Context, string) error    { return nil }
func (noRecord) AddResourceID(context.Context, string) error    { return nil }
