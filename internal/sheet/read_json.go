package sheet

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/payonce/payonce/internal/operate"
)

func (r *reader) readJSONLines(text string) {
	for i, line := range strings.Split(text, "\n") {
		if r.full() {
			return
		}
		// Files that were joined have a byte order mark at each seam.
		line = strings.TrimSpace(strings.TrimPrefix(line, "\uFEFF"))
		if line == "" {
			continue
		}
		values, problem := r.parseObject([]byte(line))
		if problem != nil {
			r.reject(i+1, "%s", problem.Text)
		} else {
			r.add(i+1, values)
		}
	}
}

func (r *reader) parseObject(line []byte) (row, *operate.Error) {
	var fields map[string]jsontext.Value
	err := json.Unmarshal(line, &fields)
	switch {
	case errors.Is(err, jsontext.ErrDuplicateName):
		return nil, invalid("an object has two fields of the same name")
	case err != nil || fields == nil:
		return nil, invalid("it is not a whole JSON object on one line%s", operate.ExplainJSON(line))
	}
	values := row{}
	for _, field := range slices.Sorted(maps.Keys(fields)) {
		name := r.column(field)
		if name == "" {
			continue
		}
		if _, repeated := values[name]; repeated {
			return nil, invalid("two fields are named %s", name)
		}
		text, problem := asCell(name, fields[field])
		if problem != nil {
			return nil, problem
		}
		values[name] = text
	}
	return values, nil
}

// asCell returns a field as a CSV file would have it.
func asCell(name string, value jsontext.Value) (string, *operate.Error) {
	var text string
	isString := json.Unmarshal(value, &text) == nil // or null
	switch {
	case isString && text == "":
		return "", nil
	case isString && name == "result":
		// Stored as it stands, this would be a string, which a handler that wants an object can never read.
		if inner := jsontext.Value(text); inner.IsValid() && (inner.Kind() == '{' || inner.Kind() == '[') {
			return "", invalid("the result is a string that holds JSON; write the value itself, without quotes around it")
		}
	case isString && name == "body":
		return text, nil
	case isString:
		return strings.TrimSpace(text), nil
	case name == "headers":
		var lines []string
		if json.Unmarshal(value, &lines) != nil {
			return "", invalid(`headers must be a list such as ["Location: /payouts/1"]`)
		}
		return strings.Join(lines, "\n"), nil
	}
	if err := value.Compact(); err != nil {
		return "", invalid("the %s is not valid JSON", name)
	}
	return string(value), nil
}
