package main

import (
	"errors"
	"slices"

	"github.com/alecthomas/kong"

	"github.com/payonce/payonce/internal/operate"
	"github.com/payonce/payonce/internal/sheet"
)

type limitFlag struct {
	Limit limit `default:"100" help:"Most rows to take, up to 100000 (${default})."`
}

// listFlags belong to every command that only lists.
type listFlags struct {
	CSV bool `name:"csv" help:"Print CSV for a spreadsheet. The limit is then 100000, unless you give one."`
	limitFlag
}

// AfterApply is called by the parser. It lifts the default limit, since nobody wants part of an export.
func (f *listFlags) AfterApply(parsed *kong.Context) error {
	given := func(name string) bool {
		return slices.ContainsFunc(parsed.Path, func(p *kong.Path) bool { return p.Flag != nil && p.Flag.Name == name })
	}
	if f.CSV && (given("json") || given("bodies")) {
		return errors.New("--csv cannot be used with --json or --bodies")
	}
	if f.CSV && !given("limit") {
		f.Limit = operate.MaxLimit
	}
	return nil
}

type limit int

func (l limit) Validate() error {
	if l < 1 || l > operate.MaxLimit {
		return errors.New("must be from 1 to 100000")
	}
	return nil
}

// listing is the first rows of a selection.
type listing[T any] struct {
	Items []T  `json:"items"`
	More  bool `json:"more"`
}

func viewPage[Row, T any](rows operate.Page[Row], view func(Row) T) listing[T] {
	return listing[T]{Items: views(rows.Items, view), More: rows.More}
}

func (l listing[T]) draw(p page, noun string, table func(tabular, []T)) {
	if len(l.Items) == 0 {
		p.line("No %s.", noun)
		return
	}
	table(p, l.Items)
	if l.More {
		p.line("There are more than these %d; raise --limit.", len(l.Items))
	}
}

func (l listing[T]) print(a *app, flags listFlags, noun string, table func(tabular, []T)) error {
	if !flags.CSV {
		return a.print(l, func(p page) { l.draw(p, noun, table) })
	}
	var rows csvRows
	table(&rows, l.Items)
	if err := sheet.Write(a.stdout, rows); err != nil {
		return err
	}
	a.reportExport(len(l.Items), l.More, noun)
	return nil
}

// reportExport writes to stderr, since nobody sees stdout when it is a file.
func (a *app) reportExport(rows int, more bool, noun string) {
	if more {
		a.tell("Warning: THE EXPORT IS INCOMPLETE. It has only the first %d %s; raise --limit, or narrow the filters.", rows, noun)
	} else {
		a.tell("Exported %d %s.", rows, noun)
	}
}

// csvRows collects a table for an export.
type csvRows [][]any

func (r *csvRows) row(cells ...any) {
	for i, value := range cells {
		switch value.(type) {
		case int, int64: // they stay numbers
		default:
			cells[i] = cell(value)
		}
	}
	*r = append(*r, cells)
}

// An export never has bodies.
func (*csvRows) body(string, *body) {}

// viewOrNil converts a row that may be missing.
func viewOrNil[Row, T any](row *Row, view func(Row) T) *T {
	if row == nil {
		return nil
	}
	return new(view(*row))
}

// views converts rows. It never returns nil, which JSON would print as null.
func views[Row, T any](rows []Row, view func(Row) T) []T {
	out := make([]T, len(rows))
	for i, row := range rows {
		out[i] = view(row)
	}
	return out
}
