package engine

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"net/http"
	"unicode/utf8"

	"github.com/payonce/payonce/internal/budget"
	"github.com/payonce/payonce/records"
)

// statusChunk is how much of a body is escaped at a time. Escaping makes text up to six times as long,
// so a slow client must not be able to keep a whole escaped body in memory.
const statusChunk = 4 << 10

// describeResponse returns nil if the budget has no room for the decompressed body.
func (e *Engine) describeResponse(stored *records.Response, hold *budget.Hold) *statusResponse {
	if stored.Status == http.StatusNoContent || stored.Status == http.StatusNotModified {
		// net/http sends no body with these, whatever the handler wrote.
		stored = &records.Response{Status: stored.Status, Header: stored.Header}
	}
	response, plain := gunzip(stored)
	if plain != nil {
		var err error
		response.Body, err = hold.ReadAll(plain, -1, e.cfg.MaxResponseBytes+1)
		if errors.Is(err, budget.ErrFull) {
			return nil
		}
		if err != nil || int64(len(response.Body)) > e.cfg.MaxResponseBytes {
			response.Body, response.BodyOmitted = nil, true
		}
	}
	described := &statusResponse{Status: response.Status, Headers: http.Header{}, BodyOmitted: response.BodyOmitted, body: response.Body}
	if !utf8.Valid(response.Body) {
		described.BodyEncoding = "base64"
	}
	applyHeaders(described.Headers, response.Header)
	maps.DeleteFunc(described.Headers, func(_ string, values []string) bool { return len(values) == 0 })
	return described
}

// write encodes the status with an empty body, and writes the body into that gap piece by piece.
func (s keyStatus) write(w io.Writer) error {
	text, _ := json.Marshal(s) // strings, numbers and headers always encode
	text = append(text, '\n')
	if s.Response != nil {
		const opening = `"body":"`
		gap := bytes.LastIndex(text, []byte(opening)) + len(opening)
		if _, err := w.Write(text[:gap]); err != nil {
			return err
		}
		if err := s.Response.writeBody(w); err != nil {
			return err
		}
		text = text[gap:]
	}
	_, err := w.Write(text)
	return err
}

func (r *statusResponse) writeBody(w io.Writer) error {
	if r.BodyEncoding != "" {
		encoder := base64.NewEncoder(base64.StdEncoding, w)
		_, err := encoder.Write(r.body)
		return errors.Join(err, encoder.Close())
	}
	for rest := r.body; len(rest) > 0; {
		n := min(len(rest), statusChunk)
		for n < len(rest) && !utf8.RuneStart(rest[n]) {
			n++
		}
		quoted, _ := json.Marshal(string(rest[:n]))
		if _, err := w.Write(quoted[1 : len(quoted)-1]); err != nil {
			return err
		}
		rest = rest[n:]
	}
	return nil
}
