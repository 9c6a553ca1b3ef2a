package sheet

import (
	"encoding/csv"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/payonce/payonce/internal/operate"
)

// maxTitleLines is how far down the header may be.
const maxTitleLines = 50

var anyHash = regexp.MustCompile(`[0-9a-fA-F]{64}`)

func newCSVReader(text string, separator rune) *csv.Reader {
	// Quotes stay strict. Otherwise one that is never closed would swallow the rows below it.
	in := csv.NewReader(strings.NewReader(text))
	in.Comma, in.FieldsPerRecord, in.TrimLeadingSpace = separator, -1, separator != '\t'
	return in
}

// header is the line that names the columns. Above it may be a title, or Excel's "sep=" line.
type header struct {
	number    int
	separator rune
	headings  []string
	below     string // the rest of the file
}

func findHeader(text string) (header, error) {
	for number := 1; number <= maxTitleLines && text != ""; number++ {
		var line string
		line, text, _ = strings.Cut(text, "\n")
		for _, separator := range ",;\t|" {
			headings, err := newCSVReader(line, separator).Read()
			if err == nil && isHeader(headings) {
				return header{number, separator, withoutBlankEnd(headings), text}, nil
			}
		}
		if strings.HasPrefix(line, `{"`) {
			return header{}, invalid("line %d is JSON, and JSON Lines allows no comment or other text above it", number)
		}
		if anyHash.MatchString(line) { // a decision here must not pass for a title
			return header{}, invalid("line %d has a hash, and no line above it names the columns hash, version and decision", number)
		}
	}
	return header{}, invalid("none of the first %d lines names the columns hash, version and decision, "+
		"with commas, semicolons or tabs between them", maxTitleLines)
}

func isHeader(cells []string) bool {
	has := func(name string) bool {
		return slices.ContainsFunc(cells, func(cell string) bool { return letters(cell) == name })
	}
	return has("hash") && has("version") && has("decision")
}

func withoutBlankEnd(cells []string) []string {
	for len(cells) > 0 && operate.Unwrap(cells[len(cells)-1]) == "" {
		cells = cells[:len(cells)-1]
	}
	return cells
}

func (r *reader) readCSV(text string) error {
	head, err := findHeader(text)
	if err != nil {
		return err
	}
	columns := make([]string, len(head.headings))
	for i, heading := range head.headings {
		name := r.column(heading)
		if name != "" && slices.Contains(columns[:i], name) {
			return invalid("line %d: two columns are named %s", head.number, name)
		}
		columns[i] = name
	}
	in := newCSVReader(head.below, head.separator)
	for !r.full() {
		cells, err := in.Read()
		if errors.Is(err, io.EOF) {
			break
		}
		if syntax, ok := errors.AsType[*csv.ParseError](err); ok {
			r.reject(head.number+syntax.StartLine, `a quote is out of place or never closed; `+
				`a cell that holds quotes must be in quotes, with its own doubled, as in "{""id"":1}"`)
			continue
		} else if err != nil {
			return err
		}
		line, _ := in.FieldPos(0)
		unended := in.InputOffset() == int64(len(head.below)) && !strings.HasSuffix(text, "\n")
		r.addCells(head.number+line, columns, cells, unended)
	}
	return nil
}

func (r *reader) addCells(number int, columns, cells []string, unended bool) {
	values := row{}
	for i, name := range columns[:min(len(columns), len(cells))] {
		if name != "" {
			values[name] = strings.TrimSpace(cells[i])
		}
	}
	// This undoes the guard that the export put on a name such as 1.10.
	if step, guarded := strings.CutPrefix(values["step"], "'"); guarded && cell(step) == values["step"] {
		values["step"] = step
	}
	_, hashErr := operate.ParseHash(values["hash"])
	short := len(cells) < len(columns) // some programs leave out the empty cells at the end
	switch {
	case hashErr != nil && isHeader(cells): // where two exports were joined
		if !slices.EqualFunc(columns, withoutBlankEnd(cells), func(name, heading string) bool { return name == r.column(heading) }) {
			r.reject(number, "it names other columns than the first header does")
		}
	case values.undecided() && hashErr != nil && !slices.ContainsFunc(cells, anyHash.MatchString): // a blank row, a note or a total
	case len(withoutBlankEnd(cells)) > len(columns):
		r.reject(number, "it has more cells than the header; a cell that holds the separator must be in quotes")
	case short && unended:
		r.reject(number, "it has fewer cells than the header and no line end, so the file may be cut short")
	case values.undecided() && (hashErr != nil || (short && hasStrayRuling(columns, cells))):
		r.reject(number, "its cells are not under their headings; look for a missing separator, or one of another kind")
	default:
		r.add(number, values)
	}
}

func hasStrayRuling(columns, cells []string) bool {
	for i, text := range cells {
		if columns[i] != "step" && parseRuling(text) != "" {
			return true
		}
	}
	return false
}
