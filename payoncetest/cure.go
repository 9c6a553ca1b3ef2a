package payoncetest

import (
	"fmt"
	"slices"
	"strings"
)

// cure guesses at the usual cause from what the run has shown. The more telling signs come first.
func cure(got *result, broken []rule) string {
	has := func(rules ...rule) bool {
		return slices.ContainsFunc(rules, func(r rule) bool { return slices.Contains(broken, r) })
	}
	switch {
	case has(noCallInTx):
		return "Move the call into a Step or a StepOnce of its own. A transaction rolls back and runs again; a call does not."
	case has(keepsContext):
		return "Pass the step's ctx to the SDK. It survives the client's disconnect, and ends only when the attempt must stop."
	case has(noSecrets):
		return "Return a token or the last four digits. A result is stored as long as its record."
	case has(retriesTx):
		return "Return the database's error from the StepTx as it is, or wrap it with %w, not %v."
	case got.fault.kind == noFault && has(sameCall):
		return "Make each call in a step of its own, so that it has a key of its own."
	case got.fault.kind == noFault:
		return "Check fails without any fault, so mend it or the handler first."
	case got.hangs:
		return "Look for a lock that the processes share, such as a package's mutex, or for a wait that ignores its context."
	case got.deploys():
		return cureForDeploy(got, has)
	case got.respelled():
		return "Read and validate the body inside the first step, and have the rest use that step's result. A retry may spell it otherwise."
	case got.resumed && has(ends) && !got.traces[len(got.traces)-1].started:
		return "Have authentication, and all else before the guard, accept resume.Caller. A resumed request has no credentials."
	}
	return cureForRerun(got, has)
}

func cureForRerun(got *result, has func(...rule) bool) string {
	stray := got.first.points(func(p point) bool { return p.strayWrite })
	unkeyed := slices.IndexFunc(got.effects(), func(a arrival) bool {
		return a.call.step == nil || !strings.Contains(a.call.key, a.call.step.key)
	})
	paidTwice := len(got.effects()) > len(got.first.sample().effects())
	switch {
	case got.renamedStep() != "":
		return fmt.Sprintf("The retry had no step %q. Name steps by what is in the request or in an earlier step's result, never by a random value.", got.renamedStep())
	case got.undoingStep() != "":
		return fmt.Sprintf("Step %q runs only after a fault. Don't undo anything because of an error or an empty search: the provider may have paid. Answer 5xx.", got.undoingStep())
	case paidTwice && got.keysUnreliable():
		return "This provider does not de-duplicate. Call it in a StepOnce, with a Find, and turn off the SDK's own retries."
	case paidTwice && unkeyed >= 0:
		return "Make the call in a Step, and send the step's key as its idempotency key. If the key is not in the Idempotency-Key header, set Provider.Key."
	case has(sameCall):
		return "Take the call's parameters from the request or from an earlier step's result: not from the clock, a new id, live data, a map's order, or a variable that a step sets."
	case has(sameRows) && len(stray) > 0:
		return fmt.Sprintf("Write only through a StepTx's tx, with sqltx.Open for an ORM. This write is outside it: %s. If it is harmless to repeat, list its table in Ignore.", stray[0].detail)
	case has(ends):
		return "The retry must get past what the first attempt left. Don't branch on live data between steps, and give a StepOnce a Find that can see its call."
	case got.fault.kind == losesReply || got.fault.kind == losesCall:
		return "Answer a step's error with 5xx, and undo nothing because of it or of an empty search. The provider may have paid."
	case has(noFalseNo) || got.statusChanged():
		return "Don't branch on live data between steps: a balance check fails on the rerun, since the first attempt took the funds. Decide inside the step."
	}
	return "Make ids, times and rates inside a step, and pass them on as its result, not through a variable: a rerun skips the function. If a retry rightly changes this, list it in Ignore."
}

func cureForDeploy(got *result, has func(...rule) bool) string {
	last := got.traces[len(got.traces)-1]
	failure := fmt.Sprint(last.stepErr)
	switch {
	case has(ends) && !got.second.sample().traces[0].rerun:
		return "Rerun is off in one version. Keep it on until the route's records have finished, or resolve them."
	case strings.Contains(failure, "decode its result"):
		return "Keep the type of a result's field. Add a new field instead."
	case strings.Contains(failure, "began it as a StepOnce"):
		return "Keep the step a StepOnce until its records have finished."
	case got.first.status() != got.second.status() && len(last.ran)+len(last.replayed) == 0:
		return "One version refuses the request before its steps. Validate inside the first step, whose stored result a retry gets."
	case got.renamedStep() != "":
		return fmt.Sprintf("Only one version has step %q. Never rename a step, and keep what settles a removed one for one more RerunWindow.", got.renamedStep())
	case has(sameCall):
		return "The versions send other parameters under one key. Take them from an earlier step's result, and keep that result's JSON names."
	case len(got.effects()) > len(got.first.sample().effects()):
		return "The other provider or account has never seen the key. Choose it in an earlier step."
	case got.addedStep() != "":
		return fmt.Sprintf("Step %q is new, and runs even if later steps have finished. Make it correct in that order.", got.addedStep())
	}
	return "One version reads a result that the other has stored. Keep its JSON names, and make a new field's zero mean \"from before\"."
}

// renamedStep returns a step of the first attempt that no later one has, although a later one got as far as its steps.
func (r *result) renamedStep() string {
	var later []string
	for _, t := range r.traces[1:] {
		later = slices.Concat(later, t.ran, t.replayed)
	}
	// The other version's clean runs have it too if it was only not reached.
	later = slices.Concat(later, r.second.sample().traces[0].ran)
	if r.fault.kind != crashes {
		return ""
	}
	return firstMissing(r.traces[0].ran, later)
}

// addedStep returns a step that only the second version has.
func (r *result) addedStep() string {
	return firstMissing(r.second.sample().traces[0].ran, r.first.sample().traces[0].ran)
}

// undoingStep returns a step that no clean run has.
func (r *result) undoingStep() string {
	if varying, _ := r.first.varyingNames(); len(varying) > 0 {
		return ""
	}
	var ran []string
	for _, t := range r.traces {
		ran = append(ran, t.ran...)
	}
	return firstMissing(ran, r.first.sample().traces[0].ran)
}

func (r *result) keysUnreliable() bool {
	return slices.ContainsFunc(r.effects(), func(a arrival) bool { return a.keys != HonorsKeys })
}

func (r *result) statusChanged() bool {
	final, _ := r.final()
	return final.status != r.first.status()
}

func firstMissing(names, from []string) string {
	if i := slices.IndexFunc(names, func(name string) bool { return !slices.Contains(from, name) }); i >= 0 {
		return names[i]
	}
	return ""
}
