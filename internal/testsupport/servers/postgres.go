package servers

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"syscall"

	"github.com/payonce/payonce/internal/testsupport/launch"
	"github.com/payonce/payonce/internal/throwaway"
)

// PostgresConfig configures StartPostgres. The zero value suits tests.
type PostgresConfig struct {
	// Durable keeps fsync and full-page writes on, as in production. Without
	// it commits survive Crash, but would not survive a power cut, and the
	// files are kept in memory if there is room and TMPDIR is not set.
	Durable bool
	// Settings are server settings that override all others.
	Settings map[string]string
}

// Postgres is a private Postgres server that takes 500 connections.
type Postgres struct{ process process }

// StartPostgres creates a server and waits until it takes connections.
func StartPostgres(ctx context.Context, config PostgresConfig) (*Postgres, error) {
	server, err := newPostgres(config)
	if err != nil {
		return nil, err
	}
	initdb := func() error {
		return server.runTool(ctx, "initdb", throwaway.InitdbArgs()...)
	}
	if err := server.process.launch(ctx, initdb); err != nil {
		return nil, err
	}
	return server, nil
}

// newPostgres describes a server that has no directory yet.
func newPostgres(config PostgresConfig) (*Postgres, error) {
	bin, err := orMake(throwaway.FindPostgres())
	if err != nil {
		return nil, err
	}
	settings := map[string]string{
		"listen_addresses":        loopback,
		"unix_socket_directories": "",
		"max_connections":         "500",
		"logging_collector":       "off",
	}
	var parent string
	if !config.Durable {
		parent = cmp.Or(os.Getenv("TMPDIR"), throwaway.MemoryDir())
		settings["fsync"], settings["full_page_writes"] = "off", "off"
	}
	maps.Copy(settings, config.Settings)

	server := &Postgres{process{
		program: filepath.Join(bin, "postgres"),
		ready:   "database system is ready to accept", // a standby adds "read-only"
		signal:  syscall.SIGQUIT,
		parent:  parent,
	}}
	p := &server.process
	p.args = func() ([]string, error) {
		args := []string{"-D", "data", "-p", p.port}
		for name, value := range settings {
			args = append(args, "-c", name+"="+value)
		}
		return args, nil
	}
	return server, nil
}

// runTool runs one of Postgres's programs on the server's data directory.
func (p *Postgres) runTool(ctx context.Context, name string, args ...string) error {
	tool := filepath.Join(filepath.Dir(p.process.program), name)
	var out bytes.Buffer
	running, err := launch.Start(ctx, p.process.config(tool, append(args, "--pgdata=data"), &out))
	if err != nil {
		return err
	}
	if err := running.Wait(); err != nil {
		return fmt.Errorf("%s: %w: %s", name, err, &out)
	}
	return nil
}

// Addr returns the server's host:port.
func (p *Postgres) Addr() string { return p.process.addr() }

// URL connects to the database "postgres" as the superuser.
func (p *Postgres) URL() string { return postgresURL(p.Addr(), "postgres") }

// Crash ends the server with no checkpoint, so that Restart must recover from
// the write-ahead log.
func (p *Postgres) Crash() { p.process.kill() }

// Restart starts the server on the same port and data, after a Crash if it is up.
func (p *Postgres) Restart(ctx context.Context) error { return p.process.restart(ctx) }

// Stop ends the server and deletes its data. It may be called again.
func (p *Postgres) Stop() { p.process.stop() }

func postgresURL(addr, database string) string {
	return "postgres://postgres@" + addr + "/" + database + "?sslmode=disable"
}
