package life

import (
	"context"
	"crypto/rand"
	"errors"
	"reflect"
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

// OfHandler is [From] for a context that a handler has passed. It also finds a rehearsal on the request
// of a *gin.Context, where no middleware has set [GinKey].
func OfHandler(ctx context.Context) (a *Attempt, viaGin bool) {
	a, viaGin = From(ctx)
	if a != nil && !a.isRehearsal() {
		return a, viaGin
	}
	if onRequest, _ := From(ginRequestContext(ctx)); onRequest != nil && onRequest.isRehearsal() {
		return onRequest, true
	}
	return a, viaGin
}

// ginContextKey is gin.ContextKey, for which a *gin.Context returns itself.
const ginContextKey = "_gin-gonic/gin/contextkey"

// ginRequestContext returns c.Request.Context() for the *gin.Context that ctx is derived from, or else an
// empty context. It uses reflection so that programs on net/http alone do not link Gin.
func ginRequestContext(ctx context.Context) context.Context {
	c := reflect.Indirect(reflect.ValueOf(ctx.Value(ginContextKey)))
	if c.Kind() != reflect.Struct {
		return context.Background()
	}
	field := c.FieldByName("Request")
	if !field.IsValid() || field.IsZero() {
		return context.Background()
	}
	if request, ok := field.Interface().(interface{ Context() context.Context }); ok {
		return request.Context()
	}
	return context.Background()
}

// noRecord is a rehearsal's. No attempt came before it and none will follow, so it keeps nothing.
type noRecord struct{}

func (noRecord) EarlierOnce(string) bool                        { return false }
func (noRecord) EarlierCall(string) (time.Duration, bool)       { return 0, false }
func (noRecord) MarkStep(context.Context, string, bool) error   { return nil }
func (noRecord) MarkOnce(context.Context, string) error         { return nil }
func (noRecord) SaveStep(context.Context, string, []byte) error { return nil }
func (noRecord) SetResourceID(context.Context, string) error    { return nil }
func (noRecord) AddResourceID(context.Context, string) error    { return nil }
