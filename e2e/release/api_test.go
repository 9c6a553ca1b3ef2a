// Package release_test pins what has been released: the exported API, the migrations and the
// stored rows. It also holds the docs to the code.
package release_test

import (
	"crypto/sha256"
	"flag"
	"fmt"
	"go/types"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/exp/apidiff"
	"golang.org/x/tools/go/packages"

	"github.com/payonce/payonce/internal/testsupport/apitest"
	"github.com/payonce/payonce/migrations"
)

const root, module = "../..", "github.com/payonce/payonce"

var update = flag.Bool("update", false, "add new migrations to the listing")

func TestMain(m *testing.M) { apitest.Main(m) }

// pinned fails for a line that has gone or changed, and for a new one until it is listed.
func pinned(t *testing.T, file string, now []string) {
	text, err := os.ReadFile(file)
	require.NoError(t, err)
	released := strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' })
	for _, line := range released {
		assert.True(t, slices.Contains(now, line), "released, and now gone or changed: %s", line)
	}
	if *update && !t.Failed() {
		slices.Sort(now)
		require.NoError(t, os.WriteFile(file, []byte(strings.Join(now, "\n")+"\n"), 0o600))
		return
	}
	for _, line := range now {
		assert.True(t, slices.Contains(released, line), "new; if it is to be kept for good, run with -update: %s", line)
	}
}

func TestReleasedMigrationsNeverChange(t *testing.T) {
	names, err := fs.Glob(migrations.FS(), "*.sql")
	require.NoError(t, err)
	for i, name := range names {
		sql, err := fs.ReadFile(migrations.FS(), name)
		require.NoError(t, err)
		names[i] = fmt.Sprintf("%s %x", name, sha256.Sum256(sql))
	}
	pinned(t, "testdata/migrations.txt", names)
}

func TestTheExportedAPIOnlyGrows(t *testing.T) {
	t.Parallel()
	assert.Empty(t, breaks(t, firstRelease(t), root))
}

func TestABreakInAnyPublicPackageIsFound(t *testing.T) {
	t.Parallel()
	tree := func(declaration string) string {
		dir, files := t.TempDir(), fstest.MapFS{"go.mod": {Data: []byte("module " + module)}}
		for _, path := range []string{"top/p.go", "deeply/nested/p.go", "internal/hidden/p.go"} {
			files[path] = &fstest.MapFile{Data: []byte("package p\n" + declaration)}
		}
		require.NoError(t, os.CopyFS(dir, files))
		return dir
	}
	released := tree("func Pay(int) {}")
	assert.Empty(t, breaks(t, released, tree("func Pay(amount int) {}\nfunc Refund() {}")))
	assert.ElementsMatch(t, []string{"./top.Pay: removed", "./deeply/nested.Pay: removed"}, breaks(t, released, tree("")))
}

// breaks lists what apidiff holds to be incompatible between two trees of the module.
func breaks(t *testing.T, oldDir, newDir string) (found []string) {
	for _, change := range apidiff.ModuleChanges(publicAPI(t, oldDir), publicAPI(t, newDir)).Changes {
		if !change.Compatible {
			found = append(found, change.Message)
		}
	}
	return found
}

// publicAPI includes the reference application. Its packages were released inside the library's
// module, and keep their import paths in a module of their own.
func publicAPI(t *testing.T, dir string) *apidiff.Module {
	api := &apidiff.Module{Path: module, Packages: publicPackages(t, dir)}
	example := filepath.Join(dir, "examples", "payouts")
	if _, err := os.Stat(filepath.Join(example, "go.mod")); err == nil {
		api.Packages = append(api.Packages, publicPackages(t, example)...)
	}
	return api
}

func publicPackages(t *testing.T, moduleDir string) (public []*types.Package) {
	loaded, err := packages.Load(&packages.Config{Context: t.Context(), Dir: moduleDir, Mode: packages.NeedName | packages.NeedTypes}, "./...")
	require.NoError(t, err)
	for _, pkg := range loaded {
		require.Empty(t, pkg.Errors)
		if pkg.Name != "main" && !strings.Contains(pkg.PkgPath, "/internal/") {
			public = append(public, pkg.Types)
		}
	}
	return public
}

func TestTheLibraryRequiresNothingThatOnlyTheExamplesNeed(t *testing.T) {
	t.Parallel()
	required := read(t, filepath.Join(root, "go.mod"))
	for _, unwanted := range []string{"miniredis", "prometheus", "otel/sdk", "retryablehttp"} {
		assert.NotContains(t, required, unwanted)
	}
}

func TestAProgramCompilesOnlyWhatItUses(t *testing.T) {
	t.Parallel()
	deps := func(packages ...string) string {
		for i := range packages {
			packages[i] = module + "/" + packages[i]
		}
		list := exec.CommandContext(t.Context(), "go", append([]string{"list", "-deps"}, packages...)...)
		list.Dir = root
		out, err := list.CombinedOutput()
		require.NoError(t, err, "%s", out)
		return string(out)
	}
	alone := deps("middleware", "attempt", "records", "lock", "migrations", "encryption")
	require.Contains(t, alone, "gin-gonic/gin")
	for _, heavy := range []string{"riverqueue", "opentelemetry", "miniredis", "kong", "testify"} {
		assert.NotContains(t, alone, heavy)
	}
	assert.NotContains(t, deps("attempt", "records", "webhook", "outbox", "payment"), "gin-gonic")

	plain := deps("httpguard", "resume", "sqltx", "attempt", "records", "lock", "migrations", "encryption")
	require.Contains(t, plain, "database/sql")
	for _, heavy := range []string{"gin-gonic", "riverqueue", "opentelemetry", "kong", "testify"} {
		assert.NotContains(t, plain, heavy)
	}

	kit := deps("payoncetest")
	require.Contains(t, kit, "payoncetest/internal/wire")
	for _, heavy := range []string{"gin-gonic", "riverqueue", "opentelemetry", "testify", "testsupport"} {
		assert.NotContains(t, kit, heavy)
	}
	// The kit has all the code that makes faults, so a program without it has none to switch on.
	assert.NotContains(t, deps("middleware", "httpguard", "attempt", "resume", "sqltx", "webhook", "payment", "payout", "telemetry", "cmd/payonce"), "payoncetest")
}
