package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/payonce/payonce/internal/visible"
)

// tabular is where a list's table goes: on a page, or into an export.
type tabular interface {
	row(cells ...any)
	body(title string, b *body)
}

// page is output for people. All that is put on it is escaped, also when stdout is a pipe,
// which often ends at a terminal.
type page struct{ w *tabwriter.Writer }

// row writes cells that line up with those of the neighbouring rows.
func (p page) row(cells ...any) {
	texts := make([]string, len(cells))
	for i, value := range cells {
		texts[i] = visible.Text(cmp.Or(cell(value), "-"))
	}
	fmt.Fprintln(p.w, strings.Join(texts, "\t"))
}

func (p page) line(format string, args ...any) {
	fmt.Fprintln(p.w, visible.Text(fmt.Sprintf(format, args...)))
}

// section starts a table, if it has any rows.
func (p page) section(rows int, headings ...any) {
	if rows > 0 {
		p.line("")
		p.row(headings...)
	}
}

// body prints stored bytes. It indents them, so that a stored line cannot pass for the command's own.
func (p page) body(title string, b *body) {
	if b == nil {
		return
	}
	p.line("")
	p.line("%s:", title)
	for line := range strings.Lines(string(*b)) {
		p.line("  | %s", strings.TrimSuffix(line, "\n"))
	}
}

func cell(value any) string {
	switch v := value.(type) {
	case *time.Time:
		if v == nil {
			return ""
		}
		return v.Format(time.RFC3339)
	case bool:
		if v {
			return "yes"
		}
		return "no"
	case *int:
		if v == nil {
			return ""
		}
		return fmt.Sprint(*v)
	}
	return fmt.Sprint(value)
}

// utcOrNil returns t in UTC, or nil for the zero time.
func utcOrNil(t time.Time) *time.Time {
	if t.IsZero() {
		return nil
	}
	return new(t.UTC())
}

// print writes result as JSON, or has draw describe it.
func (a *app) print(result any, draw func(page)) error {
	if !a.json {
		return drawOn(a.stdout, draw)
	}
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(result); err != nil {
		return err
	}
	_, err := io.WriteString(a.stdout, escapeJSON(out.String()))
	return err
}

func drawOn(w io.Writer, draw func(page)) error {
	var out bytes.Buffer
	p := page{tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)}
	draw(p)
	if err := p.w.Flush(); err != nil {
		return err
	}
	_, err := out.WriteTo(w)
	return err
}

// tell writes a line to stderr.
func (a *app) tell(format string, args ...any) {
	fmt.Fprintln(a.stderr, visible.Text(fmt.Sprintf(format, args...)))
}
