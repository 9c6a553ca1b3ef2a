package records

import (
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/payonce/payonce/encryption"
	"github.com/payonce/payonce/hashing"
)

// SavedRequest is what is kept of a request so that it can be resumed without its client. It is
// always encrypted, and is erased by the commit that settles its record.
//
// Applications have no use for it: the guard fills it in on a route with Resume.
type SavedRequest struct {
	Scope, Method, Host string
	// URI is the path and the query, as they were sent.
	URI    string
	Header http.Header
	Body   []byte
}

// Encrypts reports whether the store has a keyring, without which it saves no request.
func (s *Store) Encrypts() bool { return encrypted(s.keyring.Seal(nil, nil)) }

// encrypted reports whether reading a stored value takes a key.
func encrypted(stored []byte) bool {
	var noKeys *encryption.Keyring
	_, err := noKeys.Open(stored, nil)
	return errors.Is(err, encryption.ErrKeyMissing)
}

func (s *Store) sealRequest(req Request) ([]byte, error) {
	sealed := s.keyring.Seal(encodeRequest(req.Saved), requestRow(req.KeyHash, req.Fingerprint))
	if !encrypted(sealed) {
		return nil, errors.New("records: saving a request needs Config.Keyring")
	}
	return sealed, nil
}

// openRequest refuses a request in the clear. It names its own caller, so anyone who could write
// one into the table could pay from any account.
func (s *Store) openRequest(key hashing.KeyHash, fingerprint hashing.Fingerprint, stored []byte) (*SavedRequest, error) {
	if !encrypted(stored) {
		return nil, fmt.Errorf("%w: the saved request is not encrypted", ErrUnreadable)
	}
	plain, err := s.keyring.Open(stored, requestRow(key, fingerprint))
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnreadable, err)
	}
	saved, ok := decodeRequest(plain)
	if !ok {
		return nil, fmt.Errorf("%w: malformed request", ErrUnreadable)
	}
	return saved, nil
}

// requestRow is the associated data of a saved request. It keeps the request from being decrypted
// as that of another record.
func requestRow(key hashing.KeyHash, fingerprint hashing.Fingerprint) []byte {
	return slices.Concat([]byte("request:"), key[:], fingerprint[:])
}

// encodeRequest writes the scope, the method, the host and the URI, each after its length, and then
// the headers and the body in a response's format.
func encodeRequest(r *SavedRequest) []byte {
	out := make([]byte, 0, 256+len(r.Body))
	for _, field := range []string{r.Scope, r.Method, r.Host, r.URI} {
		out = appendString(out, field)
	}
	return append(out, encodeResponse(&Response{Header: r.Header, Body: r.Body})...)
}

func decodeRequest(data []byte) (*SavedRequest, bool) {
	d := decoder{rest: data}
	r := &SavedRequest{Scope: string(d.bytes()), Method: string(d.bytes()), Host: string(d.bytes()), URI: string(d.bytes())}
	content, ok := decodeResponse(d.rest)
	if d.failed || !ok || content.BodyOmitted {
		return nil, false
	}
	r.Header, r.Body = content.Header, content.Body
	return r, true
}

// saveRequestsSQL follows a claim in its transaction, and saves the request only if the claim won.
//
// Retries may spell one request in several ways, and the handler may refuse some. So each replaces the
// saved one until a step has begun. From then on it stays, since it is known to reach the steps.
// Its row is written even so, or a sweep that still sees the record as settled would delete it.
const saveRequestsSQL = `
INSERT INTO payonce.idempotency_resumes AS q (key_hash, record_created_at, request)
SELECT w.key, r.created_at, w.request
FROM unnest($1::bytea[], $2::bytea[], $3::bytea[]) AS w(key, token, request), LATERAL (
	SELECT created_at FROM payonce.idempotency_records WHERE key_hash = w.key AND owner = w.token AND state = 'running' OFFSET 0) r
ON CONFLICT (key_hash, record_created_at) DO UPDATE SET request = CASE WHEN q.request IS NULL OR NOT (
	EXISTS (SELECT FROM payonce.idempotency_steps s WHERE s.key_hash = q.key_hash OFFSET 0)
	OR EXISTS (SELECT FROM payonce.idempotency_marks m
		WHERE m.key_hash = q.key_hash AND m.record_created_at = q.record_created_at AND m.kind IN ('step', 'unmarked') OFFSET 0))
	THEN excluded.request ELSE q.request END`

func queueSavedRequests(b *pgx.Batch, claims ...*Claim) {
	claims = only(claims, func(c *Claim) bool { return c.sealed != nil })
	if len(claims) > 0 {
		b.Queue(saveRequestsSQL, column(claims, (*Claim).key), column(claims, (*Claim).token), column(claims, func(c *Claim) []byte { return c.sealed }))
	}
}

// eraseRequestsSQL follows an ending in its transaction, and erases the request if that settled the record.
const eraseRequestsSQL = `
DELETE FROM payonce.idempotency_resumes WHERE key_hash = ANY (ARRAY(
	SELECT w.key FROM unnest($1::bytea[], $2::bytea[]) AS w(key, token), LATERAL (
		SELECT FROM payonce.idempotency_records WHERE key_hash = w.key AND owner = w.token AND expires_at IS NOT NULL OFFSET 0) r))`

func queueErasedRequests(b *pgx.Batch, all ...completion) {
	// An earlier attempt may have saved the request, even if this one's route no longer does.
	all = only(all, func(c completion) bool { return c.claim.sealed != nil || c.claim.attempt > 1 })
	if len(all) > 0 {
		b.Queue(eraseRequestsSQL,
			column(all, func(c completion) []byte { return c.claim.key() }),
			column(all, func(c completion) []byte { return c.claim.token() }))
	}
}

// only allocates nothing unless a row is kept, so routes that save no request pay nothing for it.
func only[Row any](rows []Row, keep func(Row) bool) (kept []Row) {
	for _, row := range rows {
		if keep(row) {
			kept = append(kept, row)
		}
	}
	return kept
}
