package middleware

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/gin-gonic/gin"

	"github.com/payonce/payonce/internal/engine"
	"github.com/payonce/payonce/internal/life"
)

var (
	errGaveUp   = errors.New("nothing was written after c.Error, a failed step or the end of its context")
	errBypassed = fmt.Errorf("%w; do not call HandleContext on a guarded route", engine.ErrBypassed)
)

// New returns the middleware, or an error that names each mistake in cfg. It starts no
// goroutines: background work belongs to the Store and the Locker.
func New(cfg Config) (gin.HandlerFunc, error) {
	guard, err := cfg.newEngine()
	if err != nil {
		return nil, err
	}
	return func(c *gin.Context) {
		if !guard.Guards(c.Request.Method) {
			return
		}
		if c.FullPath() == "" {
			passUnmatched(guard, c)
			return
		}
		// Not c.Value, which may fall back to the context of another request that is calling this one.
		if outer, ok := c.Get(life.GinKey); ok {
			outer.(*life.Attempt).Release() // its handler is about to be skipped
			guard.RejectMountedTwice(exchange{c, &cfg})
			return
		}
		guard.Serve(exchange{c, &cfg})
	}, nil
}

// passUnmatched lets a request that matches no route go to its 404. Gin's NoRoute may serve it instead.
func passUnmatched(guard *engine.Engine, c *gin.Context) {
	c.Next()
	if status := c.Writer.Status(); status != http.StatusNotFound && status != http.StatusMethodNotAllowed {
		guard.LogUnguarded(c.Request, status, "by way of NoRoute; give its handler a route, such as POST /*path")
	}
}

// exchange is a Gin request as an [engine.Exchange].
type exchange struct {
	c   *gin.Context
	cfg *Config
}

func (x exchange) Request() *http.Request { return x.c.Request }
func (x exchange) Writer() engine.Writer  { return x.c.Writer }
func (x exchange) Route() string          { return x.c.Request.Method + " " + x.c.FullPath() }
func (x exchange) Path() string           { return x.c.Request.URL.EscapedPath() }
func (x exchange) Scope() string          { return x.cfg.Scope(x.c) }
func (x exchange) Resource() string       { return x.cfg.Resource(x.c) }
func (x exchange) Answered() bool         { return x.c.IsAborted() }

func (x exchange) Mute() (unmute func()) {
	outer := x.c.Writer
	x.c.Writer = &writer{Capture: engine.Discard(), outer: outer, status: outer.Status()}
	return func() { x.c.Writer = outer }
}

// Skip is needed because Gin runs the handler when a middleware merely returns.
func (x exchange) Skip() { x.c.Abort() }

// SavedBody finds what ShouldBindBodyWith has read.
func (x exchange) SavedBody() ([]byte, bool) {
	saved, _ := x.c.Get(gin.BodyBytesKey)
	body, ok := saved.([]byte)
	return body, ok
}

func (x exchange) Refuse(refusal engine.Refusal) {
	if x.cfg.OnError == nil {
		engine.WriteProblem(x.c.Writer, refusal)
		return
	}
	x.cfg.OnError(x.c, Refusal(refusal))
}

// Commit leaves an outer gzip middleware the chance to take its header off an empty response.
func (x exchange) Commit() {
	if x.c.Writer.Header().Get("Content-Encoding") == "" {
		x.c.Writer.WriteHeaderNow()
	}
}

// Run calls the rest of the chain.
func (x exchange) Run(attempt *life.Attempt, capture *engine.Capture) error {
	c := x.c
	request, outer := c.Request, c.Writer
	errorsBefore, writtenBefore := len(c.Errors), outer.Written()
	w := &writer{Capture: capture, outer: outer, status: outer.Status()}
	c.Request, c.Writer = request.WithContext(attempt.Context()), w
	c.Set(life.GinKey, attempt)
	defer func() {
		request.MultipartForm = c.Request.MultipartForm // for the server to clean up
		c.Request, c.Writer = request, outer
	}()
	c.Next()

	if outer.Written() && !writtenBefore {
		return errBypassed
	}
	// Gin would answer 200 for a handler that gave up without a word.
	if !w.written && (len(c.Errors) > errorsBefore || (!w.statusSet && attempt.Troubled())) {
		return errGaveUp
	}
	capture.SetStatus(w.status)
	return nil
}
