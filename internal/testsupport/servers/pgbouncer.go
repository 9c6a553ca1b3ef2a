package servers

import (
	"context"
	"fmt"
	"syscall"

	"github.com/payonce/payonce/internal/throwaway"
)

const pgBouncerConfig = `[databases]
* = host=%[1]s port=%[2]s user=postgres

[pgbouncer]
listen_addr = %[1]s
listen_port = %[3]s
unix_socket_dir =
auth_type = any
pool_mode = transaction
max_client_conn = 1000
default_pool_size = 50
log_connections = 0
log_disconnections = 0
`

// PgBouncer is a private PgBouncer in transaction mode.
type PgBouncer struct {
	process  process
	postgres *Postgres
}

// StartPgBouncer starts a PgBouncer in front of every database of postgres.
func StartPgBouncer(ctx context.Context, postgres *Postgres) (*PgBouncer, error) {
	program, err := orMake(throwaway.FindProgram("pgbouncer", "pgbouncer", "/usr/sbin"))
	if err != nil {
		return nil, err
	}
	server := &PgBouncer{process{program: program, ready: "process up", signal: syscall.SIGKILL}, postgres}
	p := &server.process
	p.args = func() ([]string, error) {
		path, err := p.writeFile("pgbouncer.ini", fmt.Sprintf(pgBouncerConfig, loopback, server.postgres.process.port, p.port))
		return []string{path}, err
	}
	if err := p.launch(ctx, nil); err != nil {
		return nil, err
	}
	return server, nil
}

// Addr returns PgBouncer's host:port.
func (b *PgBouncer) Addr() string { return b.process.addr() }

// URL connects pgx to the named database, without prepared statements.
func (b *PgBouncer) URL(database string) string {
	return postgresURL(b.Addr(), database) + "&default_query_exec_mode=exec"
}

// Redirect restarts PgBouncer on the same port, in front of another server.
func (b *PgBouncer) Redirect(ctx context.Context, postgres *Postgres) error {
	b.postgres = postgres
	return b.process.restart(ctx)
}

// Stop ends PgBouncer. It may be called again.
func (b *PgBouncer) Stop() { b.process.stop() }
