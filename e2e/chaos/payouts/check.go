package payouts

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/payonce/payonce/e2e/chaos"
	"github.com/payonce/payonce/e2e/chaos/checker"
	"github.com/payonce/payonce/e2e/chaos/cluster"
	"github.com/payonce/payonce/resume"
)

// A run without these has not reached the code that it is there to test.
const (
	takeovers       = "takeovers"
	replays         = "replays under faults"
	repeatsCaught   = "repeats caught by a downstream key"
	searchesLagged  = "searches that missed a call by their lag"
	foundBySearch   = "calls in doubt that a search found"
	resent          = "calls sent again after ResendAfter"
	reconciledFound = "records reconciled as paid or declined"
	reconciledLost  = "records reconciled as never paid"
	leftListed      = "at rest: records left listed, on the route without ResendAfter"
	settled         = "operator: records settled by ResolveStep"
	settledFinished = "operator: of those, finished by resuming"
)

// These are shown even though they must be zero.
const (
	otherUnfinished = "at rest: other records unfinished"
	unfinishedAtEnd = "in the end: records unfinished"
)

// maxAskedLate bounds the keys that Check asks about. Any more that have no answer are violations.
const maxAskedLate = 100

func tries(kind resume.Kind, outcome resume.Outcome) string {
	return fmt.Sprintf("tries to %s: %s", kind, outcome)
}

// Rest judges what the processes achieve with no client: first by themselves, and then once an operator
// has settled the calls that they must leave in doubt.
func (j *job) Rest(ctx context.Context) error {
	j.provider.mended.Store(true)
	history, _, err := j.history(ctx)
	if err != nil {
		return err
	}
	j.earlier = checker.Check(history)
	j.counts[leftListed], j.counts[otherUnfinished] = len(checker.LeftListed(history)), unfinished(j.earlier)
	for _, p := range history.Payouts {
		switch {
		case p.Listed == "":
			j.counts["at rest: keys that never arrived"]++
		case p.Listed == checker.Released:
			j.counts["at rest: records released with no effect"]++
		case p.Listed == checker.Finished && len(p.Answers) == 0:
			j.counts["at rest: records finished, client never told"]++
		case p.Listed == checker.Finished:
			j.counts["at rest: records finished, client told"]++
		}
	}

	j.operating = true
	if len(j.earlier) > 0 { // the run has failed, and an error from here on would hide that
		return nil
	}
	if history, _, err = j.history(ctx); err != nil {
		return err
	}
	j.earlier = checker.Check(history)
	for _, p := range history.Payouts {
		if p.Settled > 0 {
			j.counts[settled]++
			if p.Listed == checker.Finished {
				j.counts[settledFinished]++
			}
		}
	}
	return nil
}

func unfinished(violations []checker.Violation) (records int) {
	for _, violation := range violations {
		if violation.Rule == checker.NothingUnfinished {
			records++
		}
	}
	return records
}

// askLate asks once more about Rerun keys that still have no answer. A key that first arrived after the
// faults may have had its call time out on a busy machine, and have needed the operator.
func (j *job) askLate(ctx context.Context) error {
	var unanswered []int
	for i, p := range j.payouts {
		if rerun(p.Route) && len(p.Answers) == 0 && len(unanswered) < maxAskedLate {
			unanswered = append(unanswered, i)
		}
	}
	if len(unanswered) == 0 {
		return nil
	}
	if _, err := j.awaitRest(ctx); err != nil {
		return err
	}
	var clients sync.WaitGroup
	for _, i := range unanswered {
		clients.Go(func() { j.Settle(ctx, i, i%cluster.Size) })
	}
	clients.Wait()
	return nil
}

// Check judges the run again, now that every key has been sent once more.
func (j *job) Check(ctx context.Context) (chaos.Findings, error) {
	if err := j.askLate(ctx); err != nil {
		return chaos.Findings{Violations: distinct(j.earlier)}, err
	}
	history, counts, err := j.history(ctx)
	if err != nil {
		return chaos.Findings{Violations: distinct(j.earlier)}, err
	}
	history.AskedAgain = true
	maps.Copy(counts, j.counts)
	violations := checker.Check(history)
	counts["transfers"], counts[unfinishedAtEnd] = len(history.Transfers), unfinished(violations)
	for _, p := range history.Payouts {
		if slices.ContainsFunc(p.Answers, func(a checker.Answer) bool { return !a.Stored }) {
			counts["answers sent before they were stored"]++
		}
		if p.Route == checker.Resend && j.provider.callCount(p.Key) > 1 {
			counts[resent]++
		}
	}
	findings := chaos.Findings{Counts: counts, Required: []string{
		takeovers, replays, repeatsCaught, searchesLagged, foundBySearch, resent, reconciledFound, reconciledLost, leftListed,
		settledFinished, tries(resume.KindResume, resume.OutcomeFinished),
	}}
	findings.Violations = distinct(slices.Concat(j.earlier, violations))
	return findings, nil
}

// distinct describes each key's breach of each rule once.
func distinct(violations []checker.Violation) (lines []string) {
	reported := map[[2]string]bool{}
	for _, violation := range violations {
		if id := [2]string{string(violation.Rule), violation.Key}; !reported[id] {
			reported[id] = true
			lines = append(lines, violation.String())
		}
	}
	return lines
}
