package operate

import (
	"bytes"
	"encoding/hex"
	"io"
	"regexp"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/payonce/payonce/hashing"
)

const notUTF8 = "is not UTF-8 text; it may be Windows-1252 or UTF-16, so save it as UTF-8"

// readInput returns what the operator typed, or the file's content if there is a file. It reads one
// byte more than maxBodyBytes at most, so that the caller can tell that a file is too large.
func readInput(typed []byte, open func() (io.ReadCloser, error)) ([]byte, error) {
	if open == nil {
		return typed, nil
	}
	file, err := open()
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, maxBodyBytes+1))
}

// withoutByteOrderMark drops the mark that Windows editors add.
func withoutByteOrderMark(text []byte) []byte { return bytes.TrimPrefix(text, []byte("\uFEFF")) }

// isUTF8Text looks for zero bytes too, because ASCII saved as UTF-16 is also valid UTF-8.
func isUTF8Text(text []byte) bool { return utf8.Valid(text) && bytes.IndexByte(text, 0) < 0 }

// Unwrap removes what copying and pasting leaves around a value: spaces, invisible characters and
// quotes. It is for values that cannot begin or end with those.
func Unwrap(text string) string {
	return strings.TrimFunc(text, func(r rune) bool {
		return unicode.In(r, unicode.White_Space, unicode.Cf, unicode.Quotation_Mark) || r == '`'
	})
}

// ParseHash reads a record's hash as a person pasted it. Its error does not quote the text, which may
// be a raw key.
func ParseHash(text string) (hashing.KeyHash, error) {
	// psql prints \x before the digits.
	hash, err := hashing.ParseKeyHash(strings.TrimPrefix(Unwrap(text), `\x`))
	if err != nil {
		return hash, Invalid.errorf("a hash is 64 hexadecimal digits")
	}
	return hash, nil
}

// bareVersion drops what surrounds a pasted version, and the letter that an export puts before it.
func bareVersion(text string) string { return strings.TrimPrefix(strings.ToLower(Unwrap(text)), "v") }

// IsVersion reports whether text is spelled as a record's version is.
func IsVersion(text string) bool {
	digits, err := hex.DecodeString(bareVersion(text))
	return err == nil && len(digits) == 6
}

// ParseTime reads RFC 3339, a date alone, or a date and a time such as "2026-01-02 15:04". Without a
// zone, it is in UTC. Blank text gives the zero time, which no filter applies.
func ParseTime(text string) (time.Time, error) {
	text = strings.ToUpper(strings.Join(strings.Fields(Unwrap(text)), " "))
	if text == "" {
		return time.Time{}, nil
	}
	if date := regexp.MustCompile(`^\d\d?[-/.]\d\d?[-/.]\d{2,4}`).FindString(text); date != "" {
		return time.Time{}, Invalid.errorf("the date %s is ambiguous, since countries order the day and the month differently; "+
			"write the year, the month and then the day, as in 2026-01-31", date)
	}
	text = strings.ReplaceAll(strings.TrimSpace(strings.TrimSuffix(text, "UTC")), "/", "-")
	for _, clock := range []string{"", "T15:04:05", "T15:04", " 15:04:05", " 15:04"} {
		for _, zone := range []string{"", "Z07:00", "Z0700", "Z07", " Z07:00", " Z0700"} {
			if clock == "" && zone != "" { // the 15 of 2026-01-02-15 is no zone
				break
			}
			if t, err := time.Parse("2006-1-2"+clock+zone, text); err == nil {
				return t.UTC(), nil
			}
		}
	}
	return time.Time{}, Invalid.errorf("that is not a time such as 2026-01-31, 2026-01-31 15:04 (in UTC) or 2026-01-31T15:04:05+01:00")
}
