package main

import (
	"encoding/json"
	"fmt"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/payonce/payonce/internal/visible"
)

// escapeJSON does what visible.Text does to encoded JSON, and keeps its meaning.
func escapeJSON(encoded string) string {
	var out strings.Builder
	for _, r := range encoded {
		if r == '\n' || visible.Shows(r) {
			out.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&out, `\u%04x`, unit)
		}
	}
	return out.String()
}

// body is stored bytes. A JSON string cannot hold all of them.
type body []byte

func (b body) MarshalJSON() ([]byte, error) {
	if utf8.Valid(b) {
		return json.Marshal(map[string]string{"text": string(b)})
	}
	return json.Marshal(map[string][]byte{"base64": b})
}
