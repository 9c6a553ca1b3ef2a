// Package operate holds the rules for what an operator may see and do: what needs attention, which
// changes are refused, and what to warn about first. It returns typed values and errors, and knows
// nothing of flags, terminals or output formats, so every front end applies the same rules.
//
// A change takes two calls. The first only reads, and returns what would happen, for the front end
// to show. The second makes the change, once the operator has agreed.
package operate

import (
	"context"
	"sync/atomic"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/payonce/payonce/encryption"
	"github.com/payonce/payonce/records"
	"github.com/payonce/payonce/webhook"
)

// Service works on the records, events, payments and payouts of one database. The outbox's tables
// are optional, so its messages have their own type, [Messages].
type Service struct {
	pool    *pgxpool.Pool
	keyring *encryption.Keyring
	store   *records.Store
	inbox   *webhook.Inbox

	messages atomic.Pointer[Messages] // nil until it is first needed
	scanSize int
}

// Open checks the schema. The keyring is nil if the application does not encrypt.
func Open(ctx context.Context, pool *pgxpool.Pool, keyring *encryption.Keyring) (*Service, error) {
	// Pruning is off, because looking at the evidence must not delete any.
	store, err := records.Open(ctx, pool, records.Config{PruneInterval: -1, Keyring: keyring})
	if err != nil {
		return nil, err
	}
	inbox, err := webhook.OpenInbox(ctx, pool, keyring)
	if err != nil {
		store.Close()
		return nil, err
	}
	return &Service{pool: pool, keyring: keyring, store: store, inbox: inbox, scanSize: ScanSize}, nil
}

// Close releases what Open started. It does not close the pool.
func (s *Service) Close() { s.store.Close() }

const pingSQL = `SELECT`

// Ping checks that the database answers. Unlike the pool's own Ping, it goes through the pool's
// tracer, which may set a time limit.
func Ping(ctx context.Context, pool *pgxpool.Pool) error {
	_, err := pool.Exec(ctx, pingSQL)
	return err
}
