package console

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/payonce/payonce/hashing"
	"github.com/payonce/payonce/internal/operate"
	"github.com/payonce/payonce/records"
)

// maxShownIDs bounds a bulk payout's list of resource ids.
const maxShownIDs = 20

func (c *Console) findRecord(v *visit) (records.Record, error) {
	hash, err := hashing.ParseKeyHash(v.param("hash"))
	if err != nil {
		return records.Record{}, problem{http.StatusBadRequest, "a key hash is 64 hexadecimal digits"}
	}
	return c.service.Record(v.ctx, hash)
}

// record tells a record's story.
func (c *Console) record(v *visit) error {
	r, err := c.findRecord(v)
	if err != nil {
		return err
	}
	hash := r.KeyHash.String()
	money, err := c.service.MoneyOf(v.ctx, r)
	if err != nil {
		return err
	}
	traces, err := c.service.Traces(v.ctx, operate.Target{Subject: hash}, r.CreatedAt)
	if err != nil {
		return err
	}
	// The record's own decisions cover the other kinds, and those made with the command too.
	traces = slices.DeleteFunc(traces, func(t operate.Trace) bool { return t.Kind != operate.ActionResume })

	verdict := operate.Judge(r, money)
	tones := map[operate.Money]tone{operate.MoneyUncertain: warn, operate.MoneyDone: good, operate.MoneyUnmoved: plain, operate.MoneyRefused: plain}
	page := detail{
		Kind: "Record", ID: r.Route, State: recordState(r),
		Notice:     notice{tones[verdict.Money], verdict.Headline, verdict.Why, verdict.Advice},
		Actions:    v.recordActions(r),
		Facts:      v.recordFacts(r),
		Timeline:   append(v.inOrder(append(v.past(r), traceMoments(traces)...)), v.ahead(r)...),
		Tables:     []table{v.payoutTable("Its payouts", money.Payouts), v.paymentTable("Its payments", money.Payments)},
		BodiesLink: v.bodiesLink(),
	}
	if operate.FindNext(r) == operate.NextDecision {
		page.Notice.Tone = bad
	}
	if money.More {
		for i := range page.Tables {
			page.Tables[i].Heading += ", among its first resource ids"
		}
	}
	if len(money.Payouts)+len(money.Payments) > 0 && r.State == records.Finished {
		page.Notice.Advice += " Where its money stands now is shown below."
	}
	wanted, err := v.wantsBodies(hash)
	if wanted {
		page.Bodies, err = c.recordBodies(v, r)
	}
	if err != nil {
		return err
	}
	return v.show("detail", "Record "+hash[:12], page)
}

func decidable(r records.Record) bool { return r.State == records.Unknown || r.HalfDone() }

func (v *visit) recordActions(r records.Record) (actions []link) {
	if v.role < Act || !decidable(r) {
		return nil
	}
	hash := r.KeyHash.String()
	if r.Resumable {
		actions = append(actions, previewLink("Resume now", operate.ActionResume, operate.Target{Subject: hash, Seen: r.Version()}))
	}
	if r.Unmarked {
		actions = append(actions, link{Text: "Settle a step that is not listed", Href: address("settle", "hash", hash, "seen", r.Version())})
	}
	return append(actions, link{Text: "Resolve the record", Href: address("resolve", "hash", hash, "seen", r.Version())})
}

func (v *visit) recordFacts(r records.Record) []fact {
	facts := []fact{{"Scope", cell{Text: r.Scope, Href: address("records", "state", operate.StateAll, "scope", r.Scope)}}}
	ids := operate.ResourceIDs(r)
	for _, id := range ids[:min(len(ids), maxShownIDs)] {
		facts = append(facts, fact{"Resource id", code(id, "")})
	}
	if len(ids) > maxShownIDs {
		facts = append(facts, fact{"More ids", cell{Text: count(len(ids) - maxShownIDs), Note: "`payonce keys show` lists them all"}})
	}
	facts = append(facts, fact{"Attempts", words(count(r.Attempts))})
	if decidable(r) {
		facts = append(facts, fact{"Request saved", yesNo(r.RequestSaved)}, fact{"Rerun window open", yesNo(r.Rerunnable)})
	}
	return append(facts, fact{"Kept until", v.when(r.ExpiresAt)}, fact{"Key hash", code(r.KeyHash.String(), "")}, fact{"Version", code(r.Version(), "")})
}

func yesNo(b bool) cell { return words(map[bool]string{true: "Yes", false: "No"}[b]) }

// past lists what the record shows to have happened. Of its attempts, only the first one's start and the
// last one's end are stored, and each step says which attempt it belongs to.
func (v *visit) past(r records.Record) []moment {
	if r.Attempts == 0 {
		return lastAttempt(r) // it was canceled before its request arrived
	}
	moments := []moment{{At: r.CreatedAt, Tone: plain, Title: "The request arrived, and attempt 1 began"}}
	for _, step := range r.Steps {
		moments = append(moments, moment{At: step.FinishedAt, Tone: good, Key: keyFact(r, step.Name, false),
			Title: fmt.Sprintf("Step %q finished", step.Name), Text: fmt.Sprintf("Its result was stored in attempt %d.", step.Attempt)})
	}
	for _, step := range r.Begun {
		moments = append(moments, v.begun(r, step))
	}
	for _, d := range r.Decisions {
		title := d.By + " released the record, or settled a step"
		if d.State == records.Finished {
			title = d.By + " stored the answer"
		}
		moments = append(moments, moment{At: d.At, Tone: plain, Title: title, Text: d.Reason})
	}
	if n := len(r.Decisions); n > 0 && r.Decisions[n-1].At.Equal(r.UpdatedAt) {
		return moments // the decision is how the last attempt ended
	}
	return append(moments, lastAttempt(r)...)
}

