package throwaway

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAProgramOffPathIsFoundInItsLatestVersionOrItsPackageIsNamed(t *testing.T) {
	const name = "payonce-test-program"
	dir := t.TempDir()
	_, err := FindProgram(name, "postgresql", dir+"/*")
	require.ErrorIs(t, err, ErrNotInstalled)
	require.ErrorContains(t, err, "install the package postgresql")

	for _, version := range []string{"14", "18"} {
		require.NoError(t, os.Mkdir(filepath.Join(dir, version), 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(dir, version, name), nil, 0o600))
	}
	path, err := FindProgram(name, "postgresql", dir+"/*")
	require.NoError(t, err)
	require.Equal(t, filepath.Join(dir, "18", name), path)
}
