//go:build unix

package throwaway

import (
	"context"
	"fmt"
	"io"
	"os/exec"
	"strconv"
	"syscall"
)

// The pipe closes when its writer ends, however it ends. The last line read is
// the server's process id, or empty if the server is down. SIGKILL follows the
// signal because Postgres waits a minute for a silent client that connected
// just as it was told to quit, and initdb waits for its child. It goes to the
// whole group, since that child would go on writing files. One last file can
// still appear under rm, which then tries again.
const janitorScript = `
while read -r line; do pid=$line; done
if [ -n "$pid" ] && kill -"$2" "$pid"; then
	tries=20
	while kill -0 "$pid" && [ $((tries -= 1)) -gt 0 ]; do sleep 0.1; done
	[ "$tries" -gt 0 ] || kill -9 -"$pid"
fi
rm -rf -- "$1" || { sleep 1; rm -rf -- "$1"; }`

// janitor is a shell that ends a server and removes its directory after this
// process has gone.
type janitor struct {
	cmd  *exec.Cmd
	pipe io.WriteCloser
}

func startJanitor(ctx context.Context, dir string, signal syscall.Signal, account *syscall.Credential) (*janitor, error) {
	cmd := exec.CommandContext(context.WithoutCancel(ctx), "/bin/sh", "-c", janitorScript, "janitor", dir, strconv.Itoa(int(signal)))
	cmd.Dir = "/"
	// Its own process group spares it from Ctrl-C.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Credential: account}
	pipe, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	return &janitor{cmd: cmd, pipe: pipe}, cmd.Start()
}

// Watch names the process to end before the directory is removed, in place of any earlier one.
// It must lead a process group.
func (d *Dir) Watch(pid int) { _, _ = fmt.Fprintln(d.janitor.pipe, pid) }

// Forget says that the watched process has ended, so that its id may now be another's.
func (d *Dir) Forget() { _, _ = fmt.Fprintln(d.janitor.pipe) }

// sweep does the janitor's work now, and waits for it.
func (j *janitor) sweep() {
	_ = j.pipe.Close()
	_ = j.cmd.Wait()
}
