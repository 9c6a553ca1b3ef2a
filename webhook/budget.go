package webhook

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/netip"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/payonce/payonce/internal/budget"
)

// This file counts the bytes of payloads against Config.MaxHeldBytes.

// maxUncountedSQL is the largest stored payload that is read with its row. It needs no count, since
// the number of workers bounds how many there are.
const maxUncountedSQL = `16384`

var errNoRoom = fmt.Errorf("webhook: Config.MaxHeldBytes is reached: %w", budget.ErrFull)

// payloadCopies is how many times its size a payload takes in memory. On the way to Postgres there
// are the body, its stored form, pgx's argument and pgx's message. On the way back there are pgx's
// buffer, which is up to twice the size, the stored form and the payload.
func payloadCopies(pool *pgxpool.Pool) int64 {
	mode := pool.Config().ConnConfig.DefaultQueryExecMode
	if mode == pgx.QueryExecModeExec || mode == pgx.QueryExecModeSimpleProtocol {
		return 6 // pgx's two are in hexadecimal
	}
	return 4
}

// senderParty is whose share a body counts in until it is verified. With one share for all, anyone
// could fill it with bodies that never end, and every real delivery would be refused.
func senderParty(req *http.Request) string {
	host, _, err := net.SplitHostPort(req.RemoteAddr)
	if err != nil {
		host = req.RemoteAddr // Middleware that reads a proxy's header leaves out the port.
	}
	addr, _ := netip.ParseAddr(host) // Senders without an address have one share.
	if addr = addr.Unmap(); addr.Is6() {
		addr = netip.PrefixFrom(addr, 64).Masked().Addr() // One machine has a whole /64.
	}
	return "from:" + addr.String()
}

// readBody reads the request's body into hold. It counts only the body, since the sender is not
// verified yet, but does not start on one whose copies would find no room.
func (r *Receiver) readBody(w http.ResponseWriter, req *http.Request, hold *budget.Hold) ([]byte, error) {
	limit := r.cfg.Provider.MaxBodyBytes
	switch {
	case req.ContentLength > limit:
		return nil, &http.MaxBytesError{Limit: limit}
	case req.Body == nil:
		return nil, nil
	case req.ContentLength > 0 && !hold.Fits(req.ContentLength*r.copies):
		return nil, budget.ErrFull
	}
	// The reader reports a body that is too long only when it is asked for the byte past the limit.
	return hold.ReadAll(http.MaxBytesReader(w, req.Body, limit), req.ContentLength, max(limit, limit+1))
}

// holdCopies makes room for the copies of a verified body. It takes the request out of its sender's
// share, so that unverified bodies from the same address cannot crowd it out.
func (r *Receiver) holdCopies(hold *budget.Hold, body []byte, first Event) bool {
	return hold.Move("event:"+first.ID) && hold.Grow(int64(len(body))*(r.copies-1))
}

// loadPayload reads a stored payload that was too large to come with its row.
func (r *Receiver) loadPayload(ctx context.Context, e *storedEvent) error {
	if e.hasPayload {
		return nil
	}
	if !e.hold.Grow(e.payloadBytes * r.copies) {
		return errNoRoom
	}
	var stored []byte
	err := readEvent(ctx, r.write, payloadSQL, e.Event, &stored)
	if err == nil {
		e.Payload, err = e.open(r.cfg.Keyring, columnPayload, stored)
	}
	return err
}
