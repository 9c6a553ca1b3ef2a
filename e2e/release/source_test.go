package release_test

import (
	"archive/zip"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

// The first release's source is kept in the tree, so that the tests need no git history:
//
//	git archive --format=zip -9 dd199f4 -- go.mod go.sum '*.go' '*.sql' ':!*_test.go' ':!e2e'
const (
	firstReleaseZip    = "testdata/1.zip"
	firstReleaseSHA256 = "a66ea0eedb1557c51b8ad867a15cb056ab3f6c5b5090f37ba7f0ca27c61b5597"
)

// unpack uses the same directory every time, so that Go's build cache knows the packages.
var unpack = sync.OnceValues(func() (string, error) {
	archive, err := zip.OpenReader(firstReleaseZip)
	if err != nil {
		return "", err
	}
	defer archive.Close()
	// The underscore hides it from "./...", which another test may load before the go.mod is there.
	dir := filepath.Join(root, "bin", "_first-release")
	return dir, errors.Join(os.RemoveAll(dir), os.CopyFS(dir, archive), os.CopyFS(filepath.Join(dir, "peer"), os.DirFS("peer")))
})

// firstRelease returns a directory with the first release's source, and the peer beside it.
func firstRelease(t *testing.T) string {
	require.Equal(t, firstReleaseSHA256, fmt.Sprintf("%x", sha256.Sum256([]byte(read(t, firstReleaseZip)))), "a release never changes")
	dir, err := unpack()
	require.NoError(t, err)
	return dir
}
