package payoncetest

import (
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
)

// cleanCheck finds what is wrong with a handler even when nothing goes wrong around it.
type cleanCheck struct {
	name string
	find func(*version) []finding
}

func cleanChecks() []cleanCheck {
	return []cleanCheck{
		{"check", inEveryRun(failedCheck)},
		{"keys", inEveryRun(changedRepeats)},
		{"repeats", inEveryRun(replayableCalls)},
		{"transactions", callsInTx},
		{"context", detachedCalls},
		{"secrets", inEveryRun(storedSecrets)},
	}
}

// inEveryRun keeps a random id that happens to look like a card number from failing a test.
func inEveryRun(find func(*result) []finding) func(*version) []finding {
	return func(v *version) []finding {
		if slices.ContainsFunc(v.runs(), func(run *result) bool { return len(find(run)) == 0 }) {
			return nil
		}
		return find(v.sample())
	}
}

func failedCheck(got *result) []finding {
	if got.checkErr == nil {
		return nil
	}
	return []finding{{passesCheck, got.checkErr.Error()}}
}

func replayableCalls(got *result) (findings []finding) {
	for _, effect := range got.effects() {
		if effect.keys == IgnoresKeys && effect.call.replayable {
			findings = append(findings, finding{noHiddenRepeat, "it would repeat " + describeCall(effect.call)})
		}
	}
	return findings
}

func callsInTx(v *version) (findings []finding) {
	for _, at := range v.points(func(p point) bool { return p.action == calls && p.after && p.step != nil && !p.step.outside }) {
		findings = append(findings, finding{noCallInTx, fmt.Sprintf("step %q makes the call %s", at.step.name, at.detail)})
	}
	return findings
}

func detachedCalls(v *version) (findings []finding) {
	for _, at := range v.points(func(p point) bool { return p.detached && p.after && p.action == calls }) {
		findings = append(findings, finding{keepsContext, fmt.Sprintf("step %q makes the call %s under a context of its own", at.step.name, at.detail)})
	}
	return findings
}

var (
	// cardForm is 15 or 16 digits that start as a card scheme's do, perhaps in groups.
	cardForm = regexp.MustCompile(`[":\[,]([2-6](?:[ -]?\d){14,15})[",\]}]`)
	// secretForm has the prefixes of Stripe's secrets, which other providers use too.
	secretForm = regexp.MustCompile(`"(?:[sr]k_(?:live|test)_|whsec_)\w`)
)

// storedSecrets names the step only, since its report may end up in a public log.
func storedSecrets(got *result) (findings []finding) {
	credentials := []string{credential(got.first.request.template.Header)}
	for _, a := range got.arrivals {
		credentials = append(credentials, credential(a.call.header))
	}
	for _, name := range slices.Sorted(maps.Keys(got.stepResults)) {
		stored := string(got.stepResults[name])
		hasCard := slices.ContainsFunc(cardForm.FindAllStringSubmatch(stored, -1), func(match []string) bool { return passesLuhn(match[1]) })
		hasCredential := slices.ContainsFunc(credentials, func(secret string) bool { return secret != "" && strings.Contains(stored, secret) })
		switch {
		case hasCard:
			findings = append(findings, finding{noSecrets, fmt.Sprintf("the result of step %q holds a card number", name)})
		case hasCredential || secretForm.MatchString(stored):
			findings = append(findings, finding{noSecrets, fmt.Sprintf("the result of step %q holds a credential", name)})
		}
	}
	return findings
}

// credential returns the token in an Authorization header. A short one is left out: in a test it is often the
// user's name.
func credential(header http.Header) string {
	const shortest = 20
	words := strings.Fields(header.Get("Authorization"))
	if len(words) == 0 || len(words[len(words)-1]) < shortest {
		return ""
	}
	return words[len(words)-1]
}

// passesLuhn reports whether the last digit is the check digit that card numbers have.
func passesLuhn(number string) bool {
	digits := strings.NewReplacer(" ", "", "-", "").Replace(number)
	sum := 0
	for i := range len(digits) {
		digit := int(digits[len(digits)-1-i] - '0')
		if i%2 == 1 {
			digit = digit*2/10 + digit*2%10
		}
		sum += digit
	}
	return sum%10 == 0
}
