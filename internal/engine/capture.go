package engine

import (
	"bufio"
	"errors"
	"io"
	"net"
	"net/http"

	"github.com/payonce/payonce/internal/budget"
	"github.com/payonce/payonce/internal/life"
	"github.com/payonce/payonce/records"
)

var (
	errHijack = errors.New("payonce: a guarded route cannot hijack its connection, since its response must be stored")
	errLate   = errors.New("payonce: the guarded handler has returned, and its request has been answered")
)

// Capture holds a handler's response, so that nothing reaches the client until it is stored.
// Servers differ on which call sets the status, so an adapter adds WriteHeader, and calls SetStatus.
type Capture struct {
	outer  http.Header // as the middleware before the guard left it
	header http.Header
	frozen http.Header // a copy of header, once the handler's changes no longer count
	status int
	body   spool
	closed bool
}

func newCapture(outer http.ResponseWriter, limit int64, hold *budget.Hold) *Capture {
	header := outer.Header().Clone()
	delete(header, headerShouldRetry) // from here on it is the handler's word
	return &Capture{outer: outer.Header(), header: header, body: spool{limit: limit, hold: hold}}
}

// Discard returns a capture that takes no body, for [Exchange.Mute].
func Discard() *Capture { return &Capture{header: http.Header{}, closed: true} }

// Header starts as a copy of the headers that outer middleware has set.
func (w *Capture) Header() http.Header { return w.header }

// FreezeHeader makes later changes to the header count for nothing.
func (w *Capture) FreezeHeader() { w.frozen = w.header.Clone() }

// SetStatus sets the response's status. One that HTTP cannot carry becomes 500.
func (w *Capture) SetStatus(status int) {
	if status < http.StatusOK || status > 999 {
		status = http.StatusInternalServerError
	}
	w.status = status
}

// Size is the number of bytes written.
func (w *Capture) Size() int64 { return w.body.size }

// Write fails once the request has been answered. A framework may render an error as late as that.
func (w *Capture) Write(p []byte) (int, error) {
	if w.closed {
		return 0, errLate
	}
	w.body.write(p)
	return len(p), nil
}

// Flush does nothing.
func (w *Capture) Flush() {}

// Hijack always fails.
func (w *Capture) Hijack() (net.Conn, *bufio.ReadWriter, error) { return nil, nil, errHijack }

// result holds the response as retries will get it. It is called once, after the handler.
func (w *Capture) result() life.Result {
	if w.frozen == nil {
		w.frozen = w.header
	}
	askedRetry := asksRetry(w.frozen)
	keepOwnHeaders(w.outer, w.frozen)
	response := &records.Response{Status: w.status, Header: replayable(w.frozen)}
	kept := w.body.size <= w.body.limit && !w.body.broken
	if kept {
		response.Body, kept = w.body.whole()
	}
	if !kept {
		omitBody(response)
	}
	return life.Result{Response: response, AskedRetry: askedRetry}
}

// live is the response as the first client gets it, and the rest of its body.
func (w *Capture) live() (*records.Response, io.Reader) {
	response := &records.Response{Status: w.status, Header: w.frozen, Body: w.body.head}
	if w.body.broken {
		omitBody(response)
		return response, nil
	}
	return response, w.body.tail()
}

func (w *Capture) close() {
	w.closed = true
	w.body.close()
}

func omitBody(response *records.Response) {
	response.Body, response.BodyOmitted = nil, true
	response.Header = response.Header.Clone()
	response.Header.Del("Content-Encoding") // an empty body is not valid gzip
}
