package sheet

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/payonce/payonce/hashing"
	"github.com/payonce/payonce/internal/operate"
)

const (
	maxFileBytes = 128 << 20 // room for the largest export, in UTF-16
	// maxLines bounds the work on a file of blank or bad lines. A cell may span several.
	maxLines = 10 * operate.MaxLimit
)

// Decisions is the content of a file of decisions.
type Decisions struct {
	// Lines are those with a decision or a problem, in the file's order.
	Lines []operate.DecisionLine
	// Undecided counts the records whose decision is empty.
	Undecided int
	// Ignored names the first few columns or fields that payonce does not know, in case one is misspelled.
	Ignored []string
}

// ReadDecisions reads CSV or JSON Lines. It returns an error only if the file as a whole cannot be used.
// No error or problem quotes a cell, which may hold a body or a raw key.
func ReadDecisions(file io.Reader) (Decisions, error) {
	text, err := readText(file, maxFileBytes)
	if err != nil {
		return Decisions{}, err
	}
	r := reader{decided: map[hashing.KeyHash]int{}}
	start := strings.TrimSpace(text)
	switch {
	case start == "":
		err = invalid("the file is empty")
	case strings.HasPrefix(text, "PK\x03\x04"), strings.HasPrefix(text, "\xd0\xcf\x11\xe0"):
		err = invalid("the file is a workbook or an archive; save it as CSV UTF-8")
	case !isText(text):
		r.rejectEncoding(text)
	case start[0] == '{':
		r.readJSONLines(text)
	case start[0] == '[' && strings.HasPrefix(strings.TrimSpace(start[1:]), "{"):
		err = invalid("the file is a JSON array; JSON Lines has one object on each line, as jq -c '.[]' writes it")
	default:
		err = r.readCSV(text)
	}
	if r.full() {
		err = invalid("the file has more than %d rows; split it", operate.MaxLimit)
	}
	if err != nil {
		return Decisions{}, err
	}
	return r.Decisions, nil
}

// readText returns the file with \n ending its lines. A byte order mark says if it is UTF-16.
func readText(file io.Reader, maxBytes int64) (string, error) {
	limited := &io.LimitedReader{R: file, N: maxBytes + 1}
	decoded, err := io.ReadAll(transform.NewReader(limited, unicode.BOMOverride(transform.Nop)))
	switch {
	case err != nil:
		return "", invalid("%v", err)
	case limited.N == 0:
		return "", invalid("the file is over %d MiB; split it", maxBytes>>20)
	}
	text := strings.ReplaceAll(strings.ReplaceAll(string(decoded), "\r\n", "\n"), "\r", "\n")
	if strings.Count(text, "\n") > maxLines {
		return "", invalid("the file has more than %d lines; split it", maxLines)
	}
	return text, nil
}

// isText is false for invalid UTF-8, for the replacement character that an earlier misreading leaves,
// and for the zero bytes of UTF-16 without a mark.
func isText(text string) bool {
	return !strings.ContainsRune(text, utf8.RuneError) && !strings.ContainsRune(text, 0)
}

func invalid(format string, args ...any) *operate.Error {
	return &operate.Error{Kind: operate.Invalid, Text: fmt.Sprintf(format, args...)}
}

// reader collects the lines of either format.
type reader struct {
	Decisions
	decided map[hashing.KeyHash]int // the line of each record's decision
}

func (r *reader) full() bool { return len(r.Lines)+r.Undecided > operate.MaxLimit }

func (r *reader) reject(number int, format string, args ...any) {
	r.Lines = append(r.Lines, operate.DecisionLine{Number: number, Problem: invalid(format, args...)})
}

func (r *reader) rejectEncoding(text string) {
	for i, line := range strings.Split(text, "\n") {
		switch {
		case r.full():
			return
		case !utf8.ValidString(line) || strings.ContainsRune(line, 0):
			r.reject(i+1, "it is not UTF-8; it may be Windows-1252, or UTF-16 without a byte order mark, so save the file as CSV UTF-8")
		case !isText(line):
			r.reject(i+1, "it has the character U+FFFD, left where a program misread a letter; type that letter again")
		}
	}
}

func (r *reader) add(number int, cells row) {
	if cells.undecided() {
		r.Undecided++
		return
	}
	line, problem := cells.decision()
	if first, repeated := r.decided[line.Hash]; repeated && problem == nil {
		problem = invalid("line %d has a decision for the same hash; a record takes one at a time", first)
	} else if problem == nil {
		r.decided[line.Hash] = number
	}
	line.Number, line.Problem = number, problem
	r.Lines = append(r.Lines, line)
}

// column returns the name of a column or field as a row has it. It is empty for one that is not read.
func (r *reader) column(heading string) string {
	name := letters(heading)
	if slices.Contains(readColumns(), name) || name == resourceColumn || name == keyColumn {
		return name
	}
	exported := slices.ContainsFunc(recordColumns(), func(column string) bool { return letters(column) == name })
	heading = strings.TrimSpace(heading)
	if !exported && heading != "" && len(r.Ignored) < 20 && !slices.Contains(r.Ignored, heading) {
		r.Ignored = append(r.Ignored, heading)
	}
	return ""
}

// letters keeps a word's ASCII letters and digits, in lower case. That also drops what Windows
// PowerShell's > makes of an export's byte order mark.
func letters(word string) string {
	return strings.Map(func(r rune) rune {
		if (r < 'a' || r > 'z') && (r < '0' || r > '9') {
			return -1
		}
		return r
	}, strings.ToLower(word))
}
