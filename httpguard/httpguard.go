package httpguard

import (
	"cmp"
	"errors"
	"net/http"
	"net/url"
	"strings"

	"github.com/payonce/payonce/internal/engine"
	"github.com/payonce/payonce/internal/life"
)

var (
	errSilent   = errors.New("it must call WriteHeader or Write, even for a 200; if it returns its error to a framework such as Echo, render that error inside the guard")
	errEmpty200 = errors.New("an empty 200 after a failed step or the end of its context is not taken for a success")
)

// New returns the guard, or an error that names each mistake in cfg. It starts no goroutines:
// background work belongs to the Store and the Locker.
func New(cfg Config) (func(http.Handler) http.Handler, error) {
	guard, err := cfg.newEngine()
	if err != nil {
		return nil, err
	}
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if !guard.Guards(r.Method) {
				next.ServeHTTP(w, r)
				return
			}
			x := &exchange{w: clientWriter{ResponseWriter: w}, r: r, next: next, cfg: &cfg}
			defer x.Commit() // a refusal or a panic may have set a status and written no body
			guard.Serve(x)
		})
	}, nil
}

// exchange is a net/http request as an [engine.Exchange].
type exchange struct {
	w    clientWriter
	r    *http.Request
	next http.Handler
	cfg  *Config
}

func (x *exchange) Request() *http.Request { return x.r }
func (x *exchange) Writer() engine.Writer  { return &x.w }
func (x *exchange) Scope() string          { return x.cfg.Scope(x.r) }
func (x *exchange) Resource() string       { return x.cfg.Resource(x.r) }
func (x *exchange) Commit()                { x.w.sendStatus() }

// net/http saves no body, gives Scope and Resource no writer, and calls no handler by itself.

func (x *exchange) SavedBody() ([]byte, bool) { return nil, false }
func (x *exchange) Answered() bool            { return false }
func (x *exchange) Mute() (unmute func())     { return func() {} }
func (x *exchange) Skip()                     {}

func (x *exchange) Route() string {
	template := x.r.Pattern
	if x.cfg.Route != nil {
		template = x.cfg.Route(x.r)
	}
	// A ServeMux pattern may start with a method of its own.
	if i := strings.IndexAny(template, " \t"); i >= 0 && !strings.Contains(template[:i], "/") {
		template = strings.TrimSpace(template[i:])
	}
	return x.r.Method + " " + cmp.Or(template, "*")
}

// Path puts back what http.StripPrefix has taken off. Otherwise /payouts/7 and /refunds/7 would be one
// request, and a key sent to both would replay the payout for the refund.
func (x *exchange) Path() string {
	path := x.r.URL.EscapedPath()
	if sent, err := url.ParseRequestURI(x.r.RequestURI); err == nil && strings.HasSuffix(sent.EscapedPath(), path) {
		return sent.EscapedPath()
	}
	return path
}

func (x *exchange) Refuse(refusal engine.Refusal) {
	if x.cfg.OnError == nil {
		engine.WriteProblem(&x.w, refusal)
		return
	}
	x.cfg.OnError(&x.w, x.r, Refusal(refusal))
}

func (x *exchange) Run(attempt *life.Attempt, capture *engine.Capture) error {
	w, r := &handlerWriter{Capture: capture, client: x.w.ResponseWriter}, x.r.WithContext(attempt.Context())
	defer func() { x.r.MultipartForm = r.MultipartForm }() // for the server to clean up
	x.next.ServeHTTP(w, r)

	if !w.started {
		return errSilent
	}
	// Middleware that buffers, as http.TimeoutHandler does, writes this for a handler that wrote nothing.
	if w.status == http.StatusOK && capture.Size() == 0 && attempt.Troubled() {
		return errEmpty200
	}
	capture.SetStatus(w.status)
	return nil
}
