package console

import (
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/google/uuid"

	"github.com/payonce/payonce/internal/operate"
	"github.com/payonce/payonce/records"
)

// decision is the form that resolves a record or settles a step. It is first filled in, then shown back
// with its effect and its risks, and only then carried out.
type decision struct {
	// Step is false for a whole record.
	Step                   bool
	Action, Back, Examples string
	Facts                  []fact
	AskName                bool
	Name, Outcome, Reason  string
	Status, Body, Headers  string
	Mistake                string
	ID                     uuid.UUID
	Effect                 string
	Warnings               []string
	Stored                 []body
}

// The values of the form's radio buttons.
const (
	happened      = "happened"
	neverHappened = "never"
)

// planner checks a filled-in form against the record, sets its Effect, Warnings and Stored, and returns its task.
type planner func(v *visit, d *decision, r records.Record) (operate.Task, error)

func (c *Console) resolve(v *visit) error {
	return c.decide(v, decision{}, "Resolve the record", c.planResolution)
}

func (c *Console) settle(v *visit) error {
	d := decision{Step: true, Name: v.param("step"), AskName: v.param("step") == ""}
	if d.AskName {
		d.Name = v.typed("name")
	}
	return c.decide(v, d, "Settle a step", c.planStep)
}

func (c *Console) decide(v *visit, d decision, title string, plan planner) error {
	stage := v.r.PostForm.Get("stage")
	d.ID = uuid.New()
	if stage == "confirm" {
		var err error
		if d.ID, err = formID(v); err != nil {
			return err
		}
		// A second click would otherwise be told that the record has changed, by its own first.
		_, begun, err := c.service.FindAction(v.ctx, d.ID)
		if err != nil {
			return err
		}
		if begun {
			return v.redirect(actionAddress(d.ID.String()))
		}
	}
	r, err := c.findRecord(v)
	if err != nil {
		return err
	}
	d.fill(v, r)
	if v.param("seen") != r.Version() {
		d.Mistake = "the record has changed since you looked at it, and nothing was done; look at it again, and ask the provider again if there has been another call"
		d.Action = ""
		return v.showAs(http.StatusConflict, "decide", title, d)
	}
	if stage != "review" && stage != "confirm" {
		return v.show("decide", title, d)
	}
	task, err := plan(v, &d, r)
	if p := explain(err); err != nil && p.status != http.StatusServiceUnavailable {
		d.Mistake = inFormWords(err)
		return v.showAs(p.status, "decide", title, d)
	}
	switch {
	case err != nil:
		return err
	case stage == "review":
		return v.show("confirm", title+"?", d)
	}
	return c.start(v, d.ID, task)
}

func (d *decision) fill(v *visit, r records.Record) {
	hash := r.KeyHash.String()
	d.Action, d.Back = address(v.page, "hash", hash, "seen", v.param("seen"), "step", v.param("step")), recordAddress(hash)
	d.Examples = address("records", "state", string(records.Finished), "route", r.Route)
	// A browser sends each line end as CRLF, whatever was typed.
	lines := func(name string) string { return strings.ReplaceAll(v.typed(name), "\r\n", "\n") }
	d.Outcome, d.Reason, d.Status, d.Body, d.Headers = v.param("outcome"), v.typed("reason"), v.typed("status"), lines("body"), lines("headers")

	d.Facts = []fact{{"Record", recordLink(hash)}, {"Route", words(r.Route)}, {"Scope", words(r.Scope)}, {"Resource id", code(r.ResourceID, "")}}
	keyOf := func(step string) fact {
		return fact{fmt.Sprintf("Downstream key of %q", step), code(r.DownstreamKey(step), "")}
	}
	if d.Name != "" {
		d.Facts = append(d.Facts, keyOf(d.Name))
		return
	}
	for _, step := range r.Begun[:min(len(r.Begun), maxShownIDs)] {
		d.Facts = append(d.Facts, keyOf(step.Name))
	}
}

func (c *Console) planResolution(v *visit, d *decision, r records.Record) (operate.Task, error) {
	draft := operate.Decision{SeenVersion: v.param("seen"), By: v.name, Reason: d.Reason, Release: d.Outcome == neverHappened}
	if d.Outcome == happened || d.Status+d.Body+d.Headers != "" {
		status, _ := strconv.Atoi(d.Status) // zero is refused
		headers := strings.FieldsFunc(d.Headers, func(r rune) bool { return r == '\n' })
		draft.Response = &operate.ResponseDraft{Status: status, Headers: headers, Body: []byte(d.Body)}
	}
	checked, err := draft.Check()
	if err = errors.Join(d.checkOutcome(), err); err != nil {
		return operate.Task{}, err
	}
	plan, err := c.service.PlanResolution(v.ctx, r, checked)
	if err != nil {
		return operate.Task{}, err
	}
	d.Effect = "The record is released, and a retry runs the handler again."
	if response := plan.Response; response != nil {
		d.Effect = fmt.Sprintf("The record is finished, and every retry gets status %d with the body below.", response.Status)
		d.Stored = []body{headersOf(response.Header), bodyOf("Response body", response.Body)}
	}
	d.warn(plan.Warnings)
	d.Warnings = append(d.Warnings, "this changes none of your own tables, so a balance or a reservation stays as it is")
	return c.service.ResolutionTask(d.ID, plan)
}

func (c *Console) planStep(v *visit, d *decision, r records.Record) (operate.Task, error) {
	checked, err := operate.StepDecision{
		SeenVersion: v.param("seen"), Step: d.Name, By: v.name, Reason: d.Reason, Result: []byte(d.Body), NeverHappened: d.Outcome == neverHappened,
	}.Check()
	if err = errors.Join(d.checkOutcome(), err); err != nil {
		return operate.Task{}, err
	}
	plan, err := c.service.PlanStep(v.ctx, r, checked)
	if err != nil {
		return operate.Task{}, err
	}
	d.Effect = fmt.Sprintf("The handler may make the call of step %q again.", d.Name)
	if plan.Result != nil {
		d.Effect = fmt.Sprintf("The handler gets the result below in place of the call of step %q, and goes on from there.", d.Name)
		d.Stored = []body{bodyOf("Result", plan.Result)}
	}
	d.warn(plan.Warnings)
	return c.service.StepTask(d.ID, plan)
}

func (d *decision) checkOutcome() error {
	if d.Outcome != happened && d.Outcome != neverHappened {
		return problem{http.StatusBadRequest, "choose what happened"}
	}
	return nil
}

func (d *decision) warn(warnings []operate.Warning) {
	for _, warning := range warnings {
		d.Warnings = append(d.Warnings, warning.Text)
	}
}

// inFormWords rewords a mistake in terms of the form's own fields.
func inFormWords(err error) string {
	e, ok := errors.AsType[*operate.Error](err)
	if _, own := errors.AsType[problem](err); own || !ok {
		return explain(err).text
	}
	switch e.Code {
	case operate.CodeAuthorMissing:
		return "give a reason"
	case operate.CodeOutcomeUnclear:
		return "you chose to release the record, and also wrote an answer; clear the answer, or choose to store it"
	case operate.CodeStepUnclear:
		return "name the step, and give a result if the call happened, or none if it never did"
	case operate.CodeKeyMissing:
		return "the service encrypts with a key that the console lacks; give it the service's keyring"
	}
	return e.Text
}
