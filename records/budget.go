package records

import (
	"context"
	"time"

	"github.com/payonce/payonce/hashing"
	"github.com/payonce/payonce/internal/budget"
	"github.com/payonce/payonce/internal/db"
)

// readWait bounds the wait for a turn at reading a large response. It leaves the read itself most of
// the time that a request may spend on the database.
const readWait = 2 * time.Second

// Budget counts the bytes that [Config.MaxHeldBytes] bounds.
func (s privateStore) Budget() *budget.Requests { return s.budget }

// holdResponse counts a stored response against the request that ctx belongs to, if it belongs to one.
// A small response came with its row, so refusing it would save nothing.
func holdResponse(ctx context.Context, row *lookupRow) error {
	hold, size := budget.From(ctx), int64(row.size.Int32)
	switch {
	case hold == nil:
	case !row.large():
		hold.Force(size)
	case !hold.Grow(size):
		return budget.ErrFull
	}
	return nil
}

// largeResponse reads a response that did not come with its row.
func (s *Store) largeResponse(ctx context.Context, key hashing.KeyHash, row *lookupRow) (*Response, error) {
	ctx, cancel := context.WithTimeout(ctx, db.Budget)
	defer cancel()
	if hold := budget.From(ctx); hold != nil && row.size.Int32 > budget.Small {
		done, err := s.budget.Reads.Take(ctx, hold.Party(), readWait)
		if err != nil {
			return nil, err
		}
		defer done()
	}
	return s.response(ctx, s.readDurable, key)
}
