package console

import (
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/payonce/payonce/internal/visible"
)

// This file has the pieces that pages are made of. The templates know these, and nothing of payments.

// tone is how worrying something is. It is a class in the style sheet, and never the only sign.
type tone string

const (
	plain tone = "plain"
	good  tone = "good"
	warn  tone = "warn"
	bad   tone = "bad"
)

type link struct {
	Text, Href string
	Current    bool
}

// cell is a value in a table or a list of facts.
type cell struct {
	Text, Href string
	// Note goes below it, in smaller type.
	Note string
	// Badge, if set, draws it as one. Code is for ids, and Number aligns it to the right.
	Badge        tone
	Code, Number bool
	// Time keeps it on one line.
	Time bool
}

type table struct {
	Heading string
	Columns []string
	Rows    []row
	// Picks gives the rows a column of check boxes.
	Picks bool
}

type row struct {
	// Pick is the value of its check box, or empty if it has none.
	Pick  string
	Cells []cell
}

func (t *table) add(cells ...cell) { t.Rows = append(t.Rows, row{Cells: cells}) }

// Number reports whether a column holds numbers, so that its heading is aligned with them.
func (t table) Number(column int) bool { return len(t.Rows) > 0 && t.Rows[0].Cells[column].Number }

// tableOf has one row for each item.
func tableOf[T any](heading string, columns []string, items []T, toRow func(T) row) table {
	t := table{Heading: heading, Columns: columns}
	for _, item := range items {
		t.Rows = append(t.Rows, toRow(item))
	}
	return t
}

type fact struct {
	Name  string
	Value cell
}

// notice is the paragraph that a page starts with.
type notice struct {
	Tone                  tone
	Headline, Why, Advice string
}

// moment is one entry of a timeline.
type moment struct {
	At time.Time
	// When is At for people. A moment that has no time of its own leaves it empty.
	When         cell
	Tone         tone
	Title, Text  string
	Key          fact // a downstream key
	Link, Action link
}

// body is stored bytes, or the reason why they are missing.
type body struct {
	Heading, Text, Note string
}

// detail is the page of one record, event, message, payment or payout.
type detail struct {
	Kind, ID   string
	State      cell
	Notice     notice
	Actions    []link
	Facts      []fact
	Timeline   []moment
	Tables     []table
	BodiesLink link
	Bodies     []body
}

// maxShownBytes keeps a page light. A stored response may have 8 MiB, and a payload 25.
const maxShownBytes = 256 << 10

func bodyOf(heading string, stored []byte) body {
	b := body{Heading: heading, Text: string(stored[:min(len(stored), maxShownBytes)])}
	switch {
	case len(stored) == 0:
		b.Note = "It is empty."
	case len(stored) > maxShownBytes:
		b.Note = fmt.Sprintf("These are the first 256 KiB of %s bytes. The payonce command prints them all.", count(len(stored)))
	}
	return b
}

func words(text string) cell { return cell{Text: text} }

func code(text, href string) cell { return cell{Text: text, Href: href, Code: true} }

func badge[T ~string](text T, t tone) cell {
	return cell{Text: strings.ReplaceAll(string(text), "_", " "), Badge: t}
}

func number(n int) cell { return cell{Text: count(n), Number: true} }

// amount stays in minor units. Providers disagree on how many decimals some currencies have, so a
// decimal point could be wrong by a factor of 100.
func amount(minor int64) cell { return cell{Text: strconv.FormatInt(minor, 10), Number: true} }

func (v *visit) when(t time.Time) cell {
	if t.IsZero() {
		return cell{}
	}
	note := span(v.now.Sub(t)) + " ago"
	if t.After(v.now) {
		note = "in " + span(t.Sub(v.now))
	}
	return cell{Text: t.UTC().Format(time.DateTime), Note: note, Time: true}
}

// span rounds down, to a unit that a person would use.
func span(d time.Duration) string {
	const day = 24 * time.Hour
	switch {
	case d < 2*time.Minute:
		return fmt.Sprintf("%d s", max(d, 0)/time.Second)
	case d < 2*time.Hour:
		return fmt.Sprintf("%d min", d/time.Minute)
	case d < 2*day:
		return fmt.Sprintf("%d h", d/time.Hour)
	}
	return fmt.Sprintf("%d days", d/day)
}

// count groups the digits of a number that is not negative.
func count(n int) string {
	if n < 1000 {
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%s,%03d", count(n/1000), n%1000)
}

func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return count(n) + " " + noun + "s"
}

func capital(text string) string {
	first, size := utf8.DecodeRuneInString(text)
	if first == utf8.RuneError {
		return text
	}
	return string(unicode.ToUpper(first)) + text[size:]
}

// sentence turns the text of an error or a warning into one.
func sentence(text string) string {
	if text == "" {
		return ""
	}
	return visible.Text(capital(strings.TrimSuffix(text, ".")) + ".")
}

// visibleLines is visible.Text for text whose line ends and tabs are layout.
func visibleLines(text string) string {
	lines := strings.Split(strings.ReplaceAll(text, "\r\n", "\n"), "\n")
	for i, line := range lines {
		lines[i] = visible.Text(strings.ReplaceAll(line, "\t", "    "))
	}
	return strings.Join(lines, "\n")
}
