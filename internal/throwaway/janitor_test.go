//go:build unix

package throwaway

import (
	"bufio"
	"io"
	"os/exec"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

// The program acts as initdb does: it puts the signal off while a child of its own writes the files.
func TestAProgramThatPutsOffTheSignalIsEndedWithItsChildren(t *testing.T) {
	dir, err := NewDir(t.Context(), "/tmp", "sh", syscall.SIGQUIT)
	require.NoError(t, err)
	program := exec.CommandContext(t.Context(), "/bin/sh", "-c", `trap '' QUIT; (echo started; sleep 30; echo survived) & wait`)
	program.Dir = dir.Path
	program.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Credential: dir.Account}
	pipe, err := program.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, program.Start())
	dir.Watch(program.Process.Pid)
	output := bufio.NewReader(pipe)
	_, err = output.ReadString('\n')
	require.NoError(t, err)

	dir.janitor.sweep()
	rest, err := io.ReadAll(output)
	require.NoError(t, err)
	require.Empty(t, string(rest))
	require.EqualError(t, program.Wait(), "signal: killed")
	require.NoDirExists(t, dir.Path)
}
