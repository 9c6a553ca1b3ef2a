package wire

import (
	"bufio"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"
)

// A message from Postgres has a type of one byte, and then a length of four that counts itself.
const (
	headerBytes = 5

	bindComplete    = '2'
	commandComplete = 'C'
	errorResponse   = 'E'
	readyForQuery   = 'Z'
)

// Reset is the error of a connection that broke while a reply was awaited.
func Reset() error { return &net.OpError{Op: "read", Net: "tcp", Err: syscall.ECONNRESET} }

// conn hands on Postgres's messages one at a time.
type conn struct {
	net.Conn
	network *Network

	// reading is needed because pgx drains a broken connection while its background reader may still be in Read.
	reading sync.Mutex
	reader  *bufio.Reader
	unread  []byte // the rest of the current message

	// busy says that a reply is awaited, or that a transaction is open.
	busy                atomic.Bool
	loseReply, conflict atomic.Bool
}

func newConn(network *Network, raw net.Conn) *conn {
	return &conn{Conn: raw, network: network, reader: bufio.NewReader(raw)}
}

// LoseReply lets the next statement on pg run to its end, and breaks the connection in place of its reply.
func LoseReply(pg *pgconn.PgConn) {
	if c, ok := pg.Conn().(*conn); ok {
		c.loseReply.Store(true)
	}
}

// Conflict makes the next statement of pg's open transaction fail as a serialization failure does, and
// reports whether it could. It aborts the transaction, and rewrites the error that the statement gets for that.
func Conflict(ctx context.Context, pg *pgconn.PgConn) bool {
	c, ok := pg.Conn().(*conn)
	if !ok || pg.IsBusy() || pg.TxStatus() != 'T' {
		return false
	}
	_ = pg.Exec(ctx, "SELECT 1/0").Close()
	aborted := pg.TxStatus() == 'E'
	c.conflict.Store(aborted)
	return aborted
}

func (c *conn) Write(p []byte) (int, error) {
	if err := c.network.pass(func() { c.busy.Store(true) }); err != nil {
		return 0, err
	}
	return c.Conn.Write(p)
}

func (c *conn) Close() error {
	c.network.forget(c)
	return c.Conn.Close()
}

func (c *conn) Read(p []byte) (n int, err error) {
	c.reading.Lock()
	defer c.reading.Unlock()
	if len(c.unread) == 0 {
		if c.unread, err = c.next(); err != nil {
			return 0, err
		}
	}
	n = copy(p, c.unread)
	c.unread = c.unread[n:]
	return n, nil
}

// next returns the message that the process gets next.
func (c *conn) next() ([]byte, error) {
	message, err := c.receive()
	if err != nil {
		return nil, err
	}
	switch kind := message[0]; {
	case kind == readyForQuery:
		c.busy.Store(message[len(message)-1] != 'I')
	case kind == errorResponse && c.conflict.Swap(false):
		failure := pgproto3.ErrorResponse{Severity: "ERROR", Code: "40001", Message: "could not serialize access (a fault from payoncetest)"}
		return failure.Encode(nil)
	// The statement may be prepared first, in a round trip that has neither of these.
	case (kind == bindComplete || kind == commandComplete) && c.loseReply.Load():
		for err == nil && message[0] != readyForQuery {
			message, err = c.receive()
		}
		_ = c.Conn.Close()
		return nil, Reset()
	}
	return message, nil
}

func (c *conn) receive() ([]byte, error) {
	// Peek takes nothing, so a deadline that passes on an idle connection leaves it usable.
	header, err := c.reader.Peek(headerBytes)
	if err != nil {
		return nil, err
	}
	length := binary.BigEndian.Uint32(header[1:])
	if length < headerBytes-1 || length > 1<<30 {
		return nil, fmt.Errorf("payoncetest: a message from Postgres claims %d bytes", length)
	}
	message := make([]byte, 1+length)
	if _, err := io.ReadFull(c.reader, message); err != nil {
		return nil, err
	}
	return message, nil
}
