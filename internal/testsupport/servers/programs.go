package servers

import (
	"fmt"
	"os/exec"

	"github.com/payonce/payonce/internal/throwaway"
)

// ErrNotInstalled means that a server's program was not found.
var ErrNotInstalled = throwaway.ErrNotInstalled

// orMake adds the cure that only this repository has to the error of a search for a program.
func orMake(path string, err error) (string, error) {
	if err != nil {
		return "", fmt.Errorf("%w, or let make do it", err)
	}
	return path, nil
}

func findRedis() (string, error) {
	path, err := orMake(throwaway.FindProgram("redis-server", "redis-server"))
	if err != nil {
		if valkey, valkeyErr := exec.LookPath("valkey-server"); valkeyErr == nil {
			return valkey, nil
		}
	}
	return path, err
}
