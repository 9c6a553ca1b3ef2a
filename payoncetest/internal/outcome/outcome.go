// Package outcome compares what two runs of a request have left behind, although each run makes up its
// own ids and times. It learns from several clean runs which fields vary, and holds the rest fixed.
package outcome

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Row maps the path of each field, such as "payload.items[].amount", to its values as JSON. Only a path
// through an array has several.
type Row map[string][]string

// Tables is all that a run has left behind.
type Tables map[string][]Row

// NewRow takes a JSON object apart. So it does with any string in it that holds JSON or XML, since a
// text column or a body may have one varying id among its fixed fields.
func NewRow(object []byte) Row {
	row := Row{}
	if value, ok := decode(object); ok {
		row.add("", value)
	}
	return row
}

func decode(text []byte) (value any, ok bool) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	return value, json.Valid(text) && decoder.Decode(&value) == nil
}

func (r Row) add(path string, value any) {
	switch value := value.(type) {
	case map[string]any:
		for name, member := range value {
			r.add(strings.TrimPrefix(path+"."+name, "."), member)
		}
	case []any:
		for _, element := range value {
			r.add(path+"[]", element)
		}
	case string:
		if text := strings.TrimSpace(value); strings.HasPrefix(text, "{") || strings.HasPrefix(text, "[") {
			if inner, ok := decode([]byte(text)); ok {
				r.add(path, inner)
				return
			}
		}
		if fields, ok := xmlFields(value); ok {
			for inner, values := range fields {
				r[path+inner] = append(r[path+inner], values...)
			}
			return
		}
		r[path] = append(r[path], strconv.Quote(value))
	default:
		text, _ := json.Marshal(value) // a number, a boolean or null
		r[path] = append(r[path], string(text))
	}
}

// Without returns the tables without those, and without the fields, that ignored picks by their names:
// "table", or "table.path".
func (t Tables) Without(ignored func(name string) bool) Tables {
	kept := Tables{}
	for table, rows := range t {
		if ignored(table) {
			continue
		}
		for _, row := range rows {
			row = maps.Clone(row)
			maps.DeleteFunc(row, func(path string, _ []string) bool { return ignored(table + "." + path) })
			kept[table] = append(kept[table], row)
		}
	}
	return kept
}

// field names a path in one table.
type field struct{ table, path string }

func (f field) String() string { return f.table + "." + f.path }

// fields has each field's values from all rows, sorted.
type fields map[field][]string

func (t Tables) fields() fields {
	all := fields{}
	for table, rows := range t {
		for _, row := range rows {
			for path, values := range row {
				all[field{table, path}] = append(all[field{table, path}], values...)
			}
		}
	}
	for _, values := range all {
		slices.Sort(values)
	}
	return all
}
