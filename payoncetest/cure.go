package payoncetest

import (
	"cmp"
	"fmt"
	"slices"
)

// cure guesses at the usual cause of a failure. Throughout this file, the more telling signs come first. A wrong
// guess misleads, but fails no test: only the rules do that.
func cure(got *result, broken []rule) string {
	s := signs{got, broken}
	switch {
	case s.breaks(noCallInTx):
		return "Move the call into a Step or a StepOnce of its own. A transaction rolls back and runs again; a call does not."
	case s.breaks(keepsContext):
		return "Pass the step's ctx to the SDK. It survives the client's disconnect, and ends only when the attempt must stop."
	case s.breaks(noHiddenRepeat):
		return "When a reused connection breaks, net/http sends a request with an Idempotency-Key again, and no step can see that. Leave the header out, or give the request a body and clear its GetBody.\n" +
			`If your transport never reuses a connection, list "clean/repeats" in Skip.`
	case s.breaks(noSecrets):
		return `Return a token or the last four digits. A result is stored as long as its record. If the value only looks like a secret, list "clean/secrets" in Skip.`
	case s.breaks(retriesTx):
		return "Return the database's error from the StepTx as it is, or wrap it with %w, not %v."
	case s.hangs:
		return "Look for a lock that the processes share, such as a package's mutex, or for a wait that ignores its context."
	case s.fault.kind == noFault && s.breaks(sameBytes):
		return "Make each call in a step of its own, so that it has a key of its own."
	case s.fault.kind == noFault:
		return "Check fails without any fault, so mend it or the handler first."
	case s.rollsBack():
		return s.cureForDeploy() + "\n" + `Here Previous finishes what App began, as while both run. If that can never happen, list "rollback" in Skip.`
	case s.deploys():
		return s.cureForDeploy()
	case s.respelled():
		return "Read and validate the body inside the first step, and have the rest use that step's result. A retry may spell it otherwise."
	case s.resumed && s.breaks(ends) && !s.lastTrace().started:
		return "Have authentication, and all else before the guard, accept resume.Caller. A resumed request has no credentials."
	}
	return cmp.Or(s.cureForOtherPath(), s.cureForCalls(), s.cureForWrites(), s.cureForValues())
}

// cureForOtherPath is for a handler that has done what no clean run does.
func (s signs) cureForOtherPath() string {
	if name := s.forgottenStep(); name != "" {
		return fmt.Sprintf("The retry had no step %q. Name steps by what is in the request or in an earlier step's result, never by a random value.", name)
	}
	if deed := s.deedAfterFault(); deed != "" {
		return fmt.Sprintf("Only after a fault does the handler %s.\nUndo nothing because of an error or an empty search, not in deferred code either: the provider may have paid. Answer 5xx.", deed)
	}
	return ""
}

func (s signs) cureForCalls() string {
	const fixedParameters = "Take the call's parameters from the request or from an earlier step's result: not from the clock, a new id, live data, or a variable that a step sets."
	switch {
	case s.breaks(sameBytes, sameEffects) && s.numbersSteps() && !s.paidTwice():
		return "The steps seem to be numbered in a loop. If its order can change, as a map's does, name each by an id from the request.\n" + fixedParameters
	case s.breaks(sameBytes):
		return fixedParameters
	case !s.paidTwice():
		return ""
	case s.searchedInItsStep():
		return "The call was made again after a search. An empty search proves nothing, since the call may be on its way: leave the step in doubt, and see that Find can find the call."
	case s.paidAt(IgnoresKeys):
		return "This provider ignores keys. Call it in a StepOnce, with a Find, and turn off the SDK's own retries."
	case s.paidWithoutStepsKey():
		return "Make the call in a Step, and send the step's key as its idempotency key. If the key is not in the Idempotency-Key header, set Provider.Key.\n" +
			"If the call only fetches a token or searches, set Provider.IsEffect."
	case s.paidAt(ForgetsKeys):
		return "This provider forgets keys. Call it in a StepOnce, with a Find. If it remembers them for longer than RerunWindow plus HandlerTimeout, test with HonorsKeys instead."
	}
	return ""
}

