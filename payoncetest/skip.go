package payoncetest

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"
)

// skipList applies Test.Skip, and finds the entries that name no subtest. The names come from the runs, so
// that is known only at the end.
type skipList struct {
	entries []string

	mu sync.Mutex
	// offered are the subtests that were skipped or started, and complete those that have offered all theirs.
	offered, complete map[string]bool
}

func newSkipList(entries []string) *skipList {
	return &skipList{entries: entries, offered: map[string]bool{}, complete: map[string]bool{}}
}

// skips reports whether an entry covers the subtest.
func (s *skipList) skips(name string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.offered[name] = true
	return slices.ContainsFunc(s.entries, func(entry string) bool { return strings.HasPrefix(name+"/", entry+"/") })
}

// ran notes that a subtest has run to its end.
func (s *skipList) ran(name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.complete[name] = true
}

// mistakes describes each entry that names something below a subtest that ran, and had no such thing. Of what
// lies below a subtest that Skip or -run left out, nothing is known.
func (s *skipList) mistakes() (found []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, entry := range s.entries {
		parts := strings.Split(entry, "/")
		for i := 1; i < len(parts); i++ {
			parent := strings.Join(parts[:i], "/")
			if s.complete[parent] && !s.offered[parent+"/"+parts[i]] {
				found = append(found, fmt.Sprintf("Skip has %q, which names no subtest. Below %q there are: %s", entry, parent, s.below(parent)))
			}
		}
	}
	return found
}

func (s *skipList) below(parent string) string {
	var names []string
	for _, name := range slices.Sorted(maps.Keys(s.offered)) {
		if path.Dir(name) == parent {
			names = append(names, path.Base(name))
		}
	}
	if len(names) == 0 {
		return "none"
	}
	return strings.Join(names, ", ")
}
