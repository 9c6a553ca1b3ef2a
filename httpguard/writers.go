package httpguard

import (
	"net/http"
	"time"

	"github.com/payonce/payonce/internal/engine"
)

// handlerWriter gives a capture the habits of net/http's writer: the first status stands, a write
// without one means 200, and headers set after either are ignored.
//
// It has no Unwrap, so nothing can write around the capture. What http.ResponseController may
// safely reach is passed on by name.
type handlerWriter struct {
	*engine.Capture
	client  http.ResponseWriter
	status  int
	started bool
}

func (w *handlerWriter) WriteHeader(status int) {
	informational := http.StatusContinue <= status && status < http.StatusOK
	if !w.started && !informational {
		w.status, w.started = status, true
		w.FreezeHeader()
	}
}

func (w *handlerWriter) Write(p []byte) (int, error) {
	w.WriteHeader(http.StatusOK)
	return w.Capture.Write(p)
}

func (w *handlerWriter) SetReadDeadline(deadline time.Time) error {
	return http.NewResponseController(w.client).SetReadDeadline(deadline)
}

func (w *handlerWriter) SetWriteDeadline(deadline time.Time) error {
	return http.NewResponseController(w.client).SetWriteDeadline(deadline)
}

// EnableFullDuplex has nothing to do, since the request's body has been read.
func (w *handlerWriter) EnableFullDuplex() error { return nil }

// clientWriter is an [engine.Writer]: it holds the status back until the body begins.
type clientWriter struct {
	http.ResponseWriter
	status int
	sent   bool
}

func (w *clientWriter) Status() int { return w.status }

func (w *clientWriter) WriteHeader(status int) {
	if !w.sent {
		w.status = status
	}
}

func (w *clientWriter) Write(p []byte) (int, error) {
	w.sendStatus()
	return w.ResponseWriter.Write(p)
}

func (w *clientWriter) SetReadDeadline(deadline time.Time) error {
	return http.NewResponseController(w.ResponseWriter).SetReadDeadline(deadline)
}

func (w *clientWriter) sendStatus() {
	if !w.sent && w.status != 0 {
		w.sent = true
		w.ResponseWriter.WriteHeader(w.status)
	}
}
