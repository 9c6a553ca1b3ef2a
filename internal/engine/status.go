package engine

import (
	"errors"
	"net/http"
	"strings"

	"github.com/payonce/payonce/hashing"
	"github.com/payonce/payonce/internal/budget"
	"github.com/payonce/payonce/internal/life"
	"github.com/payonce/payonce/records"
)

var errStatusGuarded = errors.New("the status handler is mounted behind the idempotency middleware, which has used the key; mount it beside the guarded routes")

// keyStatus is the answer to a client that has only its key.
type keyStatus struct {
	State    string          `json:"state"`
	Response *statusResponse `json:"response,omitempty"`
}

type statusResponse struct {
	Status  int         `json:"status"`
	Headers http.Header `json:"headers"`
	// Body stays empty, and marks the place for body.
	Body string `json:"body"`
	// BodyEncoding is "base64" for a body that is not UTF-8, which JSON could not carry.
	BodyEncoding string `json:"body_encoding,omitempty"`
	BodyOmitted  bool   `json:"body_omitted,omitempty"`

	body []byte
}

// Status tells a client what became of its key. For DELETE, it first cancels the key if nothing has
// happened under it.
func (e *Engine) Status(x Exchange) {
	header := x.Writer().Header()
	header.Set("Cache-Control", "no-store")
	held := &budget.Carrier{Hold: e.budget.Hold("")}
	defer held.Hold.Release()
	found, bad := e.find(x, held)
	var status keyStatus
	if bad == nil {
		status, bad = e.describeStatus(found, &held.Hold)
	}
	if bad != nil {
		x.Skip()
		e.refuse(x, bad.refusal)
		if bad.cause != nil {
			e.cfg.Logger.ErrorContext(x.Request().Context(), "payonce: a key's status could not be given", "route", x.Route(), "error", bad.cause)
		}
		return
	}
	if x.Answered() {
		return
	}
	if found.State == records.Finished {
		header.Set(headerExpires, found.KeptUntil.UTC().Format(http.TimeFormat))
	}
	header.Set("Content-Type", "application/json")
	x.Writer().WriteHeader(http.StatusOK)
	_ = status.write(x.Writer()) // a failed write means that the client is gone
}

// find returns an unused record for a key that has none.
func (e *Engine) find(x Exchange, held *budget.Carrier) (found records.Found, bad *rejection) {
	r := x.Request()
	if r.Method != http.MethodGet && r.Method != http.MethodDelete {
		x.Writer().Header().Set("Allow", "GET, DELETE")
		return found, &rejection{refusal: methodNotAllowed()}
	}
	key, bad := e.readKey(r.Header)
	if bad == nil && key == "" {
		bad = e.noKey()
	}
	if bad != nil {
		bad.refusal.advice = mendFirst // "final" would read as news of the payment
		return found, bad
	}
	if r.Body != nil { // Scope may read it
		r.Body = http.MaxBytesReader(nil, r.Body, e.cfg.MaxRequestBytes)
	}
	scope := x.Scope()
	switch {
	case x.Answered():
		return found, nil
	case scope == "":
		return found, &rejection{scopeMissing(), errNoScope}
	}
	req := records.Request{KeyHash: hashing.Key(scope, key), Scope: scope, Route: x.Route(), Retention: e.cfg.Retention}
	if outer, _ := life.From(r.Context()); outer != nil && outer.KeyHash() == req.KeyHash {
		// Without a release, the guard would take this 500 for a payment whose outcome is unknown. But under
		// another method the attempt is a real payment, whose handler has asked in process.
		if strings.HasPrefix(outer.Route(), r.Method+" ") {
			outer.Release()
		}
		return found, &rejection{misconfigured(), errStatusGuarded}
	}

	held.Context, held.Hold = r.Context(), e.budget.Hold(scope)
	defer held.Hide()
	var err error
	if r.Method == http.MethodDelete {
		found, err = e.cfg.Store.Cancel(held, req)
	} else {
		found, err = e.cfg.Store.Find(held, req.KeyHash)
	}
	switch {
	// With a state, the record exists, and it is its large response that went between two reads.
	case errors.Is(err, records.ErrNotFound) && found.State == "" && r.Method == http.MethodGet:
		return records.Found{Unused: true}, nil
	case errors.Is(err, budget.ErrFull):
		return found, &rejection{refusal: overloaded()}
	case errors.Is(err, records.ErrUnreadable):
		return found, &rejection{refusalFor(life.Unreadable), err}
	case err != nil:
		return found, &rejection{refusalFor(life.Unavailable), err}
	}
	return found, nil
}

func (e *Engine) describeStatus(found records.Found, hold *budget.Hold) (keyStatus, *rejection) {
	switch {
	case found.Canceled:
		return keyStatus{State: "canceled"}, nil
	case found.Unused:
		return keyStatus{State: "not_received"}, nil
	case found.State != records.Finished:
		return keyStatus{State: "pending"}, nil
	}
	response := e.describeResponse(found.Response, hold)
	if response == nil {
		return keyStatus{}, &rejection{refusal: overloaded()}
	}
	return keyStatus{State: "finished", Response: response}, nil
}
