package engine

import (
	"encoding/json"
	"net/http"
	"slices"
	"strconv"

	"github.com/payonce/payonce/internal/life"
)

// Refusal is an answer from payonce itself. The adapters' own Refusal explains it.
type Refusal struct {
	Status       int
	Code, Detail string
}

type refusal struct {
	Refusal
	advice advice
}

// advice is the value of Idempotency-Should-Retry.
type advice string

const (
	// final tells the client that this answer will not change, so a new key is safe.
	final advice = "false"
	// askAgain says "not final: ask again with this key, never a new one".
	askAgain advice = "true"
	// mendFirst sends no header: a retry cannot help as it is, but the record was not read, and an
	// earlier try with the key may have paid.
	mendFirst advice = ""
)

func newRefusal(status int, code string, advice advice, detail string) refusal {
	return refusal{Refusal{status, code, detail}, advice}
}

func keyMissing(header string) refusal {
	return newRefusal(400, "idempotency_key_missing", final, "Send the "+header+" header, with a new UUID for each operation and the same one for its retries.")
}

func keyInvalid() refusal {
	return newRefusal(400, "idempotency_key_invalid", final, "Send one idempotency key of 1 to 255 printable ASCII characters.")
}

// keysDiffer is not final, since a gateway may have added the second to a key that has paid.
func keysDiffer() refusal { return refusal{keyInvalid().Refusal, mendFirst} }

func bodyInvalid() refusal {
	return newRefusal(400, "request_body_invalid", askAgain, "The request body could not be read to its end. Send it again with the same key.")
}

func bodyTooLarge() refusal {
	return newRefusal(413, "request_body_too_large", mendFirst, "The request body is too large. Send a smaller one with the same key.")
}

func overloaded() refusal {
	return newRefusal(503, "idempotency_overloaded", askAgain, "The server is too busy for this request right now. Retry with the same key.")
}

func methodNotAllowed() refusal {
	return newRefusal(405, "method_not_allowed", mendFirst, "Use GET to ask about a key, or DELETE to cancel it.")
}

// The server's own mistakes are not final: the key may have been used before they were deployed.

func scopeMissing() refusal {
	return newRefusal(500, "idempotency_scope_missing", askAgain, "The server could not tell whose request this is.")
}

func misconfigured() refusal {
	return newRefusal(500, "idempotency_misconfigured", askAgain, "The server's idempotency handling is set up wrongly for this route.")
}

// refusalFor is the refusal for a verdict that comes with no response.
func refusalFor(verdict life.Verdict) refusal {
	switch verdict {
	case life.Reused:
		return newRefusal(422, "idempotency_key_reused", final, "This key was used for a different request. A new operation needs a new key.")
	case life.Canceled:
		return newRefusal(410, "idempotency_key_canceled", final, "This key was canceled, and its request has not run. A new operation needs a new key.")
	case life.InUse:
		return newRefusal(409, "idempotency_key_in_use", askAgain, "A request with this key is still running. Retry with the same key.")
	case life.ResourceBusy:
		return newRefusal(409, "resource_busy", askAgain, "Another request is using this resource. Retry with the same key.")
	case life.Unavailable:
		return newRefusal(503, "idempotency_store_unavailable", askAgain, "The request cannot be handled safely right now. Retry with the same key.")
	case life.Unreadable:
		return newRefusal(500, "idempotency_record_unreadable", askAgain, "The record of this key cannot be read. Retry later with the same key, never a new one.")
	default:
		return newRefusal(500, "idempotency_outcome_unknown", askAgain, "It is not known whether this request took effect. Retry later with the same key, never a new one.")
	}
}

// Passing reports whether a refusal's code names a state of affairs that goes away by itself.
func Passing(code string) bool {
	return code == overloaded().Code || slices.ContainsFunc([]life.Verdict{life.InUse, life.ResourceBusy, life.Unavailable}, func(verdict life.Verdict) bool {
		return refusalFor(verdict).Code == code
	})
}

func (e *Engine) refuse(x Exchange, r refusal) {
	header := x.Writer().Header()
	header.Del(headerShouldRetry)
	if r.advice != mendFirst {
		header.Set(headerShouldRetry, string(r.advice))
	}
	if r.Status == http.StatusConflict || r.Status == http.StatusServiceUnavailable {
		header.Set("Retry-After", "1")
	}
	x.Writer().WriteHeader(r.Status)
	x.Refuse(r.Refusal)
}

// WriteProblem is the default OnError. It writes an RFC 9457 problem under the status that is set.
func WriteProblem(w http.ResponseWriter, r Refusal) {
	body, _ := json.Marshal(struct { // strings and an int always encode
		Type   string `json:"type"`
		Title  string `json:"title"`
		Status int    `json:"status"`
		Detail string `json:"detail"`
		Code   string `json:"code"`
	}{"about:blank", http.StatusText(r.Status), r.Status, r.Detail, r.Code})
	w.Header().Set("Content-Type", "application/problem+json")
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	_, _ = w.Write(body) // a failed write means that the client is gone
}
