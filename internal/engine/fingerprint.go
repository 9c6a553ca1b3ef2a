package engine

import (
	"context"
	"errors"
	"time"

	"github.com/payonce/payonce/hashing"
	"github.com/payonce/payonce/internal/budget"
	"github.com/payonce/payonce/internal/decompress"
)

const (
	// fingerprintWait bounds the wait for a turn at fingerprinting a large body.
	fingerprintWait = 5 * time.Second
	// assumedExpansion is what a large compressed body counts as until its turn shows its size. Were it
	// counted as sent, thousands could queue, only to be refused one by one.
	assumedExpansion = 1 << 20
)

// fingerprint does a small body at once, and a large one in its turn. A compressed body is held as what
// it expands to from here on, since its handler will expand it too.
func (e *Engine) fingerprint(ctx context.Context, described hashing.Request, key string, body *requestBody) (hashing.Fingerprint, *rejection) {
	described.Body = body.data
	err := decompress.ErrTooLarge
	if len(described.Body) <= budget.Small && decompress.StatedSize(described.Body, described.ContentEncoding) <= budget.Small {
		err = expand(&described, min(budget.Small, described.MaxBytes), body)
	}
	if errors.Is(err, decompress.ErrTooLarge) {
		var done func()
		if done, err = e.awaitTurn(ctx, described, body); err == nil {
			defer done()
			err = expand(&described, described.MaxBytes, body)
		}
	}
	var fingerprint hashing.Fingerprint
	if err == nil {
		fingerprint, err = described.Fingerprint(key)
	}
	switch {
	case errors.Is(err, budget.ErrFull):
		return fingerprint, &rejection{refusal: overloaded()}
	case err != nil:
		return fingerprint, &rejection{refusal: bodyTooLarge()}
	}
	return fingerprint, nil
}

func (e *Engine) awaitTurn(ctx context.Context, described hashing.Request, body *requestBody) (done func(), err error) {
	if body.resumed { // a flood must not keep its payout from ending, and the resumer's workers are few
		return func() {}, nil
	}
	if described.ContentEncoding != "" {
		assumed := min(assumedExpansion, described.MaxBytes)
		if !body.count(assumed) {
			return nil, budget.ErrFull
		}
		defer body.hold.Shrink(assumed)
	}
	// A client that has hung up keeps its place, as it would keep its claim.
	return e.budget.Fingerprints.Take(context.WithoutCancel(ctx), body.hold.Party(), fingerprintWait)
}

// expand replaces a compressed body with the plain one, which has the same fingerprint. It leaves a body
// that cannot be decompressed as it is.
func expand(described *hashing.Request, limit int64, body *requestBody) error {
	if described.ContentEncoding == "" {
		return nil
	}
	plain, err := decompress.Body(described.Body, described.ContentEncoding, limit)
	switch {
	case errors.Is(err, decompress.ErrUndecodable):
		return nil
	case err != nil:
		return err
	case !body.count(int64(len(plain))):
		return budget.ErrFull
	}
	described.Body, described.ContentEncoding = plain, ""
	return nil
}
