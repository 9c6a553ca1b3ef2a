package release_test

import (
	"flag"
	"fmt"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// From the second release on, the library's API is pinned as a listing with a line for each name. Until
// a release is out, its listing is written afresh with:
//
//	go -C e2e test ./release -run TestEveryListedName -pin-api 2
var pinAPI = flag.String("pin-api", "", "write the library's exported names to testdata/NAME.api")

func TestEveryListedNameIsStillExportedAsItWas(t *testing.T) {
	t.Parallel()
	now := listAPI(publicPackages(t, root))
	for _, line := range now {
		assert.NotContains(t, line, "internal/", "no application can name this type")
	}
	if *pinAPI != "" {
		require.NoError(t, os.WriteFile(filepath.Join("testdata", *pinAPI+".api"), []byte(strings.Join(now, "\n")+"\n"), 0o600))
	}
	listings, err := filepath.Glob("testdata/*.api")
	require.NoError(t, err)
	require.NotEmpty(t, listings)
	for _, path := range listings {
		released := strings.FieldsFunc(read(t, path), func(r rune) bool { return r == '\n' || r == '\r' })
		assert.Empty(t, missing(released, now), "in %s, and now gone or changed", path)
	}
}

func TestAListingShowsEachKindOfBreakAndNoMereAddition(t *testing.T) {
	t.Parallel()
	const released = `const C = 1; var V error; func F(a int, f func(b int)) {}; func G[T any](T) {}
		type I interface{ A() }; type S struct{ X int }; func (S) M() {}`
	edits := map[string][2]string{
		"same":       {"", ""},
		"added":      {"X int", "X, Y int"},
		"renamed":    {"a int, f func(b int)", "c int, g func(d int)"},
		"value":      {"C = 1", "C = 2"},
		"variable":   {"V error", "V any"},
		"parameter":  {"b int", "b ...int"},
		"constraint": {"T any", "T comparable"},
		"widened":    {"A()", "A(); B()"},
		"field":      {"X int", "x int"},
		"equality":   {"X int", "X int; y func()"},
		"receiver":   {"(S) M", "(*S) M"},
	}
	dir, files := t.TempDir(), fstest.MapFS{"go.mod": {Data: []byte("module " + module + "\ngo 1.26")}}
	for name, edit := range edits {
		files[name+"/p.go"] = &fstest.MapFile{Data: []byte("package p\n" + strings.Replace(released, edit[0], edit[1], 1))}
	}
	require.NoError(t, os.CopyFS(dir, files))
	listings := map[string][]string{}
	for _, line := range listAPI(publicPackages(t, dir)) {
		name, rest, _ := strings.Cut(line, ".")
		listings[name] = append(listings[name], rest)
	}
	require.Len(t, listings, len(edits))
	for name, listing := range listings {
		compatible := name == "same" || name == "added" || name == "renamed"
		assert.Equal(t, compatible, len(missing(listings["same"], listing)) == 0, name)
	}
}

func missing(released, now []string) []string {
	return slices.DeleteFunc(slices.Clone(released), func(line string) bool { return slices.Contains(now, line) })
}

// listAPI leaves out the examples, which are there to be copied and not imported.
func listAPI(packages []*types.Package) (lines []string) {
	for _, pkg := range packages {
		path := strings.TrimPrefix(pkg.Path(), module+"/")
		if strings.HasPrefix(path, "examples/") {
			continue
		}
		for _, name := range pkg.Scope().Names() {
			if token.IsExported(name) {
				for _, line := range (lister{pkg}).describe(pkg.Scope().Lookup(name)) {
					lines = append(lines, path+"."+name+line)
				}
			}
		}
	}
	slices.Sort(lines)
	return lines
}

// lister spells declarations without what may change freely, such as the names of parameters.
type lister struct{ pkg *types.Package }

// describe returns what follows the object's name in each of its lines.
func (l lister) describe(object types.Object) []string {
	switch object := object.(type) {
	case *types.Const:
		return []string{fmt.Sprintf(" const %s = %s", l.spell(object.Type()), object.Val().ExactString())}
	case *types.Var:
		return []string{" var " + l.spell(object.Type())}
	case *types.Func:
		return []string{l.signature(object.Signature())}
	}
	named, ok := object.Type().(*types.Named)
	if !ok {
		return []string{" = " + l.spell(types.Unalias(object.Type()))}
	}
	head := l.typeParameters(named.TypeParams()) + " type "
	var lines []string
	if fields, ok := named.Underlying().(*types.Struct); ok {
		lines = append(lines, head+"struct")
		if types.Comparable(named) {
			lines = append(lines, " is comparable")
		}
		for field := range fields.Fields() {
			if field.Exported() {
				lines = append(lines, "."+field.Name()+map[bool]string{true: " embedded"}[field.Embedded()]+" "+l.spell(field.Type()))
			}
		}
	} else {
		lines = append(lines, head+l.spell(named.Underlying()))
	}
	for method := range named.Methods() {
		if method.Exported() {
			_, pointer := method.Signature().Recv().Type().(*types.Pointer)
			lines = append(lines, "."+method.Name()+l.signature(method.Signature())+map[bool]string{false: ", on a value"}[pointer])
		}
	}
	return lines
}

func (l lister) spell(t types.Type) string {
	switch t := t.(type) {
	case *types.Signature:
		return "func" + l.signature(t)
	case *types.Slice:
		return "[]" + l.spell(t.Elem())
	case *types.Interface: // on one line, since a further method is a break too
		var methods []string
		for method := range t.Methods() {
			methods = append(methods, method.Name()+l.signature(method.Signature()))
		}
		return "interface{" + strings.Join(methods, "; ") + "}"
	}
	return types.TypeString(t, func(other *types.Package) string {
		if other == l.pkg {
			return ""
		}
		return strings.TrimPrefix(other.Path(), module+"/")
	})
}

func (l lister) signature(s *types.Signature) string {
	list := func(tuple *types.Tuple) (spelled []string) {
		for v := range tuple.Variables() {
			spelled = append(spelled, l.spell(v.Type()))
		}
		return spelled
	}
	params := list(s.Params())
	if last := len(params) - 1; s.Variadic() {
		params[last] = "..." + strings.TrimPrefix(params[last], "[]")
	}
	text := l.typeParameters(s.TypeParams()) + "(" + strings.Join(params, ", ") + ")"
	if s.Results().Len() > 0 {
		text += " (" + strings.Join(list(s.Results()), ", ") + ")"
	}
	return text
}

func (l lister) typeParameters(list *types.TypeParamList) string {
	var spelled []string
	for parameter := range list.TypeParams() {
		spelled = append(spelled, l.spell(parameter)+" "+l.spell(parameter.Constraint()))
	}
	if spelled == nil {
		return ""
	}
	return "[" + strings.Join(spelled, ", ") + "]"
}
