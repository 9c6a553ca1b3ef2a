package webhook

import (
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"time"

	"github.com/payonce/payonce/encryption"
	"github.com/payonce/payonce/hashing"
	"github.com/payonce/payonce/internal/budget"
)

// ErrUnreadable means that a stored event is damaged, or sealed with a key that is missing.
var ErrUnreadable = errors.New("webhook: the stored event is unreadable")

// Event is one thing that a provider reports.
type Event struct {
	// Source is the receiver's [Config.Source].
	Source string
	// ID is the provider's name for the event, the same on every delivery.
	ID string
	// Type is the provider's name for the kind of event, if it gives one.
	Type string
	// Payload is the event as the provider read it from the first delivery: usually the exact body.
	Payload []byte
}

// DownstreamKey returns the idempotency key for the outside call with this name. It is a UUID
// that depends on Source, ID and name alone, so every attempt gets the same one.
func (e Event) DownstreamKey(name string) string {
	return hashing.DownstreamKey(e.key(), hashing.Fingerprint{}, name)
}

// key identifies the event. The prefix keeps a UUID-shaped id from being folded to lower case.
func (e Event) key() hashing.KeyHash { return hashing.Key("webhook:"+e.Source, "event:"+e.ID) }

// lockID names the advisory lock that a transaction holds while it works on the event.
func (e Event) lockID() int64 {
	key := e.key()
	return int64(binary.BigEndian.Uint64(key[:]))
}

// The sealed columns. Each value is bound to its event and its column.
const (
	columnPayload = "event payload:"
	columnHash    = "event hash:"
	columnError   = "event error:"
)

func (e Event) seal(keyring *encryption.Keyring, column string, plain []byte) []byte {
	key := e.key()
	return keyring.Seal(plain, append([]byte(column), key[:]...))
}

func (e Event) open(keyring *encryption.Keyring, column string, stored []byte) ([]byte, error) {
	key := e.key()
	plain, err := keyring.Open(stored, append([]byte(column), key[:]...))
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnreadable, err)
	}
	return plain, nil
}

// job is an event on its way through a receiver.
type job struct {
	Event
	hold    *budget.Hold // counts the payload
	started time.Time
	// background says that a worker or a replay has the event, and no provider is waiting.
	background bool
	age        time.Duration // since it was first received; zero unless it was loaded
	digest     [sha256.Size]byte
	// The stored forms. The digest is sealed too, or it would confirm a guess at the payload.
	sealedPayload, sealedDigest []byte
}

func (r *Receiver) newJob(event Event, hold *budget.Hold) *job {
	j := &job{Event: event, hold: hold, started: time.Now(), digest: sha256.Sum256(event.Payload)}
	j.sealedPayload = event.seal(r.cfg.Keyring, columnPayload, event.Payload)
	j.sealedDigest = event.seal(r.cfg.Keyring, columnHash, j.digest[:])
	return j
}

// row returns the arguments $1 to $5 that every statement which can create the event's row takes,
// followed by more.
func (j *job) row(more ...any) []any {
	return append([]any{j.Source, j.ID, j.Type, j.sealedDigest, j.sealedPayload}, more...)
}
