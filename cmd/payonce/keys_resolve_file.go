package main

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/payonce/payonce/internal/operate"
	"github.com/payonce/payonce/internal/sheet"
)

type keysResolveFileCmd struct {
	File   string `arg:"" help:"CSV as keys list --csv writes it, with decisions filled in, or JSON Lines. - reads stdin."`
	By     string `required:"" help:"Who decided. Kept for good."`
	Reason string `help:"The evidence, for the lines that give none. Kept for good, and never encrypted."`
	changeFlags
}

func (c keysResolveFileCmd) Run(a *app) error {
	if strings.TrimSpace(c.By) == "" {
		return exitUsage.because("--by must not be blank")
	}
	file, err := c.read(a)
	if err != nil {
		return err
	}
	plan, err := c.plan(a, file.Lines)
	if err != nil {
		return err
	}
	report := fileReport{plan: plan, undecided: file.Undecided, dryRun: c.DryRun}
	if plan.Count(operate.LineBad) > 0 {
		return report.refuse(a)
	}
	report.warn(a)
	ready := plan.Count(operate.LineReady)
	if c.DryRun || ready == 0 {
		return report.print(a)
	}
	if err := a.confirm(c.changeFlags, "Apply these decisions (%s)? This cannot be undone.", report.describeReady()); err != nil {
		return err
	}
	failure := a.progress("Apply", int64(ready), func(progress operate.Progress) error { return plan.Apply(a.ctx, progress) })
	if err := report.print(a); err != nil {
		return err
	}
	applied, refused := plan.Count(operate.LineApplied), plan.Count(operate.LineRefused)
	switch {
	case failure != nil:
		return fmt.Errorf("%w; run the same file again to finish it", failure)
	case refused > 0 && applied == 0:
		return exitRefused.because("every record changed meanwhile, so nothing was applied")
	case refused > 0:
		return exitPartly.because("%d of the records changed meanwhile, and were left alone; export them afresh", refused)
	}
	return nil
}

func (c keysResolveFileCmd) read(a *app) (file sheet.Decisions, err error) {
	switch {
	case c.File != "-":
		file, err = readDecisionsFile(c.File)
	case a.stdinIsTerminal || (!c.Yes && !c.DryRun):
		err = exitUsage.because("to read the decisions from stdin, pipe them in, and add --yes or --dry-run")
	default:
		file, err = sheet.ReadDecisions(a.stdin)
	}
	if err != nil {
		return file, err
	}
	if len(file.Ignored) > 0 {
		a.tell("Warning: these columns or fields are not read: %.60q.", file.Ignored)
	}
	if len(file.Lines) == 0 {
		return file, exitUsage.because("none of the file's %d records has a decision; fill in that column, and save the file", file.Undecided)
	}
	return file, nil
}

func readDecisionsFile(path string) (sheet.Decisions, error) {
	file, err := os.Open(path)
	if err != nil {
		return sheet.Decisions{}, exitUsage.because("%v", err)
	}
	defer file.Close()
	return sheet.ReadDecisions(file)
}

// plan checks the lines that could be read even if others could not, so that one run names every bad one.
func (c keysResolveFileCmd) plan(a *app, lines []operate.DecisionLine) (plan operate.DecisionsPlan, err error) {
	if err := a.open(); err != nil {
		return nil, err
	}
	err = a.progress("Check", int64(len(lines)), func(progress operate.Progress) (err error) {
		plan, err = a.service.PlanDecisions(a.ctx, lines, c.By, c.Reason, progress)
		return err
	})
	return plan, err
}

// refuse names the bad lines.
func (r fileReport) refuse(a *app) error {
	var problems lineGroups
	for _, line := range r.plan {
		if line.Problem != nil {
			problems.add(describeProblem(line.Problem), line.Number)
		}
	}
	problems.tell(a, "")
	if a.json {
		if err := r.print(a); err != nil {
			return err
		}
	}
	code := exitRefused
	if slices.ContainsFunc(r.plan, func(l operate.PlannedLine) bool { return l.Problem != nil && l.Problem.Kind == operate.Invalid }) {
		code = exitUsage
	}
	return code.because("nothing was applied, because of the bad lines (%d); correct them, or empty their decisions", r.plan.Count(operate.LineBad))
}

// describeProblem names no flag where the fault is in a cell.
func describeProblem(problem *operate.Error) string {
	switch {
	case problem == nil:
		return ""
	case problem.Code == operate.CodeAuthorMissing:
		return "it has no reason; fill that in, or give --reason"
	case problem.Kind == operate.Invalid:
		return problem.Text
	}
	return withFlagNames(problem.Code, problem.Text)
}
