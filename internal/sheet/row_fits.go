package sheet

import (
	"slices"
	"strings"

	"github.com/payonce/payonce/records"
)

// The cells by which an operator asks the provider, as a row names them.
const resourceColumn, keyColumn = "resourceid", "downstreamkey"

// fits returns a check that those cells belong to the record which the row's hash names, or nil if they
// are empty. Pasting a fresh export's hashes and versions over stale ones, or sorting only some columns,
// gives each record another one's decision, and every version still matches.
func (r row) fits() func(records.Record) error {
	resource, key, step := plainWords(r[resourceColumn]), letters(r[keyColumn]), r["step"]
	if len(resource) == 0 && key == "" {
		return nil
	}
	return func(record records.Record) error {
		const cure = "is not that of the record with this hash, so the rows may have slipped; export afresh, or empty that cell if the hash is right"
		isKeyOf := func(name string) bool { return letters(record.DownstreamKey(name)) == key }
		switch {
		// A spreadsheet cuts a long cell short, so only its first id counts.
		case len(resource) > 0 && !slices.Contains(plainWords(resources(record)), resource[0]):
			return invalid("the resource_id %s", cure)
		case key != "" && !isKeyOf(step) && !slices.ContainsFunc(record.Begun, func(s records.BegunStep) bool { return isKeyOf(s.Name) }):
			return invalid("the downstream_key %s", cure)
		}
		return nil
	}
}

// plainWords gives the same for a text, for its exported cell, and for that cell as a spreadsheet saves it.
func plainWords(text string) (words []string) {
	for word := range strings.FieldsSeq(cell(text)) {
		if word = letters(word); word != "" {
			words = append(words, word)
		}
	}
	return words
}
