package release_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func eachDoc(t *testing.T, visit func(path, text string)) {
	require.NoError(t, filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
		if path == filepath.Join(root, "bin") { // other tests are writing there
			return fs.SkipDir
		}
		if err == nil && strings.HasSuffix(path, ".md") {
			visit(path, read(t, path))
		}
		return err
	}))
}

func read(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}

// A block that is an excerpt of a Go file is compiled whenever that file is.
func TestGoCodeInTheDocsComesFromCompiledFiles(t *testing.T) {
	block := regexp.MustCompile("(?s)(?:<!-- from: (\\S+\\.go) -->\\s*)?```go\n(.*?)```")
	flat := func(code string) string { return strings.Join(strings.Fields(code), " ") }
	blocks := 0
	eachDoc(t, func(path, text string) {
		for _, match := range block.FindAllStringSubmatch(text, -1) {
			blocks++
			if source, code := match[1], match[2]; assert.NotEmpty(t, source, "%s has a block with no <!-- from: path -->:\n%s", path, code) {
				assert.True(t, strings.Contains(flat(read(t, filepath.Join(root, source))), flat(code)), "%s has a block that is not in %s:\n%s", path, source, code)
			}
		}
	})
	require.NotZero(t, blocks)
}

// Its reader saves each block as a file, so an excerpt would not compile.
func TestTheTutorialGivesWholeFiles(t *testing.T) {
	block := regexp.MustCompile("(?s)<!-- from: (\\S+) -->\n```go\n(.*?)```")
	matches := block.FindAllStringSubmatch(read(t, filepath.Join(root, "docs", "tutorial.md")), -1)
	require.NotEmpty(t, matches)
	for _, match := range matches {
		assert.Equal(t, read(t, filepath.Join(root, match[1])), match[2], match[1])
	}
}

func TestLinksInTheDocsLeadSomewhere(t *testing.T) {
	link := regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]+))?\)`)
	code := regexp.MustCompile("(?s)```.*?```")
	heading := regexp.MustCompile(`(?m)^#+ (.*)$`)
	punctuation := regexp.MustCompile(`[^\w -]`)
	eachDoc(t, func(path, text string) {
		for _, match := range link.FindAllStringSubmatch(code.ReplaceAllString(text, ""), -1) {
			target, anchor := path, match[2]
			if match[1] != "" {
				target = filepath.Join(filepath.Dir(path), match[1])
			}
			if _, err := os.Stat(target); !assert.NoError(t, err, "a link in %s", path) || anchor == "" {
				continue
			}
			var anchors []string
			for _, title := range heading.FindAllStringSubmatch(read(t, target), -1) {
				anchors = append(anchors, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(title[1]), ""), " ", "-"))
			}
			assert.Contains(t, anchors, anchor, "a link in %s to %s", path, target)
		}
	})
}