// keyFact hedges unless the step is known to be a call. A transaction has a key too, which no provider
// knows, and not finding it there must not pass for proof that nothing was paid.
func keyFact(r records.Record, step string, call bool) fact {
	name := "Downstream key"
	if !call {
		name += ", if it called a provider"
	}
	return fact{name, code(r.DownstreamKey(step), "")}
}

func (v *visit) begun(r records.Record, step records.BegunStep) moment {
	m := moment{At: step.BegunAt, Tone: plain, Key: keyFact(r, step.Name, !step.Deadline.IsZero()), Title: fmt.Sprintf("Step %q began, and has no result", step.Name)}
	switch {
	case step.InDoubt && r.State == records.Running:
		m.Text = "Its call may be under way."
	case step.InDoubt:
		m.Tone, m.Text = bad, fmt.Sprintf("Its call is in doubt since attempt %d: the provider may have acted on it.", step.Attempt)
	case step.NotSent:
		m.Text = "Its call is on record as never sent."
	case step.Deadline.IsZero():
		m.Tone, m.Text = warn, "The handler used this name for a transaction that failed, or for a call that payonce does not see."
	default: // the record does not tell these two apart
		m.Tone, m.Text = warn, "Either its call returned an error, which may be a decline, "+
			"or the handler took this key for a call that payonce does not see, and that may have succeeded."
	}
	if step.Once && !step.NotSent {
		m.Text += " This call must not be repeated."
	}
	if v.role == Act && decidable(r) && !step.Deadline.IsZero() {
		m.Action = link{Text: "Settle this step", Href: address("settle", "hash", r.KeyHash.String(), "seen", r.Version(), "step", step.Name)}
	}
	return m
}

func lastAttempt(r records.Record) []moment {
	attempt := "Attempt " + strconv.Itoa(r.Attempts)
	switch {
	case r.Canceled:
		return []moment{{At: r.UpdatedAt, Tone: plain, Title: "The client canceled the key"}}
	case r.State == records.Finished:
		return []moment{{At: r.UpdatedAt, Tone: recordState(r).Badge, Title: fmt.Sprintf("%s answered %d", attempt, r.Status)}}
	case r.State == records.Running:
		return nil
	case r.Lapsed:
		return []moment{{At: r.LeaseUntil, Tone: bad, Title: attempt + " went silent", Text: "Its lease ran out, so its process has died, frozen or been cut off."}}
	case r.MayHaveEffect:
		return []moment{{At: r.UpdatedAt, Tone: warn, Title: attempt + " ended without a final answer"}}
	}
	return []moment{{At: r.UpdatedAt, Tone: plain, Title: attempt + " ended with no effect"}}
}

// ahead says what comes next by itself.
func (v *visit) ahead(r records.Record) []moment {
	switch operate.FindNext(r) {
	case operate.NextAttempt:
		return []moment{{When: words("Now"), Tone: plain, Title: fmt.Sprintf("Attempt %d is running", r.Attempts)}}
	case operate.NextResume:
		m := moment{When: words("Soon"), Tone: plain, Title: "The service resumes the request", Text: fmt.Sprintf("That is try %d.", r.Tries+1)}
		if r.NextResume.After(v.now) {
			m.When = v.when(r.NextResume)
		} else if !r.NextResume.IsZero() {
			m.When = cell{Text: "Due now", Note: "for " + span(v.now.Sub(r.NextResume))}
		}
		return []moment{m}
	}
	return nil
}

func (v *visit) inOrder(moments []moment) []moment {
	slices.SortStableFunc(moments, func(a, b moment) int { return a.At.Compare(b.At) })
	for i := range moments {
		moments[i].When = v.when(moments[i].At)
	}
	return moments
}

func (c *Console) recordBodies(v *visit, r records.Record) (bodies []body, err error) {
	stored, err := c.service.RecordBodies(v.ctx, r)
	if errors.Is(err, records.ErrUnreadable) {
		return []body{{Heading: "Bodies", Note: "They cannot be read: they are damaged, or encrypted with a key that the console lacks."}}, nil
	}
	for i, result := range stored.Steps {
		b := bodyOf(fmt.Sprintf("Result of step %q", r.Steps[i].Name), result.Value)
		if result.Gone != nil {
			b.Note = "It has been erased."
		}
		bodies = append(bodies, b)
	}
	if response := stored.Response; response != nil {
		b := bodyOf("Response body", response.Body)
		if response.BodyOmitted {
			b.Note = "It has been erased, or was too large to keep."
		}
		bodies = append(bodies, headersOf(response.Header), b)
	}
	if len(bodies) == 0 {
		bodies = []body{{Heading: "Bodies", Note: "None is stored. A saved request is never shown."}}
	}
	return bodies, err
}

func headersOf(header http.Header) body {
	var lines []string
	for _, name := range slices.Sorted(maps.Keys(header)) {
		lines = append(lines, name+": "+strings.Join(header[name], ", "))
	}
	return bodyOf("Response headers", []byte(strings.Join(lines, "\n")))
}
