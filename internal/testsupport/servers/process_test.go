package servers

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/payonce/payonce/internal/testsupport/launch"
)

func TestRedisRestartsEmptyOnItsReservedPort(t *testing.T) {
	t.Parallel()
	server, err := StartRedis(t.Context())
	require.NoError(t, err)
	defer server.Stop()
	client := server.Client()
	defer client.Close()
	require.NoError(t, client.Set(t.Context(), "key", 1, 0).Err())

	server.Kill()
	require.Error(t, client.Ping(t.Context()).Err())
	_, err = net.ListenPacket("udp", server.Addr())
	require.ErrorIs(t, err, syscall.EADDRINUSE)

	require.NoError(t, server.Restart(t.Context()))
	keys, err := server.do(t.Context(), "dbsize").Int()
	require.NoError(t, err)
	require.Zero(t, keys)
}

func TestAServerThatLosesItsPortTakesAnother(t *testing.T) {
	t.Parallel()
	program, err := findRedis()
	require.NoError(t, err)
	var rival net.Listener
	p := &process{program: program, ready: "Ready to accept connections", signal: syscall.SIGKILL}
	p.args = func() (args []string, err error) {
		if rival == nil {
			// A fork by a parallel test can hold the probe's socket for a moment.
			err = poll(t.Context(), func(context.Context) (err error) {
				rival, err = net.Listen("tcp", p.addr())
				return err
			})
		}
		return []string{"--bind", loopback, "--port", p.port}, err
	}
	require.NoError(t, p.launch(t.Context(), nil))
	defer p.stop()
	defer rival.Close()
	require.NotEqual(t, rival.Addr().String(), p.addr())
}

func TestAFailedStartQuotesTheServer(t *testing.T) {
	t.Parallel()
	_, err := startRedis(t.Context(), "--no-such-setting", "1")
	require.ErrorContains(t, err, "no-such-setting")
}

func TestNothingOutlivesAKilledParent(t *testing.T) {
	t.Parallel()
	if os.Getenv("PAYONCE_TEST_PARENT") != "" {
		actAsParent(t)
		return
	}
	parent, err := launch.Start(t.Context(), launch.Config{Args: []string{"-test.run=^" + t.Name() + "$"}, Env: []string{"PAYONCE_TEST_PARENT=1"}})
	require.NoError(t, err)
	defer parent.Kill()
	line, err := parent.Ready(t.Context())
	require.NoError(t, err)
	fields := strings.Split(strings.TrimSpace(line), "\t")
	require.Len(t, fields, 4, line)

	// Connections opened now end only when the servers' processes do.
	var conns []net.Conn
	for _, addr := range fields[:2] {
		conn, err := net.Dial("tcp", addr)
		require.NoError(t, err)
		defer conn.Close()
		conns = append(conns, conn)
	}
	parent.Kill()
	require.Error(t, parent.Wait())

	for _, dir := range fields[2:] {
		require.NoError(t, poll(t.Context(), func(context.Context) error {
			if _, err := os.Stat(dir); !errors.Is(err, os.ErrNotExist) {
				return fmt.Errorf("%s is still there", dir)
			}
			return nil
		}))
	}
	for _, conn := range conns {
		require.NoError(t, conn.SetReadDeadline(time.Now().Add(30*time.Second)))
		_, err := io.Copy(io.Discard, conn)
		require.NotErrorIs(t, err, os.ErrDeadlineExceeded, "Postgres was at %s and Redis at %s", fields[0], fields[1])
	}
}

func actAsParent(t *testing.T) {
	postgres, err := StartPostgres(t.Context(), PostgresConfig{})
	require.NoError(t, err)
	defer postgres.Stop()
	redis, err := StartRedis(t.Context())
	require.NoError(t, err)
	defer redis.Stop()
	fmt.Printf("%s\t%s\t%s\t%s\n", postgres.Addr(), redis.Addr(), postgres.process.dir.Path, redis.process.dir.Path)
	launch.AwaitParent()
}
