//go:build unix

package testdb

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/payonce/payonce/internal/throwaway"
)

const (
	startTimeout = 2 * time.Minute
	pollInterval = 5 * time.Millisecond
	// port only names the socket. It is given on both sides, so that PGPORT changes neither.
	port = "5432"
)

// shared is global because the server outlives each test, and there is no TestMain to own it. It also
// keeps the server's Dir from the garbage collector.
var shared struct {
	once   sync.Once
	server *server
	err    error
}

// throwawayURL starts the server if this is its first use.
func throwawayURL(ctx context.Context) (string, error) {
	shared.once.Do(func() {
		// Other tests wait for this start, so the end of the first one must not fail it.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), startTimeout)
		defer cancel()
		shared.server, shared.err = startServer(ctx)
	})
	if shared.err != nil {
		return "", shared.err
	}
	return shared.server.url(), nil
}

type server struct {
	bin string
	dir *throwaway.Dir
}

// startServer tries each place for the server's files, since only a start shows that one will do.
func startServer(ctx context.Context) (*server, error) {
	bin, err := throwaway.FindPostgres()
	if err != nil {
		return nil, err
	}
	var failures []error
	for _, parent := range places() {
		s := &server{bin: bin}
		err := s.start(ctx, parent)
		if err == nil {
			return s, nil
		}
		failures = append(failures, fmt.Errorf("start Postgres in %s: %w", parent, err))
	}
	return nil, errors.Join(failures...)
}

// places ends with /tmp, because TMPDIR may be too long for a socket's path, or closed to the account
// that root's server runs as.
func places() []string {
	first, err := filepath.Abs(cmp.Or(os.Getenv("TMPDIR"), throwaway.MemoryDir(), "/tmp"))
	// In a connection string, a comma would split the socket's directory into two hosts.
	if err != nil || first == "/tmp" || strings.Contains(first, ",") {
		return []string{"/tmp"}
	}
	return []string{first, "/tmp"}
}

// start leaves nothing behind if it fails.
func (s *server) start(ctx context.Context, parent string) (err error) {
	if s.dir, err = throwaway.NewDir(ctx, parent, "postgres", syscall.SIGQUIT); err != nil {
		return err
	}
	defer func() {
		if err != nil {
			output, _ := os.ReadFile(s.logPath())
			err = fmt.Errorf("%w\n%s", err, output)
			s.dir.Remove()
		}
	}()
	initdb, err := s.run(ctx, "initdb", append(throwaway.InitdbArgs(), "--pgdata=data"))
	if err != nil {
		return err
	}
	err = initdb.Wait()
	s.dir.Forget()
	if err != nil {
		return fmt.Errorf("initdb: %w", err)
	}
	// With a context that can end, os/exec would keep a goroutine to watch it.
	postgres, err := s.run(context.WithoutCancel(ctx), "postgres", s.args())
	if err != nil {
		return err
	}
	return s.awaitReady(ctx, postgres.Process.Pid)
}

func (s *server) args() []string {
	args := []string{"-D", "data", "-p", port}
	for _, setting := range []string{
		// The server asks for no password, so the directory's mode is what keeps other users out.
		"listen_addresses=",
		`unix_socket_directories="` + strings.ReplaceAll(s.dir.Path, `"`, `""`) + `"`,
		"max_connections=500",
		// Nothing here has to survive a crash, be replicated, or live long enough to need a vacuum.
		"fsync=off", "full_page_writes=off", "wal_level=minimal", "max_wal_senders=0", "autovacuum=off",
	} {
		args = append(args, "-c", setting)
	}
	return args
}

// run starts one of Postgres's programs, and has the janitor watch it.
func (s *server) run(ctx context.Context, program string, args []string) (*exec.Cmd, error) {
	// Output to anything but a file would need a goroutine to copy it.
	log, err := os.Create(s.logPath())
	if err != nil {
		return nil, err
	}
	defer func() { _ = log.Close() }()
	cmd := exec.CommandContext(ctx, filepath.Join(s.bin, program), args...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = s.dir.Path, append(os.Environ(), throwaway.Locale), log, log
	// Its own process group leaves Ctrl-C to the tests, and its end to the janitor.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Credential: s.dir.Account}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	s.dir.Watch(cmd.Process.Pid)
	return cmd, nil
}

// awaitReady asks after the process without blocking, since cmd.Wait would hold a goroutine for as long
// as the server runs.
func (s *server) awaitReady(ctx context.Context, pid int) error {
	for {
		if ended, _ := syscall.Wait4(pid, nil, syscall.WNOHANG, nil); ended == pid {
			s.dir.Forget()
			return errors.New("postgres exited")
		}
		if output, _ := os.ReadFile(s.logPath()); strings.Contains(string(output), "database system is ready to accept") {
			return nil
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("wait for postgres: %w", ctx.Err())
		case <-time.After(pollInterval):
		}
	}
}

func (s *server) logPath() string { return filepath.Join(s.dir.Path, "log") }

func (s *server) url() string {
	host := strings.ReplaceAll(url.QueryEscape(s.dir.Path), "+", "%20")
	return "postgres://postgres@/postgres?host=" + host + "&port=" + port + "&sslmode=disable"
}
