package engine

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"reflect"
	"time"

	"github.com/payonce/payonce/internal/budget"
)

// drainWait bounds the time for which a refused body is read and thrown away.
const drainWait = time.Second

var errBodyRefused = errors.New("payonce: the request's body was refused")

// requestBody is the body as the application's functions and the handler read it. It is read from the
// client as late as possible, so that its bytes count against their scope from the first.
type requestBody struct {
	x      Exchange
	hold   *budget.Hold
	drains *budget.Turns
	limit  int64
	// resumed bodies are counted and never refused. They are in memory already, the resumer's workers
	// bound them, and their payouts must end.
	resumed bool

	source    io.ReadCloser
	announced bool
	loaded    bool
	bad       *rejection
	unmute    func() // set if Scope has met bad

	// earlier is what middleware before the guard has kept of a body that it read. It is taken before Scope
	// is called, which could change it, and with it the fingerprint.
	earlier    []byte
	hasEarlier bool

	data   []byte
	reader bytes.Reader
}

func (e *Engine) openBody(x Exchange, resumption *Resumption, hold *budget.Hold) (*requestBody, *rejection) {
	r, b := x.Request(), &requestBody{x: x, hold: hold, drains: e.budget.Drains, limit: e.cfg.MaxRequestBytes}
	if resumption != nil {
		b.data, b.bad = resumption.body(x)
		b.loaded, b.resumed = true, true
		return b, b.bad
	}
	if r.ContentLength > b.limit {
		return nil, &rejection{refusal: bodyTooLarge()}
	}
	b.source, b.announced = r.Body, announcesBody(r)
	b.earlier, b.hasEarlier = x.SavedBody()
	if !b.hasEarlier && len(r.PostForm) > 0 && r.MultipartForm == nil {
		b.earlier, b.hasEarlier = []byte(r.PostForm.Encode()), true
	}
	return b, nil
}

// count adds n bytes to the request's hold, and reports whether there was room.
func (b *requestBody) count(n int64) bool {
	if b.resumed {
		b.hold.Force(n)
		return true
	}
	return b.hold.Grow(n)
}

// readAfterScope asks for the scope, and then reads the body. If Scope itself reads the body, that is
// held for an unknown caller until Scope returns.
func (b *requestBody) readAfterScope() (string, *rejection) {
	scope := b.askScope()
	switch {
	case b.bad != nil, b.x.Answered():
		return scope, b.bad
	case scope == "":
		return scope, &rejection{scopeMissing(), errNoScope}
	}
	if !b.hold.Move(scope) {
		return scope, &rejection{refusal: overloaded()}
	}
	if b.resumed {
		b.count(int64(len(b.data)))
	}
	b.load()
	return scope, b.bad
}

func (b *requestBody) askScope() string {
	b.rewind()
	defer func() {
		if b.unmute != nil {
			b.unmute()
		}
		if b.source != nil { // not read to its end, so the server must have it back
			b.x.Request().Body = b.source
		}
	}()
	return b.x.Scope()
}

// rewind gives the next reader the body from its start.
func (b *requestBody) rewind() {
	b.reader.Reset(b.data)
	b.x.Request().Body = b
}

func (b *requestBody) Close() error { return nil }

func (b *requestBody) Read(p []byte) (int, error) {
	if b.load(); b.bad == nil {
		return b.reader.Read(p)
	}
	// Scope would blame the client for the error, perhaps with a 400 where the answer is "try again".
	if b.unmute == nil {
		b.unmute = b.x.Mute()
	}
	return 0, errBodyRefused
}

func (b *requestBody) load() {
	if b.loaded {
		return
	}
	b.loaded = true
	if b.data, b.bad = b.read(); b.bad == nil {
		b.source = nil
		b.reader.Reset(b.data)
	}
}

// read returns the whole body, even if earlier middleware has read and saved it.
func (b *requestBody) read() (body []byte, _ *rejection) {
	var err error
	if b.source != nil {
		body, err = b.hold.ReadAll(b.source, b.x.Request().ContentLength, b.limit+1)
	}
	if errors.Is(err, budget.ErrFull) {
		b.drain()
		return nil, &rejection{refusal: overloaded()}
	}
	fromClient := len(body) > 0
	if b.hasEarlier && !fromClient {
		body, err = b.earlier, nil
	}
	b.earlier = nil
	_, overOuterLimit := errors.AsType[*http.MaxBytesError](err)
	switch {
	case overOuterLimit || int64(len(body)) > b.limit:
		return nil, &rejection{refusal: bodyTooLarge()}
	// Taking a consumed body for an empty one would make all requests look the same.
	case errors.Is(err, http.ErrBodyReadAfterClose), err == nil && len(body) == 0 && b.announced:
		return nil, &rejection{misconfigured(), errBodyConsumed}
	case err != nil:
		return nil, &rejection{refusal: bodyInvalid()}
	case !fromClient && !b.count(int64(len(body))):
		return nil, &rejection{refusal: overloaded()}
	}
	return body, nil
}

// drain throws the rest of the body away. Most clients read no answer while they are sending, and would
// see a broken connection instead of the 503. One that waits for "100 Continue" need not send at all.
//
// Only a few bodies are drained at once, since reading a whole flood would take the processors from others.
func (b *requestBody) drain() {
	if b.x.Request().Header.Get("Expect") != "" {
		return
	}
	done, err := b.drains.Take(b.x.Request().Context(), b.hold.Party(), 0)
	if err != nil {
		return
	}
	defer done()
	if http.NewResponseController(b.x.Writer()).SetReadDeadline(time.Now().Add(drainWait)) == nil {
		_, _ = io.CopyN(io.Discard, b.source, b.limit+1) // after a failure the server closes the connection
	}
}

// announcesBody reports whether finding the body empty would mean that someone has consumed it.
// It is called before the body is read. Node and streaming proxies send empty bodies without a length.
func announcesBody(r *http.Request) bool {
	const maxWrappers = 8
	return r.ContentLength > 0 ||
		(r.ContentLength < 0 && r.Header.Get("Content-Type") != "" && readToEnd(reflect.ValueOf(r.Body), maxWrappers))
}

// readToEnd looks through a body's wrappers for the flag that net/http sets at its end. The flag
// has no method, and nothing else tells a consumed body from an empty one: both just give io.EOF.
func readToEnd(body reflect.Value, depth int) bool {
	if body.Kind() == reflect.Interface {
		body = body.Elem()
	}
	if body = reflect.Indirect(body); body.Kind() != reflect.Struct || depth == 0 {
		return false
	}
	for field, value := range body.Fields() {
		if field.Name == "sawEOF" && value.Kind() == reflect.Bool {
			return value.Bool()
		}
	}
	for field, value := range body.Fields() {
		if field.Type.Implements(reflect.TypeFor[io.Reader]()) && readToEnd(value, depth-1) {
			return true
		}
	}
	return false
}
