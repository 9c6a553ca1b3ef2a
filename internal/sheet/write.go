// Package sheet writes lists as CSV for a spreadsheet, and reads the decisions that an operator has
// added to a list of records.
package sheet

import (
	"encoding/csv"
	"fmt"
	"io"
	"regexp"
	"strings"
	"time"

	"github.com/payonce/payonce/internal/visible"
)

// These are compiled once, since an export may have a million cells.
var (
	// formula also matches after a semicolon, where a spreadsheet in many countries starts a new cell.
	formula = regexp.MustCompile(`(^|;)([ "]*[-=+@－＝＋＠])`)
	// numeric is text that a spreadsheet may take for a number or a date, and then round or respell.
	numeric = regexp.MustCompile(`^ *[0-9.(][-+0-9eE.,:/%() ]*$`)
	// smallInteger is the numeric text that it shows and saves unchanged.
	smallInteger = regexp.MustCompile(`^(0|[1-9][0-9]{0,10})$`)
)

// Write writes rows as CSV. An int or an int64 becomes a number, a time becomes RFC 3339 in UTC, and
// any other value becomes text that a spreadsheet will neither run nor change.
func Write(w io.Writer, rows [][]any) error {
	// Without a byte order mark, Excel reads and saves the file in a local code page.
	if _, err := io.WriteString(w, "\uFEFF"); err != nil {
		return err
	}
	out := csv.NewWriter(w)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, value := range row {
			cells[i] = cell(value)
		}
		if err := out.Write(cells); err != nil {
			return err
		}
	}
	out.Flush()
	return out.Error()
}

func cell(value any) string {
	switch v := value.(type) {
	case int, int64:
		return fmt.Sprint(v)
	case time.Time:
		if v.IsZero() {
			return ""
		}
		return v.UTC().Format(time.RFC3339)
	}
	// The reader takes a replacement character for damage to the file.
	text := strings.ReplaceAll(visible.Text(fmt.Sprint(value)), "\uFFFD", `\ufffd`)
	if numeric.MatchString(text) && !smallInteger.MatchString(text) {
		return "'" + text
	}
	return formula.ReplaceAllString(text, "$1'$2")
}
