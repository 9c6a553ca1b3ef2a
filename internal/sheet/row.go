package sheet

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/payonce/payonce/internal/operate"
)

var (
	// rounded is how a spreadsheet saves a long number. It is also valid JSON, so it could pass for a result.
	rounded = regexp.MustCompile(`^-?[0-9]([.,][0-9]+)?E[-+][0-9]+$`)
	// failedFormula is what a lookup leaves when it finds nothing.
	failedFormula = regexp.MustCompile(`^#(N/A|NAME\?|REF!|VALUE!|NUM!|DIV/0!|NULL!|SPILL!|ERROR!)$`)
	statusCell    = regexp.MustCompile(`^([0-9]{3})([.,]00?)?$`)
)

// row holds a line's cells by the names of their columns.
type row map[string]string

func readColumns() []string {
	return []string{"hash", "version", "decision", "step", "status", "body", "headers", "result", "reason"}
}

// undecided allows a reason, which may be a note on a record that is still open.
func (r row) undecided() bool {
	return r["decision"] == "" && r["status"] == "" && r["body"] == "" && r["headers"] == "" && r["result"] == ""
}

// parseRuling returns "" for any other word.
func parseRuling(text string) operate.Ruling {
	// Not letters(text), which would take "release?" for a decision.
	words := strings.FieldsFunc(strings.ToLower(operate.Unwrap(text)), func(r rune) bool { return strings.ContainsRune(" \u00a0_-", r) })
	switch ruling := operate.Ruling(strings.Join(words, " ")); ruling {
	case operate.RulingRelease, operate.RulingRespond, operate.RulingStepResult, operate.RulingNeverHappened:
		return ruling
	}
	return ""
}

// decision returns as much of the line as it could read.
func (r row) decision() (line operate.DecisionLine, problem *operate.Error) {
	hash, hashErr := operate.ParseHash(r["hash"])
	line = operate.DecisionLine{Hash: hash, Version: r["version"], Ruling: parseRuling(r["decision"]), Reason: r["reason"]}
	for _, name := range readColumns() {
		if failedFormula.MatchString(r[name]) {
			return line, invalid("the %s cell holds a spreadsheet's error, %s", name, r[name])
		}
	}
	switch {
	case hashErr != nil:
		return line, misspelled("hash", r["hash"], 64)
	case !operate.IsVersion(line.Version):
		return line, misspelled("version", line.Version, 12)
	case r["decision"] == "":
		return line, invalid("it has a response or a result, and no decision")
	case line.Ruling == "":
		return line, invalid("the decision must be release, respond, step result or never happened, or be empty")
	}
	if problem := r.checkCells(line.Ruling); problem != nil {
		return line, problem
	}
	line.Step, line.Result, line.Fits = r["step"], []byte(r["result"]), r.fits()
	if line.Ruling == operate.RulingRespond {
		line.Response, problem = r.response()
	}
	return line, problem
}

func misspelled(name, text string, digits int) *operate.Error {
	switch {
	case text == "":
		return invalid("the %s is empty", name)
	case numeric.MatchString(text):
		return invalid("the %s has become a number, as happens in a spreadsheet; copy it from a fresh export", name)
	}
	return invalid("the %s is not %d hexadecimal digits", name, digits)
}

// checkCells makes sure that the row has what its decision needs, and nothing meant for another.
func (r row) checkCells(ruling operate.Ruling) *operate.Error {
	var required, optional []string
	switch ruling {
	case operate.RulingRespond:
		required, optional = []string{"status"}, []string{"body", "headers"}
	case operate.RulingStepResult:
		required = []string{"step", "result"}
	case operate.RulingNeverHappened:
		required = []string{"step"}
	case operate.RulingRelease:
	}
	for _, name := range required {
		if r[name] == "" {
			return invalid("the decision %q needs a %s", ruling, name)
		}
	}
	for _, name := range []string{"status", "body", "headers", "result"} {
		switch {
		case r[name] != "" && !slices.Contains(required, name) && !slices.Contains(optional, name):
			return invalid("the decision %q takes no %s; empty that cell, or change the decision", ruling, name)
		case rounded.MatchString(r[name]):
			return invalid("the %s is a number that a spreadsheet has rounded; format the cell as text, and type it again", name)
		}
	}
	return nil
}

func (r row) response() (operate.ResponseDraft, *operate.Error) {
	digits := statusCell.FindStringSubmatch(operate.Unwrap(r["status"]))
	if digits == nil {
		return operate.ResponseDraft{}, invalid("the status must be a number from 200 to 599")
	}
	status, _ := strconv.Atoi(digits[1]) // three digits always parse
	draft := operate.ResponseDraft{Status: status, Body: []byte(r["body"])}
	for line := range strings.Lines(r["headers"]) {
		if line = strings.TrimSpace(line); line != "" {
			draft.Headers = append(draft.Headers, line)
		}
	}
	return draft, nil
}
