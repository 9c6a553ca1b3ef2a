package main

import (
	"fmt"
	"io"
	"os"

	"github.com/payonce/payonce/internal/operate"
	"github.com/payonce/payonce/records"
)

type keysResolveCmd struct {
	selector
	Seen    string `placeholder:"VERSION" help:"The version that keys show printed. Nothing changes if the record has."`
	Attempt int    `help:"In place of --seen, the attempt that keys show printed. Refused where that cannot tell what you saw."`
	authorFlags
	Release bool `help:"It did not happen: let a retry run the handler."`
	responseFlags
	changeFlags
}

type authorFlags struct {
	By     string `required:"" help:"Who decided. Kept for good."`
	Reason string `required:"" help:"The evidence. Kept for good, and never encrypted."`
}

type responseFlags struct {
	Status   int      `help:"It is settled: the status that every retry will get."`
	Header   []string `sep:"none" placeholder:"'NAME: VALUE'" help:"A response header. May be repeated."`
	Body     string   `xor:"body" help:"The response body; JSON unless a Content-Type header says otherwise."`
	BodyFile string   `xor:"body" placeholder:"PATH" help:"Read the body from this file."`
}

// draft returns nil if none of the flags was given.
func (f responseFlags) draft() *operate.ResponseDraft {
	if f.Status == 0 && len(f.Header) == 0 && f.Body == "" && f.BodyFile == "" {
		return nil
	}
	return &operate.ResponseDraft{Status: f.Status, Headers: f.Header, Body: []byte(f.Body), OpenBodyFile: opener(f.BodyFile)}
}

// opener returns nil for an empty path.
func opener(path string) func() (io.ReadCloser, error) {
	if path == "" {
		return nil
	}
	return func() (io.ReadCloser, error) { return os.Open(path) }
}

func describeWarning(w operate.Warning) string { return withFlagNames(w.Code, w.Text) }

// warn prints the warnings, and returns their texts.
func (a *app) warn(warnings []operate.Warning) []string {
	texts := views(warnings, describeWarning)
	for _, text := range texts {
		a.tell("Warning: %s", text)
	}
	return texts
}

type resolveResult struct {
	DryRun   bool          `json:"dry_run"`
	Hash     string        `json:"hash"`
	State    records.State `json:"state"`
	Warnings []string      `json:"warnings"`
}

func (c keysResolveCmd) Run(a *app) error {
	decision, err := operate.Decision{
		SeenVersion: c.Seen, SeenAttempt: c.Attempt, By: c.By, Reason: c.Reason, Release: c.Release, Response: c.draft(),
	}.Check()
	if err != nil {
		return err
	}
	record, err := c.find(a)
	if err != nil {
		return err
	}
	plan, err := a.service.PlanResolution(a.ctx, record, decision)
	if err != nil {
		return err
	}
	result := resolveResult{DryRun: c.DryRun, Hash: record.KeyHash.String(), State: plan.State, Warnings: a.warn(plan.Warnings)}
	effect := "a retry runs the handler again"
	if plan.Response != nil {
		effect = fmt.Sprintf("every retry gets status %d and a body of %d bytes", plan.Response.Status, len(plan.Response.Body))
	}
	if c.DryRun {
		return a.print(result, func(p page) { p.line("Would resolve %s so that %s. Nothing was changed.", result.Hash, effect) })
	}
	if err := a.confirm(c.changeFlags, "Resolve %s by %s so that %s? This cannot be undone.", record.Route, record.Scope, effect); err != nil {
		return err
	}
	if err := a.service.Resolve(a.ctx, plan); err != nil {
		return err
	}
	return a.print(result, func(p page) { p.line("Resolved %s: %s.", result.Hash, effect) })
}
