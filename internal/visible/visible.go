// Package visible makes stored text safe to show to an operator, on a terminal or a page.
package visible

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Text spells out what a terminal or a browser would obey or hide: control and bidirectional characters,
// other invisible ones, and bytes that are not UTF-8.
func Text(text string) string {
	var out strings.Builder
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		if Shows(r) && (r != utf8.RuneError || size > 1) {
			out.WriteString(text[:size])
		} else {
			out.WriteString(strings.Trim(strconv.QuoteToASCII(text[:size]), `"`))
		}
		text = text[size:]
	}
	return out.String()
}

// Shows reports whether r is safe to show as it is. Some letters and marks count as printable, and yet
// draw nothing.
func Shows(r rune) bool {
	return unicode.IsPrint(r) && !unicode.In(r, unicode.Other_Default_Ignorable_Code_Point, unicode.Variation_Selector)
}
