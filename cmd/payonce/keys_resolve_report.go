package main

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/payonce/payonce/hashing"
	"github.com/payonce/payonce/internal/operate"
)

// fileReport says what a file of decisions would do, or has done.
type fileReport struct {
	plan      operate.DecisionsPlan
	undecided int
	dryRun    bool
}

type resolveFileResult struct {
	DryRun    bool       `json:"dry_run"`
	Changed   int        `json:"changed"`
	Undecided int        `json:"undecided"`
	Lines     []lineView `json:"lines"`
}

type lineView struct {
	Line     int                 `json:"line"`
	Hash     string              `json:"hash"`
	Decision operate.Ruling      `json:"decision"`
	Outcome  operate.LineOutcome `json:"outcome"`
	Problem  string              `json:"problem"`
	Warnings []string            `json:"warnings"`
}

func viewLine(l operate.PlannedLine) lineView {
	view := lineView{
		Line: l.Number, Decision: l.Ruling, Outcome: l.Outcome, Problem: describeProblem(l.Problem), Warnings: views(l.Warnings, describeWarning),
	}
	if l.Hash != (hashing.KeyHash{}) {
		view.Hash = l.Hash.String()
	}
	return view
}

func (r fileReport) print(a *app) error {
	result := resolveFileResult{
		DryRun: r.dryRun, Changed: r.plan.Count(operate.LineApplied), Undecided: r.undecided, Lines: views(r.plan, viewLine),
	}
	return a.print(result, func(p page) {
		p.row("LINE", "HASH", "DECISION", "OUTCOME", "PROBLEM")
		for _, l := range result.Lines {
			p.row(l.Line, l.Hash, l.Decision, l.Outcome, l.Problem)
		}
		skipped := fmt.Sprintf("skipped %d with no decision and %d already applied", r.undecided, r.plan.Count(operate.LineAlreadyApplied))
		if r.dryRun {
			p.line("Would apply %d (%s); %s. Nothing was changed.", r.plan.Count(operate.LineReady), r.describeReady(), skipped)
		} else {
			p.line("Applied %d; %s.", result.Changed, skipped)
		}
	})
}

// describeReady counts the decisions that are still to be applied, by kind.
func (r fileReport) describeReady() string {
	counts := map[operate.Ruling]int{}
	for _, line := range r.plan {
		if line.Outcome == operate.LineReady {
			counts[line.Ruling]++
		}
	}
	if len(counts) == 0 {
		return "none"
	}
	describe := func(v operate.Ruling) string { return fmt.Sprintf("%s %d", v, counts[v]) }
	return strings.Join(views(slices.Sorted(maps.Keys(counts)), describe), ", ")
}

func (r fileReport) warn(a *app) {
	var warnings lineGroups
	for _, line := range r.plan {
		for _, warning := range line.Warnings {
			warnings.add(describeWarning(warning), line.Number)
		}
	}
	warnings.tell(a, "Warning: ")
}

// lineGroups collects the lines to which each message applies, so that it is printed once.
type lineGroups struct {
	texts []string // in the order in which they came
	lines map[string][]int
}

func (g *lineGroups) add(text string, line int) {
	if g.lines == nil {
		g.lines = map[string][]int{}
	}
	if g.lines[text] == nil {
		g.texts = append(g.texts, text)
	}
	g.lines[text] = append(g.lines[text], line)
}

func (g *lineGroups) tell(a *app, prefix string) {
	const maxTexts, maxLines = 50, 10
	for _, text := range g.texts[:min(len(g.texts), maxTexts)] {
		lines := g.lines[text]
		numbers := strings.Join(views(lines[:min(len(lines), maxLines)], strconv.Itoa), ", ")
		switch {
		case len(lines) == 1:
			a.tell("%sline %s: %s", prefix, numbers, text)
		case len(lines) <= maxLines:
			a.tell("%slines %s: %s", prefix, numbers, text)
		default:
			a.tell("%s%d lines (%s and more, which --json lists): %s", prefix, len(lines), numbers, text)
		}
	}
	if len(g.texts) > maxTexts {
		a.tell("%s%d more messages are left out; --json lists them all.", prefix, len(g.texts)-maxTexts)
	}
}
