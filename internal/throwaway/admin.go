package throwaway

import (
	"context"
	"sync"

	"github.com/jackc/pgx/v5"
)

// maxIdleConns is small, since the server may be someone's own.
const maxIdleConns = 4

// admin holds the connections on which a database and its clones are created and dropped. From the
// first clone until the original is dropped it reuses them, because a new session costs about as much
// as a copy. It is no pgxpool.Pool, which would keep a goroutine.
type admin struct {
	url string

	mu      sync.Mutex
	maxIdle int
	closed  bool
	idle    []*pgx.Conn
}

func (a *admin) withConn(ctx context.Context, use func(context.Context, *pgx.Conn) error) error {
	ctx, cancel := context.WithTimeout(ctx, statementTimeout)
	defer cancel()
	conn, err := a.acquire(ctx)
	if err != nil {
		return err
	}
	if err = use(ctx, conn); err != nil || !a.keep(conn) {
		_ = conn.Close(ctx)
	}
	return err
}

func (a *admin) acquire(ctx context.Context) (*pgx.Conn, error) {
	if conn := a.takeIdle(); conn != nil {
		if conn.Ping(ctx) == nil { // the server may have ended an idle session
			return conn, nil
		}
		_ = conn.Close(ctx)
	}
	return connect(ctx, a.url)
}

func (a *admin) takeIdle() *pgx.Conn {
	a.mu.Lock()
	defer a.mu.Unlock()
	if len(a.idle) == 0 {
		return nil
	}
	conn := a.idle[0]
	a.idle = a.idle[1:]
	return conn
}

// keep reports whether it has taken conn for reuse.
func (a *admin) keep(conn *pgx.Conn) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.closed || len(a.idle) >= a.maxIdle {
		return false
	}
	a.idle = append(a.idle, conn)
	return true
}

// keepConns starts the reuse of connections.
func (a *admin) keepConns() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.maxIdle = maxIdleConns
}

// close ends the reuse for good. Clones that are left can still be dropped.
func (a *admin) close(ctx context.Context) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, conn := range a.idle {
		_ = conn.Close(ctx)
	}
	a.idle, a.closed = nil, true
}
