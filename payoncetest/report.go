package payoncetest

import (
	"fmt"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"
)

// maxDetails bounds the differences that are shown for one rule.
const maxDetails = 4

// report explains a failed run, and says how to repeat it.
func report(subtest string, got *result, findings []finding, hint string) string {
	return explain(got, findings, cure(got, rulesOf(findings))+hint) + labelled("repeat:", repeatCommand(subtest))
}

func explain(got *result, findings []finding, cure string) string {
	text := labelled("fault:", got.describe())
	for _, r := range rulesOf(findings) {
		var details []string
		for _, f := range findings {
			if f.rule == r && len(details) < maxDetails {
				details = append(details, f.detail)
			}
		}
		text += labelled("rule:", string(r)) + labelled("but:", details...)
	}
	return text + labelled("cure:", cure) + labelled("story:", got.story...)
}

func labelled(label string, lines ...string) string {
	return fmt.Sprintf("%-9s%s\n", label, strings.ReplaceAll(strings.Join(lines, "\n"), "\n", "\n         "))
}

// rulesOf keeps the findings' order.
func rulesOf(findings []finding) (rules []rule) {
	for _, f := range findings {
		if !slices.Contains(rules, f.rule) {
			rules = append(rules, f.rule)
		}
	}
	return rules
}

// repeatCommand names the package, so that it works from any directory of the module.
func repeatCommand(subtest string) string {
	levels := strings.Split(subtest, "/")
	for i, level := range levels {
		levels[i] = "^" + regexp.QuoteMeta(level) + "$"
	}
	command := "go test -run '" + strings.ReplaceAll(strings.Join(levels, "/"), "'", `'\''`) + "'"
	if info, ok := debug.ReadBuildInfo(); ok && info.Path != "command-line-arguments.test" {
		if path, isTest := strings.CutSuffix(info.Path, ".test"); isTest {
			command += " " + path
		}
	}
	return command
}

// maxBodyShown bounds the part of a call's body that is in a report.
const maxBodyShown = 200

func describeCall(c *call) string { return describeCallFrom(c, 0) }

// describeRepeat shows long bodies from just before where they part, or the two lines could look the same.
func describeRepeat(first, second *call) string {
	shared := 0
	for shared < min(len(first.body), len(second.body)) && first.body[shared] == second.body[shared] {
		shared++
	}
	from := 0
	if shared > maxBodyShown*3/4 && !slices.Equal(first.body, second.body) {
		from = shared - maxBodyShown/4
	}
	return "first " + describeCallFrom(first, from) + "\nthen  " + describeCallFrom(second, from)
}

func describeCallFrom(c *call, from int) string {
	key := "no key"
	if c.key != "" {
		key = fmt.Sprintf("key %q", c.key)
	}
	body := string(c.body[from:min(len(c.body), from+maxBodyShown)])
	if from > 0 {
		body = "..." + body
	}
	if len(c.body) > from+maxBodyShown {
		body += "..."
	}
	// Backquotes spare JSON its backslashes.
	return fmt.Sprintf("%s %s at %s, %s, body %#q", c.method, c.url.RequestURI(), c.provider, key, body)
}

func (s scenario) describe() string {
	text := s.fault.String()
	switch {
	case s.again.kind != noFault:
		text += ", and in the retry " + s.again.String()
	case s.searchLags:
		text += ", and the search lags"
	case s.resumed:
		text += ", and no client until the resumer is done"
	case s.respelled():
		text += fmt.Sprintf(", and retries that spell the body %#.200q", s.second.request.body)
	case s.rollsBack():
		text += ", in App, and retries that reach Previous"
	case s.deploys():
		text += ", in Previous, and retries that reach App"
	}
	return text
}

func (s scenario) respelled() bool {
	return s.second != nil && !slices.Equal(s.first.request.body, s.second.request.body)
}

func (s scenario) deploys() bool { return s.second != nil && s.first != s.second && !s.respelled() }

// rollsBack reports whether Previous finishes what App began.
func (s scenario) rollsBack() bool { return s.second != nil && s.second.isPrevious }
