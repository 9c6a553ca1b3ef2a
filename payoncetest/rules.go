package payoncetest

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/payonce/payonce/internal/life"
	"github.com/payonce/payonce/payoncetest/internal/outcome"
)

// rule is what must hold.
type rule string

const (
	succeeds       rule = "a run without faults succeeds"
	sameEffects    rule = "the provider sees the same effects as in a clean run"
	sameBytes      rule = "a key is never sent with other parameters"
	sameKey        rule = "each repeat of a call has the same key"
	sameRows       rule = "the same rows are written as in a clean run"
	sameAnswer     rule = "the final answer is that of a clean run"
	noFalseNo      rule = "no refusal is final after the provider has moved money"
	ends           rule = "the request ends"
	retriesTx      rule = "a serialization failure is retried within its step"
	passesCheck    rule = "the test's own Check passes"
	noCallInTx     rule = "no provider is called inside a StepTx"
	keepsContext   rule = "a step's calls use its context"
	noHiddenRepeat rule = "net/http cannot repeat a call to a provider that ignores keys"
	noSecrets      rule = "no step's result holds a card number or a credential"
)

// finding is a broken rule.
type finding struct {
	rule   rule
	detail string
}

type verdict struct {
	findings []finding
	// waits says that the request is rightly left to an operator.
	waits bool
}

// judge holds a run against the rules. Two clean runs may agree on a field by chance, so it makes more before it
// believes a difference.
func (e *explorer) judge(got *result) (verdict, error) {
	v := e.verdict(got)
	if !slices.ContainsFunc(v.findings, func(f finding) bool { return f.rule == sameEffects || f.rule == sameRows || f.rule == sameAnswer }) {
		return v, nil
	}
	for _, version := range got.versions() {
		if err := e.confirm(version); err != nil {
			return v, err
		}
	}
	return e.verdict(got), nil
}

func (r *result) versions() []*version { return slices.Compact([]*version{r.first, r.second}) }

func (e *explorer) verdict(got *result) verdict {
	if got.hangs {
		return verdict{findings: []finding{{ends, errHangs.Error()}}}
	}
	final, ended := got.final()
	if !ended {
		return e.unfinished(got)
	}
	findings := slices.Concat(falseRefusal(got, final), changedRepeats(got), e.differences(got, final))
	for _, other := range got.answers {
		if other.final() && (other.status != final.status || !bytes.Equal(other.body, final.body)) {
			findings = append(findings, finding{sameAnswer, fmt.Sprintf("one key got two final answers: %s, and %s", final, other)})
		}
	}
	if got.fault.kind == conflicts && !got.answers[0].final() {
		findings = append(findings, finding{retriesTx, fmt.Sprintf("the step gave up: %v", got.traces[0].stepErr)})
	}
	if got.checkErr != nil {
		findings = append(findings, finding{passesCheck, got.checkErr.Error()})
	}
	return verdict{findings: findings}
}

// unfinished judges a request that has no final answer. Whatever else holds, nothing may have happened twice.
func (e *explorer) unfinished(got *result) verdict {
	findings := changedRepeats(got)
	most := max(len(got.first.sample().effects()), len(got.second.sample().effects()))
	if len(got.effects()) > most && !e.test.ignores(effectsTable) {
		findings = append(findings, finding{sameEffects, miscount(got, effectsTable, most)})
	}
	// Turning Rerun on, or a Step into a StepOnce, is a change for the better. That the old version leaves the new
	// one's records to an operator is nothing that the new one could mend.
	tooNew := got.rollsBack() && (!got.second.reruns() || got.meetsStepOnce())
	if !got.first.reruns() || errors.Is(got.lastTrace().stepErr, life.ErrNoFind) || tooNew {
		return verdict{findings: findings, waits: true}
	}
	detail := fmt.Sprintf("it has no final answer after %d more tries\n%s", len(got.traces)-1, whyUnfinished(got))
	return verdict{findings: append(findings, finding{ends, detail})}
}

