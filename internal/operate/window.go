package operate

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payonce/payonce/internal/db"
)

const (
	// WindowSize is the most rows in a [Window].
	WindowSize = 50
	// ScanSize is the most finished rows that are read to fill one. An index for each filter would slow
	// every payment down, and could not be added to a large table without locking it.
	ScanSize = 100_000

	damagedCursor = "the link to this page is damaged; go back to the first page"
)

// Window is a part of a list. Its cost does not depend on how many rows have finished, so a filter that
// matches few of them may leave it short, or empty, before the list has ended.
type Window[T any] struct {
	Items []T
	// Next is the cursor of the following window, or empty at the end.
	Next string
}

// position is a place in a list: in which of its parts, and after which row. A zero row is the part's start.
type position struct {
	Part int       `json:"p,omitzero"`
	At   time.Time `json:"t,omitzero"`
	Key  [2]string `json:"k"`
}

func (p position) cursor() string {
	encoded, _ := json.Marshal(p) // it fails only for a year that Postgres did not give
	return base64.RawURLEncoding.EncodeToString(encoded)
}

func parseCursor(cursor string, parts int) (p position, err error) {
	if cursor == "" {
		return p, nil
	}
	encoded, err := base64.RawURLEncoding.DecodeString(cursor)
	if err != nil || json.Unmarshal(encoded, &p) != nil || p.Part < 0 || p.Part >= parts {
		return p, Invalid.errorf(damagedCursor)
	}
	p.Key = [2]string{db.Text(p.Key[0]), db.Text(p.Key[1])}
	return p, nil
}

// part returns up to size rows that follow a position. next is nil once it has no more.
type part[T any] func(after position, size int) (rows []T, next *position, err error)

// browse fills one window from parts that follow each other.
func browse[T any](cursor string, parts ...part[T]) (w Window[T], err error) {
	at, err := parseCursor(cursor, len(parts))
	if err != nil {
		return w, err
	}
	for ; at.Part < len(parts); at = (position{Part: at.Part + 1}) {
		if len(w.Items) == WindowSize {
			w.Next = at.cursor()
			break
		}
		rows, next, err := parts[at.Part](at, WindowSize-len(w.Items))
		if err != nil {
			return Window[T]{}, err
		}
		w.Items = append(w.Items, rows...)
		if next != nil {
			next.Part = at.Part
			w.Next = next.cursor()
			break
		}
	}
	return w, nil
}

// listed makes a part of a list that an index serves. place gives a row's position.
func listed[T any](fetch func(after position, size int) ([]T, error), place func(T) position) part[T] {
	return func(after position, size int) ([]T, *position, error) {
		rows, err := fetch(after, size+1) // one more shows whether the part goes on
		if err != nil || len(rows) <= size {
			return rows, nil, err
		}
		return rows[:size], new(place(rows[size-1])), nil
	}
}

// scanSQL returns the wanted rows among the first ScanSize of a query, and the last of those if it gets
// that far. Postgres reads the inner query only until the outer limit is met.
const scanSQL = `SELECT at, key0, key1, wanted, n = %[2]d FROM (
	SELECT *, row_number() OVER () AS n FROM (%[1]s LIMIT %[2]d) walked) numbered
WHERE wanted OR n = %[2]d LIMIT @size`

// scan is a walk along an index, for a filter that has none of its own.
type scan[T any] struct {
	// sql selects at, key0, key1 and wanted, in the index's order, from after @at, @key0 and @key1.
	sql  string
	args pgx.NamedArgs
	// read returns a wanted row. It reports false if the row has gone since.
	read func(position) (T, bool, error)
}

type scannedRow struct {
	At           time.Time
	Key0, Key1   string
	Wanted, Last bool
}

func (s scan[T]) part(ctx context.Context, pool db.Pool, scanSize int) part[T] {
	return func(after position, size int) (rows []T, next *position, err error) {
		if after.At.IsZero() {
			after.At = time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)
		}
		s.args["at"], s.args["key0"], s.args["key1"], s.args["size"] = after.At, after.Key[0], after.Key[1], size+1
		var found []scannedRow
		err = db.Read(ctx, pool, func(b *pgx.Batch) {
			// Any plan that sorts, or uses a bitmap, reads the whole table before its first row.
			db.QueueBitmapScansOff(b)
			b.Queue(`SET LOCAL enable_sort = off`)
			b.Queue(fmt.Sprintf(scanSQL, s.sql, scanSize), s.args).Query(db.Collect(&found, pgx.RowToStructByPos[scannedRow]))
		})
		if strings.HasPrefix(db.Code(err), "22") { // Postgres could not read a value
			return nil, nil, Invalid.errorf(damagedCursor)
		}
		if err != nil {
			return nil, nil, fmt.Errorf("list finished rows: %w", err)
		}
		for i, row := range found[:min(len(found), size)] {
			at := position{At: row.At, Key: [2]string{row.Key0, row.Key1}}
			if row.Last || (i == size-1 && len(found) > size) {
				next = &at
			}
			if !row.Wanted {
				continue
			}
			item, exists, err := s.read(at)
			if err != nil {
				return nil, nil, err
			}
			if exists {
				rows = append(rows, item)
			}
		}
		return rows, next, nil
	}
}

// timeOrNull leaves a bound open if it is zero.
func timeOrNull(t time.Time) *time.Time {
	if t.IsZero() {
		return nil
	}
	return &t
}

func checkSpan(since, before time.Time) error {
	if !since.IsZero() && !before.IsZero() && before.Before(since) {
		return Invalid.errorf("the span of time ends before it begins")
	}
	return nil
}
