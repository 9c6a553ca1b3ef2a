package sheet

import (
	"io"
	"slices"
	"strings"

	"github.com/payonce/payonce/internal/operate"
	"github.com/payonce/payonce/records"
)

func recordColumns() []string {
	return []string{
		"hash", "version", "state", "next", "created", "scope", "route", "resource_id", "step", "downstream_key", "other_steps",
		"decision", "status", "body", "headers", "result", "reason",
	}
}

// WriteRecords writes one row for each record. It holds what a person needs to ask the provider, and
// empty cells for the decision.
func WriteRecords(w io.Writer, rows []records.Record) error {
	table := [][]any{nil}
	for _, name := range recordColumns() {
		table[0] = append(table[0], name)
	}
	for _, r := range rows {
		step, key, others := unfinishedSteps(r)
		table = append(table, []any{
			// The letter keeps a version such as 123456789e12 from becoming a number.
			r.KeyHash, "v" + r.Version(), describeState(r), operate.FindNext(r), r.CreatedAt, r.Scope, r.Route, resources(r), step, key, others,
			"", "", "", "", "", "",
		})
	}
	return Write(w, table)
}

func resources(r records.Record) string {
	return strings.TrimSpace(r.ResourceID + " " + strings.Join(r.MoreResourceIDs, " "))
}

func describeState(r records.Record) string {
	switch {
	case r.HalfDone():
		return operate.StateHalfDone
	case r.Canceled:
		return operate.StateCanceled
	}
	return string(r.State)
}

// unfinishedSteps returns the step to ask about first with its downstream key, and describes the rest.
func unfinishedSteps(r records.Record) (name, key, others string) {
	if len(r.Begun) == 0 {
		return "", "", ""
	}
	first := max(slices.IndexFunc(r.Begun, func(step records.BegunStep) bool { return step.InDoubt }), 0)
	var rest []string
	for i, step := range r.Begun {
		if i != first {
			rest = append(rest, step.Name+" ("+r.DownstreamKey(step.Name)+")")
		}
	}
	name = r.Begun[first].Name
	return name, r.DownstreamKey(name), strings.Join(rest, " ")
}
