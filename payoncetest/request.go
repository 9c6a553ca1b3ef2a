package payoncetest

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"time"

	"github.com/payonce/payonce/internal/engine"
	"github.com/payonce/payonce/internal/life"
	"github.com/payonce/payonce/payoncetest/internal/respell"
)

// defaultKey is the same in every run, so that downstream keys are too.
const defaultKey = "7c0f3b52-91ad-4e68-b5d4-2a6e8f1c9d03"

// request is the client's, in a form that can be sent many times.
type request struct {
	template *http.Request
	body     []byte
}

func newRequest(given *http.Request) (r request, err error) {
	if given.Body != nil {
		if r.body, err = io.ReadAll(http.MaxBytesReader(nil, given.Body, maxBodyBytes)); err != nil {
			return r, fmt.Errorf("read the Request's body: %w", err)
		}
		given.Body = io.NopCloser(bytes.NewReader(r.body)) // for another test of the same request
	}
	r.template = given.Clone(given.Context())
	r.template.RequestURI = given.URL.RequestURI()
	if r.template.Header == nil {
		r.template.Header = http.Header{}
	}
	header, keyed := r.template.Header, false
	for name := range header {
		keyed = keyed || strings.HasSuffix(strings.ToLower(name), "idempotency-key")
	}
	if !keyed {
		header.Set("Idempotency-Key", defaultKey)
	}
	if header.Get("Content-Type") == "" && json.Valid(r.body) {
		header.Set("Content-Type", "application/json")
	}
	return r, nil
}

// build keeps the values of the given request's context, such as a user that a test has put there.
func (r request) build() *http.Request {
	built := r.template.Clone(context.WithoutCancel(r.template.Context()))
	built.Body, built.ContentLength = io.NopCloser(bytes.NewReader(r.body)), int64(len(r.body))
	return built
}

func (r request) respelled() (request, bool) {
	body, ok := respell.Body(r.template.Header.Get("Content-Type"), r.body)
	return request{r.template, body}, ok
}

// answer is what the router gave for a request.
type answer reply

// final reports whether a client that keeps to the HTTP contract stops retrying.
func (a answer) final() bool {
	retried := []int{http.StatusRequestTimeout, http.StatusTooManyRequests}
	switch a.header.Get("Idempotency-Should-Retry") {
	case "true":
		return false
	case "false":
		return a.status < http.StatusInternalServerError
	}
	return a.status != 0 && a.status < http.StatusInternalServerError && !slices.Contains(retried, a.status)
}

func (a answer) String() string {
	finality := "not final"
	if a.final() {
		finality = "final"
	}
	return fmt.Sprintf("%d, %s: %.200q", a.status, finality, bytes.TrimSpace(a.body))
}

// exchange is a request on its way through a process.
type exchange struct {
	*watch
	fromClient bool // and not from the resumer
	done       chan struct{}
	answer     answer // once done is closed
}

// send starts a request. It has a goroutine of its own, since it may freeze or outlive its process.
func (p *Process) send(r *http.Request, f fault) *exchange {
	_, resumed := engine.Caller(r.Context())
	x := &exchange{watch: newWatch(p, f), fromClient: !resumed, done: make(chan struct{})}
	r = r.WithContext(life.WithProbe(context.WithValue(r.Context(), watchKey{}, x.watch), x.watch))
	p.watch.Store(x.watch)
	p.requests.Go(func() {
		defer close(x.done)
		defer p.watch.CompareAndSwap(x.watch, nil)
		defer x.answered(time.Now())
		x.answer = serve(p, r)
	})
	return x
}

// serve is at the root of each request's goroutine. As in a server, a panic leaves the client to retry.
func serve(p *Process, r *http.Request) (got answer) {
	defer func() {
		if value := recover(); value != nil {
			p.Logger.Error("the handler panicked", "value", value)
			got = answer{status: http.StatusInternalServerError}
		}
	}()
	w := httptest.NewRecorder()
	p.router.ServeHTTP(w, r)
	return answer{w.Code, w.Header(), w.Body.Bytes()}
}
