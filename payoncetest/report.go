package payoncetest

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// maxDetails bounds the differences that are shown for one rule.
const maxDetails = 4

// report explains a failed run.
func report(subtest string, got *result, findings []finding) string {
	var out strings.Builder
	line := func(label, text string) {
		fmt.Fprintf(&out, "%-9s%s\n", label, strings.ReplaceAll(text, "\n", "\n         "))
	}
	line("fault:", got.describe())
	var rules []rule
	details := map[rule][]string{}
	for _, f := range findings {
		if details[f.rule] == nil {
			rules = append(rules, f.rule)
		}
		details[f.rule] = append(details[f.rule], f.detail)
	}
	for _, r := range rules {
		line("rule:", string(r))
		line("but:", strings.Join(details[r][:min(len(details[r]), maxDetails)], "\n"))
	}
	line("cure:", cure(got, rules))
	line("story:", strings.Join(got.story, "\n"))

	levels := strings.Split(subtest, "/")
	for i, level := range levels {
		levels[i] = "^" + regexp.QuoteMeta(level) + "$"
	}
	line("repeat:", "go test -run '"+strings.ReplaceAll(strings.Join(levels, "/"), "'", `'\''`)+"'")
	return out.String()
}

func (s scenario) describe() string {
	text := s.fault.String()
	switch {
	case s.again.kind != noFault:
		text += ", and in the retry " + s.again.String()
	case s.searchLags:
		text += ", and a search that does not show the call yet"
	case s.resumed:
		text += ", and no client until the resumer is done"
	case s.respelled():
		text += fmt.Sprintf(", and retries that spell the body %.200q", s.second.request.body)
	case s.deploys():
		text += ", and then the other version"
	}
	return text
}

func (s scenario) respelled() bool {
	return s.second != nil && !slices.Equal(s.first.request.body, s.second.request.body)
}

func (s scenario) deploys() bool { return s.second != nil && s.first != s.second && !s.respelled() }
