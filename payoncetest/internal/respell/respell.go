// Package respell writes a request's body as another serializer might, without changing its fingerprint.
package respell

import (
	"bytes"
	"encoding/json"
	"net/url"
	"slices"
	"strings"

	"github.com/payonce/payonce/hashing"
)

// Body returns body in another spelling, or false if payonce would take no other for the same request.
//
// JSON gets its members in reverse order, spaces, "\/" for "/" as in Swift, and 1250.0 for 1250 as in Gson.
// A form gets its names in another order, and %20 for its spaces.
func Body(contentType string, body []byte) ([]byte, bool) {
	other := []byte(form(string(body)))
	if json.Valid(body) {
		other = []byte(value(bytes.TrimSpace(body)))
	}
	was, wasErr := hashing.Request{ContentType: contentType, Body: body}.Fingerprint("")
	is, isErr := hashing.Request{ContentType: contentType, Body: other}.Fingerprint("")
	return other, wasErr == nil && isErr == nil && was == is && !bytes.Equal(other, body)
}

// value respells valid JSON, so the decoder cannot fail.
func value(text json.RawMessage) string {
	switch text[0] {
	case '[':
		var elements []json.RawMessage
		_ = json.Unmarshal(text, &elements)
		parts := make([]string, len(elements))
		for i, element := range elements {
			parts[i] = value(element)
		}
		return "[ " + strings.Join(parts, ", ") + " ]"
	case '{':
		return object(text)
	case '"':
		return strings.NewReplacer(`\\`, `\\`, `\/`, `\/`, `/`, `\/`).Replace(string(text))
	case 't', 'f', 'n':
		return string(text)
	}
	if bytes.ContainsAny(text, ".eE") {
		return string(text)
	}
	return string(text) + ".0"
}

func object(text json.RawMessage) string {
	decoder := json.NewDecoder(bytes.NewReader(text))
	_, _ = decoder.Token()
	var members []string
	for decoder.More() {
		start := decoder.InputOffset()
		_, _ = decoder.Token()
		name := bytes.Trim(text[start:decoder.InputOffset()], ", \t\r\n")
		var member json.RawMessage
		_ = decoder.Decode(&member)
		members = append(members, string(name)+": "+value(member))
	}
	slices.Reverse(members)
	return "{ " + strings.Join(members, ", ") + " }"
}

// form keeps the values of one name in their order, which is part of their meaning.
func form(body string) string {
	pairs := strings.Split(body, "&")
	name := func(pair string) string {
		escaped, _, _ := strings.Cut(pair, "=")
		plain, _ := url.QueryUnescape(escaped)
		return plain
	}
	slices.SortStableFunc(pairs, func(a, b string) int { return strings.Compare(name(b), name(a)) })
	return strings.ReplaceAll(strings.Join(pairs, "&"), "+", "%20")
}
