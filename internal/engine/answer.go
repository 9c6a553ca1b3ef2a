package engine

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"net/http"
	"strconv"
	"strings"

	"github.com/payonce/payonce/internal/budget"
	"github.com/payonce/payonce/internal/life"
	"github.com/payonce/payonce/records"
)

const (
	headerReplayed    = "Idempotent-Replayed"
	headerShouldRetry = "Idempotency-Should-Retry"
	headerExpires     = "Idempotency-Key-Expires"
	headerBodyOmitted = "Idempotency-Body-Omitted"
)

// answer sends the handler's own response, a replay or a refusal.
func (e *Engine) answer(x Exchange, req life.Request, answer life.Answer, own *Capture) {
	seen := observed(answer)
	switch {
	case answer.Own:
		response, body := own.live()
		send(x, answer, response, body)
	case answer.Replay != nil:
		replay(x, answer)
	case errors.Is(answer.Err, budget.ErrFull):
		seen.Code, answer.Err = overloaded().Code, nil // a line in the log for each would add to the load
		e.refuse(x, overloaded())
	default:
		refusal := refusalFor(answer.Verdict)
		seen.Code = refusal.Code
		e.refuse(x, refusal)
	}
	e.report(x, seen, answer.Err, req.KeyHash)
}

// panicked leaves the body to the server's recovery. The status is set here because a recovery that
// writes nothing would answer 200, as Gin's does for http.ErrAbortHandler.
func (e *Engine) panicked(x Exchange, req life.Request, answer life.Answer) {
	x.Skip()
	x.Writer().Header().Set(headerShouldRetry, "true")
	x.Writer().WriteHeader(http.StatusInternalServerError)
	e.report(x, observed(answer), answer.Err, req.KeyHash)
}

func replay(x Exchange, answer life.Answer) {
	response, body := answer.Replay, io.Reader(nil)
	// A gzip middleware mounted inside compressed this for the first request, not for this one.
	if response.Header.Get("Content-Encoding") == "gzip" && !acceptsGzip(x.Request().Header) {
		response, body = gunzip(response)
	}
	x.Writer().Header().Set(headerReplayed, "true")
	send(x, answer, response, body)
}

// gunzip returns a copy of a compressed response without its body, and the plain body. It returns any
// other response as it is.
func gunzip(response *records.Response) (*records.Response, io.Reader) {
	plain, err := gzip.NewReader(bytes.NewReader(response.Body))
	if err != nil || response.Header.Get("Content-Encoding") != "gzip" {
		return response, nil
	}
	head := &records.Response{Status: response.Status, Header: response.Header.Clone()}
	head.Header.Del("Content-Encoding")
	return head, plain
}

// send writes response, and then rest if there is any.
func send(x Exchange, answer life.Answer, response *records.Response, rest io.Reader) {
	header := x.Writer().Header()
	applyHeaders(header, response.Header)
	if response.BodyOmitted {
		header.Set(headerBodyOmitted, "true")
	}
	final := answer.Verdict == life.Finished
	if answer.Provisional || response.Status >= http.StatusBadRequest || (response.Status >= http.StatusMultipleChoices && !final) {
		header.Set(headerShouldRetry, strconv.FormatBool(!final))
	}
	if !answer.KeptUntil.IsZero() {
		header.Set(headerExpires, answer.KeptUntil.UTC().Format(http.TimeFormat))
	}
	x.Writer().WriteHeader(response.Status)

	// A failed write means that the client is gone, and its retry will get the replay.
	if len(response.Body) > 0 {
		_, _ = x.Writer().Write(response.Body)
	}
	if rest != nil {
		_, _ = io.Copy(x.Writer(), rest)
	}
	x.Commit()
}

func acceptsGzip(header http.Header) bool {
	for coding := range strings.SplitSeq(strings.Join(header["Accept-Encoding"], ","), ",") {
		name, weight, _ := strings.Cut(strings.ReplaceAll(strings.ToLower(coding), " ", ""), ";q=")
		if name == "gzip" {
			q, err := strconv.ParseFloat(weight, 64)
			return err != nil || q > 0
		}
	}
	return false
}
