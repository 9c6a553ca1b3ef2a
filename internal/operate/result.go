package operate

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"reflect"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/payonce/payonce/hashing"
	"github.com/payonce/payonce/internal/db"
	"github.com/payonce/payonce/records"
)

// cleanResult checks a step's result as an operator wrote it, and returns it without its layout. Its
// errors name a line and quote nothing, since a result may be personal.
func cleanResult(text []byte) (json.RawMessage, error) {
	tooLarge := Invalid.errorf("the result is over 1 MiB")
	if len(text) > maxBodyBytes {
		return nil, tooLarge
	}
	text = withoutByteOrderMark(text)
	switch {
	case !isUTF8Text(text):
		return nil, Invalid.errorf("the result %s", notUTF8)
	case len(bytes.TrimSpace(text)) == 0:
		return nil, Invalid.errorf("the result is empty")
	case !json.Valid(text):
		return nil, Invalid.errorf("the result is not valid JSON%s", ExplainJSON(text))
	}
	var compact bytes.Buffer
	if err := json.Compact(&compact, text); err != nil {
		return nil, err
	}
	if compact.Len() > records.MaxResultBytes {
		return nil, tooLarge
	}
	return compact.Bytes(), nil
}

// ExplainJSON says where and why text is not JSON, in words that follow "is not valid JSON". It quotes
// nothing.
func ExplainJSON(text []byte) string {
	at := 0
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(text, new(json.RawMessage))); ok {
		at = max(int(syntax.Offset)-1, 0)
	}
	cure := "it must be one value, with text in double quotes, and no comments or trailing commas"
	if bytes.HasPrefix(text[at:], []byte("“")) || bytes.HasPrefix(text[at:], []byte("”")) || bytes.HasPrefix(text[at:], []byte("„")) {
		cure = "it has curly quotes; use straight ones"
	} else if bytes.HasPrefix(text[at:], []byte("\u00a0")) {
		cure = "it has a non-breaking space, as in text copied from a web page"
	}
	if !bytes.Contains(text, []byte("\n")) {
		return ": " + cure
	}
	return fmt.Sprintf(" at its line %d: %s", 1+bytes.Count(text[:at], []byte("\n")), cure)
}

// exampleSQL looks for a result of the same route and step among the newest settled records only, so
// that its cost does not grow with the table.
const exampleSQL = `
SELECT key_hash FROM (
	SELECT key_hash, route, expires_at FROM payonce.idempotency_records WHERE expires_at IS NOT NULL ORDER BY expires_at DESC LIMIT 10000) r
WHERE route = $1 AND EXISTS (
	SELECT FROM payonce.idempotency_steps s WHERE s.key_hash = r.key_hash AND s.name = $2 AND s.result IS NOT NULL OFFSET 0)
ORDER BY expires_at DESC LIMIT 1`

type routeStep struct{ route, step string }

// example is a result that the handler stored. Its result is nil if there is none.
type example struct {
	hash   hashing.KeyHash
	result []byte
}

// examples remembers the searches, so that a file of decisions costs one for each route and step.
type examples map[routeStep]example

func (s *Service) findExample(ctx context.Context, of routeStep, known examples) (example, error) {
	found, ok := known[of]
	if ok {
		return found, nil
	}
	var hash []byte
	err := db.Read(ctx, s.pool, func(b *pgx.Batch) { b.Queue(exampleSQL, of.route, db.Text(of.step)).QueryRow(db.Into(&hash)) })
	if err == nil {
		copy(found.hash[:], hash)
		found.result, err = s.store.StepResult(ctx, found.hash, of.step)
	}
	switch {
	case errors.Is(err, pgx.ErrNoRows), errors.Is(err, records.ErrNotFound), errors.Is(err, records.ErrUnreadable):
		found = example{}
	case err != nil:
		return example{}, err
	}
	known[of] = found
	return found, nil
}

// checkShape compares a result with the example. The likely mistake is to give the provider's own
// response. The handler would then decode none of its fields, without an error, and go on with an
// empty value.
func (e example) checkShape(result json.RawMessage) []Warning {
	switch {
	case e.result == nil:
		return []Warning{{Text: "there is no recent result of this step to compare with; " +
			"this one must be the JSON of the handler's own type, which may not be what the provider returns."}}
	case sameShape(result, e.result):
		return nil
	}
	return []Warning{{Code: CodeOtherShape, Text: fmt.Sprintf(
		"the result has other fields or types than this step's result in record %s, and the handler may misread it.", e.hash)}}
}

// checkNumbers looks for a whole number written as 1250.0 or 1.25e3, as pandas and spreadsheets do.
func checkNumbers(result json.RawMessage) []Warning {
	tokens := json.NewDecoder(bytes.NewReader(result))
	tokens.UseNumber()
	for {
		token, err := tokens.Token()
		if err != nil { // the result is valid, so this is its end
			return nil
		}
		number, _ := token.(json.Number)
		if value, err := number.Float64(); err == nil && value == math.Trunc(value) && strings.ContainsAny(string(number), ".eE") {
			return []Warning{{Text: "the result has a whole number with a point or an exponent, which the handler cannot read into an integer."}}
		}
	}
}

// sameShape reports whether two JSON values have the same type, and if they are objects, fields of
// the same names and shapes. A null fits any shape.
func sameShape(a, b json.RawMessage) bool {
	var first, second any
	return json.Unmarshal(a, &first) == nil && json.Unmarshal(b, &second) == nil && alike(first, second)
}

func alike(a, b any) bool {
	first, isObject := a.(map[string]any)
	second, alsoObject := b.(map[string]any)
	if isObject && alsoObject {
		return maps.EqualFunc(first, second, alike)
	}
	return a == nil || b == nil || reflect.TypeOf(a) == reflect.TypeOf(b)
}
