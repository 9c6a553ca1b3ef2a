package throwaway

import (
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
)

// ErrNotInstalled means that a server's program was not found.
var ErrNotInstalled = errors.New("not installed")

// FindProgram looks on PATH, then in the directories that match the patterns.
// Where several versions match, the last by name wins.
func FindProgram(name, debianPackage string, dirPatterns ...string) (string, error) {
	if path, err := exec.LookPath(name); err == nil {
		return path, nil
	}
	for _, pattern := range dirPatterns {
		if paths, _ := filepath.Glob(filepath.Join(pattern, name)); len(paths) > 0 {
			return slices.Max(paths), nil
		}
	}
	return "", fmt.Errorf("%s is %w: install the package %s", name, ErrNotInstalled, debianPackage)
}

// postgresDirs are where package managers put the programs that they keep off PATH.
func postgresDirs() []string {
	return []string{
		"/usr/lib/postgresql/*/bin",
		"/usr/pgsql-*/bin",
		"/opt/homebrew/opt/postgresql*/bin",
		"/usr/local/opt/postgresql*/bin",
		"/home/linuxbrew/.linuxbrew/opt/postgresql*/bin",
		"/Applications/Postgres.app/Contents/Versions/*/bin",
	}
}

// FindPostgres returns the directory of initdb and postgres.
func FindPostgres() (string, error) {
	initdb, err := FindProgram("initdb", "postgresql", postgresDirs()...)
	if err != nil {
		return "", err
	}
	initdb, err = filepath.EvalSymlinks(initdb)
	return filepath.Dir(initdb), err
}

// Locale goes in a server's environment. Postgres on macOS does not start without a valid one.
const Locale = "LC_ALL=C"

// InitdbArgs make a cluster whose superuser is "postgres", with no password.
func InitdbArgs() []string {
	return []string{"--no-sync", "--username=postgres", "--auth=trust", "--encoding=UTF8", "--no-locale"}
}