func whyUnfinished(got *result) string {
	last := got.lastTrace()
	switch {
	case last.stepErr != nil:
		return fmt.Sprintf("the last one failed in %v", last.stepErr)
	case got.resumed && !last.started:
		return "the resumer's request never reached the handler"
	case len(got.answers) == 0:
		return "the handler did not finish it for the resumer"
	}
	answer := got.answers[len(got.answers)-1]
	if answer.status == http.StatusTooManyRequests || answer.status/100 != 4 || !last.started {
		return fmt.Sprintf("the last answer was %s", answer)
	}
	return fmt.Sprintf("the last one was refused with %d, which payonce keeps from being final while the request is half done", answer.status)
}

// falseRefusal allows for a provider that declines with a 200, whose call counts as an effect in a clean run too.
func falseRefusal(got *result, final answer) []finding {
	declinedWhenClean := slices.ContainsFunc(got.versions(), func(v *version) bool {
		return v.status() == final.status && len(v.sample().effects()) >= len(got.effects())
	})
	if final.status < http.StatusMultipleChoices || len(got.effects()) == 0 || declinedWhenClean {
		return nil
	}
	return refusalAfter(got.effects()[0], final)
}

func refusalAfter(effect arrival, final answer) []finding {
	return []finding{{noFalseNo, fmt.Sprintf("the client got a final %d after %s", final.status, describeCall(effect.call))}}
}

// changedRepeats finds a key with two calls, and a step that made its call again under another key.
func changedRepeats(got *result) []finding {
	made := slices.DeleteFunc(slices.Clone(got.arrivals), func(a arrival) bool { return !a.call.changes || a.call.key == "" })
	for i, a := range made {
		for _, b := range made[i+1:] {
			first, second := a.call, b.call
			changedBytes := first.key == second.key && !first.sameAs(second)
			// Each attempt has step values of its own.
			again := first.step != nil && second.step != nil && first.step != second.step && first.step.key == second.step.key
			changedKey := again && first.key != second.key && first.sameAs(second) && a.effect && b.effect
			if first.provider != second.provider || (!changedBytes && !changedKey) {
				continue
			}
			broken := sameKey
			if changedBytes {
				broken = sameBytes
			}
			return []finding{{broken, describeRepeat(first, second)}}
		}
	}
	return nil
}

// differences compares a run with the clean runs of the versions that took part and that answer as it did.
func (e *explorer) differences(got *result, final answer) (findings []finding) {
	alike := slices.DeleteFunc(got.versions(), func(v *version) bool { return v.status() != final.status })
	if len(alike) == 0 {
		alike = []*version{got.first}
		findings = []finding{{sameAnswer, fmt.Sprintf("its status is %d, where a clean run has %d", final.status, got.first.status())}}
	}
	found := alike[0].model().Compare(got.tables)
	if len(alike) == 2 {
		// Each version did a part of the work, so each field may be as either of them leaves it.
		others := alike[1].model().Compare(got.tables)
		found = slices.DeleteFunc(found, func(d outcome.Difference) bool {
			return !slices.ContainsFunc(others, func(other outcome.Difference) bool { return other.Place == d.Place })
		})
	}

	miscounted := map[string]bool{responseTable: len(findings) > 0} // their fields would only repeat that
	for _, d := range found {
		if d.Place == d.Table {
			d.Text = miscount(got, d.Table, len(alike[0].sample().tables[d.Table]))
		}
		if !miscounted[d.Table] {
			findings = append(findings, finding{ruleFor(d.Table), d.Text})
		}
		miscounted[d.Table] = miscounted[d.Table] || d.Place == d.Table
	}
	return findings
}

// miscount lists the effects too, since they are few, and show what has happened twice.
func miscount(got *result, table string, clean int) string {
	if table != effectsTable {
		return fmt.Sprintf("rows in %s: %d, where a clean run has %d", table, len(got.tables[table]), clean)
	}
	effects := got.effects()
	text := fmt.Sprintf("effects: %d, where a clean run has %d", len(effects), clean)
	for _, effect := range effects[:min(len(effects), maxDetails)] {
		text += "\n" + describeCall(effect.call)
	}
	return text
}

func ruleFor(table string) rule {
	switch table {
	case effectsTable:
		return sameEffects
	case responseTable:
		return sameAnswer
	}
	return sameRows
}
