package main

import (
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
	"github.com/stretchr/testify/require"
)

// Scripts depend on every line of testdata/contract.txt. Add lines to it, and never remove one.
func TestFlagsJSONFieldsAndExitCodesAreKeptAndDocumented(t *testing.T) {
	t.Parallel()
	manual, err := os.ReadFile("../../docs/cli.md")
	require.NoError(t, err)
	lines := []string{fmt.Sprint("exit ", exitFailed, exitUsage, exitAttention, exitNotFound, exitRefused), fmt.Sprint("exit ", exitPartly)}
	var walk func(*kong.Node)
	walk = func(node *kong.Node) {
		for _, flag := range node.Flags {
			lines = append(lines, strings.TrimSpace(fmt.Sprintf("%s --%s %s", node.FullPath(), flag.Name, flag.Default)))
			require.Contains(t, string(manual), "--"+flag.Name)
		}
		for _, child := range node.Children {
			lines = append(lines, child.FullPath())
			walk(child)
		}
	}
	walk(kong.Must(&commands{}, kong.Name("payonce")).Model.Node)
	for name, result := range map[string]any{
		"status": report{}, "record": recordDetail{}, "resolve": resolveResult{}, "erase": eraseResult{}, "event": eventDetail{},
		"bulk": bulkResult[messageView]{}, "payment": paymentView{}, "prune": pruneResult{}, "resolve-step": resolveStepResult{},
		"payout": payoutView{}, "resolve-file": resolveFileResult{},
	} {
		for _, path := range jsonFields(name, reflect.TypeOf(result)) {
			lines = append(lines, path)
			require.Contains(t, string(manual), "`"+path[strings.LastIndex(path, ".")+1:]+"`")
		}
	}
	contract, err := os.ReadFile("testdata/contract.txt")
	require.NoError(t, err)
	require.ElementsMatch(t, strings.Split(strings.TrimSpace(string(contract)), "\n"), lines)
}

func jsonFields(prefix string, t reflect.Type) (paths []string) {
	for t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice {
		t = t.Elem()
	}
	if t.Kind() != reflect.Struct {
		return nil
	}
	for _, field := range reflect.VisibleFields(t) {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" {
			paths = append(append(paths, prefix+"."+name), jsonFields(prefix+"."+name, field.Type)...)
		}
	}
	return paths
}
