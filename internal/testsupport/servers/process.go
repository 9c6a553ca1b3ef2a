package servers

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/payonce/payonce/internal/testsupport/launch"
	"github.com/payonce/payonce/internal/throwaway"
)

const (
	// startTimeout leaves room for crash recovery on a busy machine.
	startTimeout = 2 * time.Minute
	pollInterval = 10 * time.Millisecond
)

var errPortTaken = errors.New("port taken")

// process is one server: its directory, its port, and the program when it is up.
type process struct {
	program string
	// ready is the log text that means the server is listening. Reading the
	// log, unlike dialling the port, cannot mistake another's server for ours.
	ready string
	// signal ends the server at once, with its children.
	signal syscall.Signal
	// args is called before each start, once dir and port are known.
	args func() ([]string, error)
	// parent is where dir is made, or "" for the temporary directory.
	parent string

	dir         *throwaway.Dir
	port        string
	reservation io.Closer

	mu      sync.Mutex
	running *launch.Process
	stopped bool
}

func (p *process) addr() string { return net.JoinHostPort(loopback, p.port) }

// launch makes the directory, runs prepare if there is one, and starts the
// server. On failure it leaves nothing behind.
func (p *process) launch(ctx context.Context, prepare func() error) (err error) {
	defer func() {
		if err != nil {
			p.stop()
			err = fmt.Errorf("start %s: %w", filepath.Base(p.program), err)
		}
	}()
	if err := p.makeDir(ctx); err != nil {
		return err
	}
	if prepare != nil {
		if err := prepare(); err != nil {
			return err
		}
	}
	for range 5 {
		if p.port, p.reservation, err = reservePort(ctx); err != nil {
			return err
		}
		if err = p.start(ctx); !errors.Is(err, errPortTaken) {
			break
		}
		_ = p.reservation.Close()
	}
	return err
}

func (p *process) makeDir(ctx context.Context) (err error) {
	p.dir, err = throwaway.NewDir(ctx, p.parent, filepath.Base(p.program), p.signal)
	return err
}

func (p *process) writeFile(name, content string) (string, error) {
	path := filepath.Join(p.dir.Path, name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		return "", err
	}
	return path, p.dir.HandOver(path)
}

// config runs a program in the server's directory and account.
func (p *process) config(program string, args []string, output io.Writer) launch.Config {
	return launch.Config{
		Program: program, Args: args, Dir: p.dir.Path, Account: p.dir.Account, StopSignal: p.signal,
		Stdout: output, Stderr: output,
		Env: []string{throwaway.Locale},
	}
}

func (p *process) start(ctx context.Context) error {
	args, err := p.args()
	if err != nil {
		return err
	}
	log, err := os.Create(filepath.Join(p.dir.Path, "log"))
	if err != nil {
		return err
	}
	defer func() { _ = log.Close() }()

	config := p.config(p.program, args, log)
	config.OnCrash = func(*os.ProcessState) { p.dir.Forget() }
	if p.running, err = launch.Start(context.WithoutCancel(ctx), config); err != nil {
		return err
	}
	p.dir.Watch(p.running.Pid())
	if err := p.awaitReady(ctx, log.Name()); err != nil {
		p.end()
		return err
	}
	return nil
}

func (p *process) awaitReady(ctx context.Context, logPath string) error {
	err := p.running.Await(ctx, func() error {
		log, err := os.ReadFile(logPath)
		if err == nil && !strings.Contains(string(log), p.ready) {
			return errors.New("not ready")
		}
		return err
	})
	if err == nil {
		return nil
	}
	log, _ := os.ReadFile(logPath)
	if errors.Is(err, launch.ErrExited) && strings.Contains(string(log), "Address already in use") {
		err = errors.Join(errPortTaken, err)
	}
	return fmt.Errorf("%w: %s", err, log)
}

// end ends the program, if it is up, and waits for it.
func (p *process) end() {
	if p.running == nil {
		return
	}
	p.running.Stop()
	p.dir.Forget()
	p.running = nil
}

func (p *process) kill() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.end()
}

func (p *process) restart(ctx context.Context) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.stopped {
		return fmt.Errorf("restart %s: it was stopped for good", filepath.Base(p.program))
	}
	p.end()
	if err := p.start(ctx); err != nil {
		return fmt.Errorf("restart %s: %w", filepath.Base(p.program), err)
	}
	return nil
}

func (p *process) stop() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.stopped {
		return
	}
	p.stopped = true
	p.end()
	if p.reservation != nil {
		_ = p.reservation.Close()
	}
	if p.dir != nil {
		p.dir.Remove()
	}
}

// poll calls check until it succeeds, and gives its last error on a timeout.
func poll(ctx context.Context, check func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	for {
		err := check(ctx)
		if err == nil {
			return nil
		}
		select {
		case <-ctx.Done():
			return errors.Join(ctx.Err(), err)
		case <-time.After(pollInterval):
		}
	}
}
