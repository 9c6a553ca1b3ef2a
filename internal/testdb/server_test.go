//go:build unix

package testdb_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/payonce/payonce/internal/testdb"
	"github.com/payonce/payonce/internal/testsupport/launch"
	"github.com/payonce/payonce/internal/testsupport/testenv"
)

const childVariable = "PAYONCE_TEST_CHILD"

// testenv.Main fails the run if the throwaway server, which is still up then, has kept a goroutine.
func TestMain(m *testing.M) {
	if os.Getenv(childVariable) != "" {
		actAsChild()
		return
	}
	testenv.Main(m)
}

// startChild runs this binary again with no DATABASE_URL. The child prints a database's
// URL, or the error, and waits for its standard input to close.
func startChild(t *testing.T, env ...string) *launch.Process {
	t.Helper()
	child, err := launch.Start(t.Context(), launch.Config{
		Args: []string{"-test.run=^$"},
		Env:  append([]string{childVariable + "=1", "DATABASE_URL= "}, env...),
	})
	require.NoError(t, err)
	t.Cleanup(child.Kill)
	return child
}

func actAsChild() {
	database, err := testdb.Create(context.Background())
	runtime.GC() // must not look to the janitor like the end of this process
	if err != nil {
		fmt.Printf("%q\n", err)
	} else {
		fmt.Println(urlOf(database))
	}
	launch.AwaitParent()
}

func firstLine(t *testing.T, child *launch.Process) string {
	t.Helper()
	line, err := child.Ready(t.Context())
	require.NoError(t, err)
	return line
}

// openDir is a temporary directory with a short path, which root's server can use too.
func openDir(t *testing.T) string {
	t.Helper()
	dir, err := os.MkdirTemp("/tmp", "open dir")
	require.NoError(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	require.NoError(t, os.Chmod(dir, os.ModeSticky|0o777))
	return dir
}

func awaitFiles(t *testing.T, pattern string, want int) {
	t.Helper()
	require.Eventually(t, func() bool {
		paths, _ := filepath.Glob(pattern)
		return len(paths) == want
	}, time.Minute, 5*time.Millisecond, "want %d of %s", want, pattern)
}

func TestTheServerIsPrivateAndGoesWithItsBinary(t *testing.T) {
	t.Parallel()
	for name, end := range map[string]func(*launch.Process){
		"exit":    func(child *launch.Process) { _ = child.Stdin().Close() },
		"SIGKILL": (*launch.Process).Kill,
		"Ctrl-C":  func(child *launch.Process) { _ = syscall.Kill(-child.Pid(), syscall.SIGINT) },
	} {
		t.Run(name, func(t *testing.T) {
			temp := openDir(t)
			child := startChild(t, "TMPDIR="+temp, "PGPORT=1", "PGDATA="+temp)
			url := firstLine(t, child)
			session := connect(t, url)
			require.Empty(t, query(t, url, "current_setting('listen_addresses')"))
			dir := session.Config().Host
			require.Equal(t, temp, filepath.Dir(dir))
			info, err := os.Stat(dir)
			require.NoError(t, err)
			require.Equal(t, os.FileMode(0o700), info.Mode().Perm())

			end(child)
			awaitFiles(t, temp+"/*", 0)
			// The session would outlive a server that was killed without its children.
			ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
			defer cancel()
			_, err = session.WaitForNotification(ctx)
			require.Error(t, err)
			require.NoError(t, ctx.Err(), "the server is still up")
		})
	}
}

func TestAKillDuringTheStartLeavesNothing(t *testing.T) {
	t.Parallel()
	temp := openDir(t)
	child := startChild(t, "TMPDIR="+temp)
	awaitFiles(t, temp+"/*/data/PG_VERSION", 1)
	child.Kill()
	awaitFiles(t, temp+"/*", 0)
}

func TestTheServerStartsThoughTMPDIRCannotHoldItsSocket(t *testing.T) {
	t.Parallel()
	for _, name := range []string{strings.Repeat("x", 110), "a,b"} {
		temp := filepath.Join(openDir(t), name)
		require.NoError(t, os.Mkdir(temp, 0o755))
		url := firstLine(t, startChild(t, "TMPDIR="+temp))
		require.Equal(t, "1", query(t, url, "1"))
		awaitFiles(t, temp+"/*", 0)
	}
}

func TestAFailedStartQuotesTheProgramAndGivesBothCures(t *testing.T) {
	t.Parallel()
	bin, temp := openDir(t), openDir(t)
	require.NoError(t, os.WriteFile(bin+"/initdb", []byte("#!/bin/sh\necho disk full\nexit 1\n"), 0o755))
	message := firstLine(t, startChild(t, "PATH="+bin+":"+os.Getenv("PATH"), "TMPDIR="+temp))
	require.Contains(t, message, "disk full")
	require.Contains(t, message, "set DATABASE_URL")
	require.Contains(t, message, "install Postgres's programs")
	awaitFiles(t, temp+"/*", 0)
}

func TestTestsShareOneServer(t *testing.T) {
	t.Setenv("DATABASE_URL", "")
	first, second := create(t), create(t)
	require.NotEqual(t, nameOf(first), nameOf(second))
	require.Equal(t, first.Config().ConnConfig.Host, second.Config().ConnConfig.Host)
}