func (s signs) cureForWrites() string {
	write, found := s.strayWrite()
	switch {
	case !found:
		return ""
	case write.step != nil && !write.step.outside:
		return fmt.Sprintf("Step %q writes through the pool, and not through its tx: %s\nThat write does not roll back with the step. Use tx, with sqltx.Open for an ORM.", write.step.name, write.detail)
	case s.fault.kind == freezes:
		return fmt.Sprintf("A process that wakes after its takeover can still make this write: %s\nMove it into a StepTx, which commits only while its attempt owns the record.", write.detail)
	case write.step != nil:
		return fmt.Sprintf("Step %q writes to the database, and may run twice: %s\nMove the write into a StepTx. If it is harmless to repeat, list its table in Ignore.", write.step.name, write.detail)
	}
	return fmt.Sprintf("This write is outside any step: %s\nMove it into a StepTx, with sqltx.Open for an ORM. If it is harmless to repeat, list its table in Ignore.", write.detail)
}

func (s signs) cureForValues() string {
	const liveData = "Don't branch on live data between steps: a balance check fails on the rerun, since the first attempt took the funds. Decide inside the step."
	final, ended := s.final()
	refused := ended && final.status != s.first.status()
	switch {
	case !ended && s.searchedInItsStep():
		return "Give the StepOnce a Find that can see its call, as by sending the step's key as the payment's reference."
	case refused && s.lastTrace().stepErr != nil:
		return "Answer a step's error with 5xx, so that the request is tried again."
	case refused && (s.searchLags || s.lastOnlySearched()):
		return "An empty search proves nothing, since the call may be on its way. Have Find report that it found nothing, and answer 5xx."
	case refused && s.fault.at.action == calls && len(s.traces) == 1:
		return "A 5xx, a time-out or a broken connection is no decline: the provider may have paid. Return it from the step, wrapped in attempt.ErrInDoubt, and answer 5xx."
	case refused || !ended:
		return liveData
	}
	return "Make ids, times and rates inside a step, and pass them on as its result, not through a variable: a rerun skips the function. If a retry rightly changes this, list it in Ignore."
}

func (s signs) cureForDeploy() string {
	removed, added := s.changedSteps()
	switch {
	case s.breaks(ends) && !s.second.reruns():
		return "Rerun is off in one version. Keep it on until the route's records have finished, or resolve them."
	case s.lastStepFailedTo("decode its result"):
		return "Keep the type of a result's field. Add a new field instead."
	case s.meetsStepOnce():
		return "Keep the step a StepOnce until its records have finished."
	case s.first.status() != s.second.status():
		return "The versions judge this request differently. Validate inside the first step, whose stored result a retry gets."
	case removed != "" && added != "":
		return fmt.Sprintf("Step %q seems to have become %q. Never rename a step: it runs again, under a new downstream key.", removed, added)
	case removed != "":
		return fmt.Sprintf("Step %q is gone, but its effect stays. Keep what settles that effect for one more RerunWindow.", removed)
	case s.breaks(sameBytes):
		return "The versions send other parameters under one key. Take them from an earlier step's result, and keep that result's JSON names."
	case s.paidTwice():
		return "The other provider or account has never seen the key. Choose it in an earlier step."
	case added != "":
		return fmt.Sprintf("Step %q runs even if later steps have finished, since only one version has it. Make it correct in that order.", added)
	}
	return cmp.Or(s.cureForFields(), "Each version did a part of the work, and the parts do not fit. Have later steps go by what earlier ones have stored, not by what this version would have done.")
}

// cureForFields is for a stored result that has other fields than its reader would have stored.
func (s signs) cureForFields() string {
	for _, step := range s.lastTrace().replayed {
		stored, read := s.first.resultFields(step), s.second.resultFields(step)
		old, missing := firstMissing(stored, read), firstMissing(read, stored)
		switch {
		case old != "" && missing != "":
			return fmt.Sprintf("The stored result of step %q has %q where this version reads %q, and gets zero. Keep the JSON name.", step, old, missing)
		case missing != "":
			return fmt.Sprintf(`The stored result of step %q lacks the field %q. Make its zero mean "from before".`, step, missing)
		}
	}
	return ""
}

func firstMissing(names, from []string) string {
	if i := slices.IndexFunc(names, func(name string) bool { return !slices.Contains(from, name) }); i >= 0 {
		return names[i]
	}
	return ""
}
