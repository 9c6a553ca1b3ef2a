//go:build unix

package throwaway

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/user"
	"strconv"
	"syscall"
)

// Dir is a directory that only a server's account can enter. When this process ends, however it
// ends, the server is ended and the directory removed. That takes no goroutine, but a Dir must stay
// reachable: the garbage collector would close the pipe that tells the janitor we are alive.
type Dir struct {
	Path string
	// Account is whom the server must run as, or nil for this process's user.
	Account *syscall.Credential

	janitor *janitor
}

// NewDir makes a directory for the named program in parent, or with "" in the temporary directory.
// The signal is one that ends the program at once, with its children.
func NewDir(ctx context.Context, parent, program string, signal syscall.Signal) (*Dir, error) {
	account, err := unprivileged()
	if err != nil {
		return nil, err
	}
	path, err := os.MkdirTemp(parent, "payonce-"+program+"-")
	if err != nil {
		return nil, err
	}
	d := &Dir{Path: path, Account: account}
	if err = d.HandOver(path); err == nil {
		d.janitor, err = startJanitor(ctx, path, signal, account)
	}
	if err != nil {
		return nil, errors.Join(err, os.Remove(path))
	}
	return d, nil
}

// HandOver gives a file to the account that the server runs as.
func (d *Dir) HandOver(path string) error {
	if d.Account == nil {
		return nil
	}
	return os.Lchown(path, int(d.Account.Uid), int(d.Account.Gid))
}

// Remove ends the watched process, if there is one, and removes the directory now.
func (d *Dir) Remove() {
	d.janitor.sweep()
	_ = os.RemoveAll(d.Path)
}

// unprivileged returns the account that servers run as, or nil for the
// caller's own. Postgres and PgBouncer refuse to run as root.
func unprivileged() (*syscall.Credential, error) {
	if os.Geteuid() != 0 {
		return nil, nil
	}
	account, err := user.Lookup("nobody")
	if err != nil {
		return nil, fmt.Errorf("find an account other than root: %w", err)
	}
	uid, uidErr := strconv.Atoi(account.Uid)
	gid, gidErr := strconv.Atoi(account.Gid)
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}, errors.Join(uidErr, gidErr)
}
