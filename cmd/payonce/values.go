package main

import (
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/alecthomas/kong"

	"github.com/payonce/payonce/internal/operate"
)

// This file reads arguments as people type and paste them.

// valueMapper has the parser read every flag of type T with parse.
func valueMapper[T any](parse func(string) (T, error)) kong.Option {
	return kong.TypeMapper(reflect.TypeFor[T](), kong.MapperFunc(func(ctx *kong.DecodeContext, target reflect.Value) error {
		var text string
		if err := ctx.Scan.PopValueInto("value", &text); err != nil {
			return err
		}
		value, err := parse(operate.Unwrap(text))
		target.Set(reflect.ValueOf(value))
		return err
	}))
}

// parseTime refuses blank text, since a shell variable that is not set must not widen a selection.
func parseTime(text string) (time.Time, error) {
	if text == "" {
		return time.Time{}, errors.New("the time is empty")
	}
	return operate.ParseTime(text)
}

func parseDuration(text string) (time.Duration, error) {
	duration, err := time.ParseDuration(text)
	if err != nil {
		return 0, errors.New("a duration is a number and the unit ms, s, m or h, with no space, such as 90s, 1h30m or 48h")
	}
	return duration, nil
}

// parseNumber reads decimal. The parser's own would take 0100 for octal.
func parseNumber[T ~int](text string) (T, error) {
	n, err := strconv.Atoi(strings.ReplaceAll(text, "_", ""))
	if err != nil {
		return 0, errors.New("must be a whole number, with no commas or points")
	}
	return T(n), nil
}

func hasLongDash(arg string) bool {
	return strings.HasPrefix(arg, "–") || strings.HasPrefix(arg, "—")
}

// runNoting runs the command, and points out the names and ids that may not be what the operator meant.
// They are never cleaned, since a stored one may begin or end with anything.
func (a *app) runNoting(selected *kong.Context) error {
	named := false
	for _, part := range selected.Path {
		name, texts := exactValues(part)
		for _, text := range texts {
			named = true
			a.warnIfWrapped(name, text)
		}
	}
	err := selected.Run(a)
	if err == nil || !named {
		return err
	}
	if code, message := explain(err); code == exitNotFound {
		return code.because("%s (names and ids must match exactly, in letter case too)", message)
	}
	return err
}

// exactValues returns an argument's values if they are compared with stored text.
func exactValues(part *kong.Path) (name string, texts []string) {
	value := part.Positional
	if part.Flag != nil {
		value = part.Flag.Value
	}
	if value == nil {
		return "", nil
	}
	target := reflect.Indirect(value.Target)
	switch value.Name {
	case "id":
		return "the id", []string{target.String()}
	case "key": // a header may spell it in quotes
		return "--key", []string{strings.Trim(target.String(), `"`)}
	case "scope", "resource-id", "route", "source", "type", "topic", "step":
		if repeated, ok := reflect.TypeAssert[[]string](target); ok {
			return "--" + value.Name, repeated
		}
		return "--" + value.Name, []string{fmt.Sprint(target)}
	}
	return "", nil
}

// warnIfWrapped does not quote the text, which may be a raw key.
func (a *app) warnIfWrapped(name, text string) {
	if text != operate.Unwrap(text) {
		a.tell("Warning: %s begins or ends with a space, a quote or an invisible character, which counts as part of it.", name)
	}
}
