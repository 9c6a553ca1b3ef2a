package engine

import (
	"crypto/rand"
	"errors"
	"net/http"
	"strings"

	"github.com/payonce/payonce/hashing"
	"github.com/payonce/payonce/internal/budget"
	"github.com/payonce/payonce/internal/life"
)

// Mistakes in the host program. They go to its log, and the client gets a plain 500.
var (
	errNoScope      = errors.New("Config.Scope returned an empty string; mount authentication before the idempotency middleware")
	errMountedTwice = errors.New("the idempotency middleware is mounted twice on this route; remove it from the group or from the route")
	errBodyConsumed = errors.New("an earlier middleware consumed the request body; have it put the body back, or in Gin use c.ShouldBindBodyWith")
)

// rejection refuses a request before it touches a store.
type rejection struct {
	refusal refusal
	cause   error // for the log; nil if the client is at fault
}

func (e *Engine) reject(x Exchange, req life.Request, bad *rejection) {
	x.Skip()
	e.refuse(x, bad.refusal)
	e.report(x, Observation{Outcome: OutcomeRefused, Code: bad.refusal.Code}, bad.cause, req.KeyHash)
}

// RejectMountedTwice answers a request that an adapter knows to have passed a guard on its route.
func (e *Engine) RejectMountedTwice(x Exchange) {
	e.reject(x, life.Request{}, &rejection{misconfigured(), errMountedTwice})
}

// parse works out who is asking, for what, under which key.
func (e *Engine) parse(x Exchange, hold *budget.Hold) (life.Request, *rejection) {
	var req life.Request
	resumption := resumptionFrom(x.Request().Context())
	if resumption != nil {
		resumption.meetGuard()
	}
	key, bad := e.readKey(x.Request().Header)
	if bad != nil {
		return req, bad
	}
	keyed := key != ""
	if !keyed && !e.cfg.KeyOptional {
		return req, e.noKey()
	}
	if !keyed {
		key = rand.Text()
	}
	described := e.describe(x) // before the application's functions can change the request
	body, bad := e.openBody(x, resumption, hold)
	if bad != nil {
		return req, bad
	}
	if req.Scope, bad = body.readAfterScope(); bad != nil {
		return req, bad
	}
	req.KeyHash, req.Route = hashing.Key(req.Scope, key), x.Route()
	if x.Answered() {
		return req, nil
	}
	if req.Fingerprint, bad = e.fingerprint(x.Request().Context(), described, key, body); bad != nil {
		return req, bad
	}
	if e.cfg.HasResource {
		body.rewind()
		req.Resource = x.Resource()
	}
	body.rewind()
	// Inside another guard's attempt on the same key, it would wait for itself.
	if outer, _ := life.From(x.Request().Context()); outer != nil && outer.KeyHash() == req.KeyHash {
		return req, &rejection{misconfigured(), errMountedTwice}
	}
	switch {
	case resumption != nil && !x.Answered():
		req.Resumes = resumption.Attempts
		return req, e.checkResumed(resumption, req)
	case e.cfg.Resume && keyed: // without a key, the client's own retry is a new payment
		// The claim keeps a sealed copy.
		if !x.Answered() && !body.count(int64(len(body.data))) {
			return req, &rejection{refusal: overloaded()}
		}
		req.Saved = e.save(x.Request(), req.Scope, body.data)
	}
	return req, nil
}

// describe leaves out the body.
func (e *Engine) describe(x Exchange) hashing.Request {
	r := x.Request()
	described := hashing.Request{
		Method: r.Method, Path: x.Path(), Query: r.URL.RawQuery,
		ContentType: r.Header.Get("Content-Type"), ContentEncoding: strings.Join(r.Header["Content-Encoding"], ","),
		MaxBytes: e.cfg.MaxRequestBytes, Rewrite: e.cfg.FingerprintBody,
	}
	for _, name := range e.cfg.FingerprintHeaders {
		values := r.Header[name]
		if name == "Host" { // net/http moves it out of the headers
			values = []string{r.Host}
		}
		if len(values) == 0 {
			continue
		}
		if described.Header == nil {
			described.Header = http.Header{}
		}
		described.Header[name] = values
	}
	return described
}
