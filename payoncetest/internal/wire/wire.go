// Package wire stands between one simulated process and Postgres. It can cut or freeze all of the
// process's connections, and spoil the next reply on one of them.
package wire

import (
	"context"
	"fmt"
	"net"
	"sync"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/payonce/payonce/internal/batch"
)

// ErrCut is what a crashed process gets for all that it tries. It wraps an error that payonce does not
// retry, so that the dead attempt unwinds quickly.
var ErrCut = fmt.Errorf("payoncetest: the process has crashed: %w", batch.ErrRefused)

// Network is one process's way out. The zero value lets everything through.
type Network struct {
	mu     sync.Mutex
	cut    bool
	thawed chan struct{} // not nil while the process is frozen
	conns  map[*conn]struct{}
}

// Attach routes the connections of cfg through n. Copies of cfg follow, so the pools that payonce
// derives from the application's are covered too.
func (n *Network) Attach(cfg *pgconn.Config) {
	dial := cfg.DialFunc
	cfg.DialFunc = func(ctx context.Context, network, address string) (net.Conn, error) {
		if err := n.Pass(); err != nil {
			return nil, err
		}
		return dial(ctx, network, address)
	}
	// This hook comes after TLS, so the messages can be read.
	cfg.AfterNetConnect = func(_ context.Context, _ *pgconn.Config, raw net.Conn) (net.Conn, error) {
		c := newConn(n, raw)
		n.mu.Lock()
		defer n.mu.Unlock()
		if n.conns == nil {
			n.conns = map[*conn]struct{}{}
		}
		n.conns[c] = struct{}{}
		return c, nil
	}
}

// Pass waits while the process is frozen, and returns [ErrCut] if it has crashed.
func (n *Network) Pass() error { return n.pass(func() {}) }

// pass calls then under the mutex, so that no freeze can come between the check and it.
func (n *Network) pass(then func()) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	for n.thawed != nil {
		thawed := n.thawed
		n.mu.Unlock()
		<-thawed
		n.mu.Lock()
	}
	if n.cut {
		return ErrCut
	}
	then()
	return nil
}

// Cut closes every connection, and refuses new ones for good.
func (n *Network) Cut() {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.cut = true
	n.thaw()
	for c := range n.conns {
		_ = c.Conn.Close()
	}
}

// IsCut reports whether the process has crashed.
func (n *Network) IsCut() bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.cut
}

// Freeze holds back all that the process sends until [Network.Thaw]. It closes the connections that may
// hold locks, as Postgres would after its time-out for idle transactions.
func (n *Network) Freeze() {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.cut || n.thawed != nil {
		return
	}
	n.thawed = make(chan struct{})
	for c := range n.conns {
		if c.busy.Load() {
			_ = c.Conn.Close()
		}
	}
}

// Thaw ends a freeze.
func (n *Network) Thaw() {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.thaw()
}

func (n *Network) thaw() {
	if n.thawed != nil {
		close(n.thawed)
		n.thawed = nil
	}
}

func (n *Network) forget(c *conn) {
	n.mu.Lock()
	defer n.mu.Unlock()
	delete(n.conns, c)
}
