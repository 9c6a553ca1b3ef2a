package outcome

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Model is what several clean runs have in common.
type Model struct {
	runs   []Tables
	fields []fields // of each run
}

// Learn needs at least two runs.
func Learn(runs []Tables) Model {
	m := Model{runs: runs}
	for _, run := range runs {
		m.fields = append(m.fields, run.fields())
	}
	return m
}

// Difference is one way in which a run is unlike the clean ones.
type Difference struct {
	Table string
	// Place is the same when two models find fault with the same thing.
	Place string
	Text  string
}

// Compare returns the differences, those in the numbers of rows first.
func (m Model) Compare(got Tables) []Difference {
	gotFields := got.fields()
	found := slices.Concat(m.compareCounts(got), m.compareFields(gotFields))
	if len(found) > 0 {
		return found // the checks below would only repeat them
	}
	return slices.Concat(m.compareRows(got), m.compareLinks(gotFields))
}

func (m Model) compareCounts(got Tables) (found []Difference) {
	tables := slices.Concat(slices.Collect(maps.Keys(got)), slices.Collect(maps.Keys(m.runs[0])))
	slices.Sort(tables)
	for _, table := range slices.Compact(tables) {
		if !slices.ContainsFunc(m.runs, func(run Tables) bool { return len(run[table]) == len(got[table]) }) {
			text := fmt.Sprintf("%s: %d, where a clean run has %d", table, len(got[table]), len(m.runs[0][table]))
			found = append(found, Difference{table, table, text})
		}
	}
	return found
}

func (m Model) compareFields(got fields) (found []Difference) {
	all := maps.Clone(got)
	maps.Copy(all, m.fields[0])
	for _, f := range slices.SortedFunc(maps.Keys(all), func(a, b field) int { return cmp.Compare(a.String(), b.String()) }) {
		clean := m.fields[0][f]
		switch {
		case clean == nil && m.inventsPaths(f.table):
		case m.fixed(f) && !slices.Equal(got[f], clean):
			text := fmt.Sprintf("%s is %s, where a clean run has %s", f, list(surplus(got[f], clean)), list(surplus(clean, got[f])))
			found = append(found, Difference{f.table, f.String(), text})
		case !slices.ContainsFunc(m.fields, func(run fields) bool { return filled(run[f]) <= filled(got[f]) }):
			text := fmt.Sprintf("%s is empty, where a clean run has a value such as %s", f, list(surplus(clean, m.fields[1][f])))
			found = append(found, Difference{f.table, f.String(), text})
		}
	}
	return found
}

// compareRows finds the right values in the wrong rows, such as two debits that have changed wallets.
func (m Model) compareRows(got Tables) (found []Difference) {
	for _, table := range slices.Sorted(maps.Keys(got)) {
		rows, clean := m.fixedParts(table, got[table]), m.fixedParts(table, m.runs[0][table])
		varies := slices.ContainsFunc(m.runs, func(run Tables) bool { return !slices.Equal(m.fixedParts(table, run[table]), clean) })
		if !varies && !slices.Equal(rows, clean) {
			text := fmt.Sprintf("%s has %s, where a clean run has %s", table, list(surplus(rows, clean)), list(surplus(clean, rows)))
			found = append(found, Difference{table, table + " rows", text})
		}
	}
	return found
}

// fixedParts returns each row as a text that leaves its varying fields out, sorted.
func (m Model) fixedParts(table string, rows []Row) []string {
	fixed := map[string]bool{}
	for f := range m.fields[0] {
		if f.table == table {
			fixed[f.path] = m.fixed(f)
		}
	}
	texts := make([]string, len(rows))
	for i, row := range rows {
		var parts []string
		for _, path := range slices.Sorted(maps.Keys(row)) {
			if fixed[path] {
				parts = append(parts, path+"="+strings.Join(slices.Sorted(slices.Values(row[path])), ","))
			}
		}
		texts[i] = "(" + strings.Join(parts, " ") + ")"
	}
	slices.Sort(texts)
	return texts
}

// fixed reports whether the field has the same values in every clean run.
func (m Model) fixed(f field) bool {
	return !slices.ContainsFunc(m.fields, func(run fields) bool { return !slices.Equal(run[f], m.fields[0][f]) })
}

// inventsPaths reports whether the table's paths themselves vary, as when ids are the names in a JSON object.
func (m Model) inventsPaths(table string) bool {
	for f := range m.fields[0] {
		if f.table == table && slices.ContainsFunc(m.fields, func(run fields) bool { return run[f] == nil }) {
			return true
		}
	}
	return false
}

// filled counts the values that are not what Go or Postgres leave in a field that nothing has set.
func filled(values []string) (n int) {
	for _, value := range values {
		switch value {
		case `""`, "0", "null", `"0001-01-01T00:00:00Z"`, `"00000000-0000-0000-0000-000000000000"`:
		default:
			n++
		}
	}
	return n
}

// surplus returns the values that a has more often than b. Both are sorted.
func surplus(a, b []string) (more []string) {
	for _, value := range a {
		i, shared := slices.BinarySearch(b, value)
		if shared {
			b = b[i+1:]
		} else {
			more = append(more, value)
		}
	}
	return more
}

func list(values []string) string {
	const most = 3
	switch {
	case len(values) == 0:
		return "nothing more"
	case len(values) > most:
		return fmt.Sprintf("%s and %d more", list(values[:most]), len(values)-most)
	}
	shown := make([]string, len(values))
	for i, value := range values {
		shown[i] = fmt.Sprintf("%.200s", value)
	}
	return strings.Join(shown, ", ")
}
