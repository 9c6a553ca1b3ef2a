package outbox

import (
	"context"
	"errors"
	"net/url"
	"strconv"
	"strings"
	"time"
)

// Handler delivers one message, and returns nil once it needs no further try. It can run more
// than once for a message, and must return when ctx ends. An error or a panic is a failed try.
//
// An error's text is logged and stored, without the payload or the URL of a failed HTTP request
// if it quotes them whole. Put no other secret in it.
type Handler func(ctx context.Context, d Delivery) error

// Delivery is one try at a message.
type Delivery struct {
	ID        string
	Topic     string
	Recipient string
	Payload   []byte
	// Try counts from 1, and goes on counting after [Outbox.Retry].
	Try       int
	CreatedAt time.Time
}

// RetryAfter marks a failure whose next try must wait at least d, or 24 hours if d is longer.
// It returns nil if err is nil.
func RetryAfter(err error, d time.Duration) error {
	if err == nil {
		return nil
	}
	return &retryAfterError{err, d}
}

// Permanent marks a failure that no further try can mend: the message is dead at once. It
// returns nil if err is nil.
func Permanent(err error) error {
	if err == nil {
		return nil
	}
	return &permanentError{err}
}

// Postpone is what a handler returns when it did not try, being busy. The message comes back
// after d, at most 24 hours, with the same Try and no nearer to being dead.
func Postpone(d time.Duration) error { return postponedError(d) }

// PauseRecipient adds to err that the message's Recipient can take nothing for d, at most an hour.
// The recipient's waiting messages on this topic are then put off together, without a try, and come
// back behind those of other recipients. With a d of zero they keep their times, and only go behind.
// What becomes of this message is for err to say.
//
// The outbox does not remember the pause. A message that is added during it reaches the handler, as
// each waiting one does about once an hour, and the handler answers with the pause again. For a
// message without a Recipient it changes nothing. It returns nil if err is nil.
func PauseRecipient(err error, d time.Duration) error {
	if err == nil {
		return nil
	}
	return &recipientPauseError{err, d}
}

type recipientPauseError struct {
	error
	pause time.Duration
}

func (e *recipientPauseError) Unwrap() error { return e.error }

type retryAfterError struct {
	error
	pause time.Duration
}

func (e *retryAfterError) Unwrap() error { return e.error }

type permanentError struct{ error }

func (e *permanentError) Unwrap() error { return e.error }

type postponedError time.Duration

func (e postponedError) Error() string { return "outbox: postponed for " + time.Duration(e).String() }

const (
	maxErrorBytes = 500
	// minRedacted is the length of the shortest payload that is removed from an error. Without it,
	// the payload "1" would be removed from "status 401".
	minRedacted = 8
)

// redactError returns err's text as it may be logged and stored.
func redactError(err error, payload []byte) string {
	text := err.Error()
	if urlErr, ok := errors.AsType[*url.Error](err); ok && urlErr.Err != nil {
		text = strings.ReplaceAll(text, urlErr.Error(), urlErr.Op+" [url]: "+urlErr.Err.Error())
	}
	if len(payload) >= minRedacted {
		text = strings.ReplaceAll(text, string(payload), "[payload]")
		quoted := strconv.Quote(string(payload))
		text = strings.ReplaceAll(text, quoted, "[payload]")
	}
	if len(text) > maxErrorBytes {
		text = text[:maxErrorBytes] + "…"
	}
	// jsonb refuses NUL, and River would then lose the results of a whole batch.
	return strings.ToValidUTF8(strings.ReplaceAll(text, "\x00", "\uFFFD"), "\uFFFD")
}
