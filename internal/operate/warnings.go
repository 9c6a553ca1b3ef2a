package operate

import (
	"context"
	"fmt"
	"time"

	"github.com/payonce/payonce/records"
)

const (
	// recentActivity is how long an attempt's call may still be on its way to the provider. It is
	// longer than the default HandlerTimeout.
	recentActivity = 5 * time.Minute
	// providerMemory is how long a provider is trusted to remember a key. It is the default RerunWindow.
	providerMemory = 6 * time.Hour

	forgottenKey = "the record is over six hours old, and a provider may have forgotten a key that it paid; search its transactions too."
)

// Warning is a risk that the operator should know of before agreeing to a change.
type Warning struct {
	Code Code
	Text string
}

type warningList []Warning

func (l *warningList) addIf(condition bool, text string) {
	if condition {
		*l = append(*l, Warning{Text: text})
	}
}

// saysUnpaid reports whether a resolution may lead to another payment: by a retry after a release, or
// under a new key after any answer but a success.
func saysUnpaid(resolution records.Resolution) bool {
	return resolution.Response == nil || resolution.Response.Status >= 300
}

// lastActive is when a call may last have been under way. An attempt that died has left
// UpdatedAt at its start, however long it ran.
func lastActive(record records.Record) time.Time {
	if record.Lapsed && record.LeaseUntil.After(record.UpdatedAt) {
		return record.LeaseUntil
	}
	return record.UpdatedAt
}

// checkReports is for a finding that nothing happened. A webhook may have said otherwise, and that does
// not change the record's version.
func (s *Service) checkReports(ctx context.Context, record records.Record) ([]Warning, error) {
	money, err := s.MoneyOf(ctx, record)
	var warnings warningList
	warnings.addIf(isReportedOn(record, money),
		"the provider has reported on this request's payout or payment since it arrived, so the call may have happened; read that log first.")
	return warnings, err
}

// warningsFor returns the risks of resolving a record in this way.
func warningsFor(record records.Record, resolution records.Resolution, now time.Time) []Warning {
	var warnings warningList
	warnIf := warnings.addIf
	release, status := resolution.Release, 0
	if resolution.Response != nil {
		status = resolution.Response.Status
	}
	warnIf(record.Rerunnable && !record.Resumable, "a retry could still resume this record and finish it by itself.")
	warnIf(record.Resumable, "its request is saved, so the service can still resume this record and finish it by itself.")
	if release && record.RequestSaved {
		warnings = append(warnings, Warning{Code: CodeRequestErased,
			Text: "releasing erases the saved request, so only its client can finish it; to keep the request, settle the step alone"})
	}
	warnIf(record.Rerunnable && !release, "once a response is stored, the steps that are left will never run.")
	warnIf(release && len(record.Steps) > 0,
		"the finished steps are not undone; a retry skips them, and without one they stay as they are.")
	unpaid := saysUnpaid(resolution)
	warnIf(unpaid && !release && len(record.Steps) > 0,
		"the finished steps are not undone; if one of them paid, a client that takes this answer as a failure pays again.")
	warnIf(unpaid && now.Sub(lastActive(record)) < recentActivity,
		"the attempt was active in the last five minutes, and its call may still reach the provider.")
	warnIf(unpaid && now.Sub(record.CreatedAt) > providerMemory, forgottenKey)
	for _, step := range record.Begun {
		doubt := "is in doubt"
		if !step.InDoubt { // it may be a call that the handler made by itself, with the step's key
			doubt = "has no result"
		}
		warnIf(unpaid && (step.InDoubt || (!step.NotSent && !step.Deadline.IsZero())),
			fmt.Sprintf("step %q %s; the provider must have done nothing under %s.", step.Name, doubt, record.DownstreamKey(step.Name)))
	}
	warnIf(status >= 500, "clients will take this 5xx as final, and may pay again under a new key.")
	return warnings
}

// stepWarnings returns the risks of settling a step in this way. step is nil if no mark names it.
func stepWarnings(record records.Record, step *records.BegunStep, resolution records.StepResolution, now time.Time) []Warning {
	var warnings warningList
	warnIf := warnings.addIf
	never, lastCall := resolution.NeverHappened, lastActive(record)
	if step != nil && step.Deadline.Before(lastCall) {
		lastCall = step.Deadline
	}
	warnIf(step == nil, "the record does not list this step; copy its name from the handler, since a wrong one settles nothing.")
	warnIf(!record.Rerunnable, "the rerun window is closed. Another opens only on a Rerun route with no other plain step in doubt "+
		"and no attempt by the first release; otherwise the record stays unknown.")
	warnIf(!record.RequestSaved, "no request is saved, so only its client's retry can run the rest of the handler.")

	warnIf(never, fmt.Sprintf("the call will be made again; the provider must have done nothing under %s.", record.DownstreamKey(resolution.Step)))
	warnIf(never && now.Sub(lastCall) < recentActivity, "the call is from the last five minutes, and the provider may not show it yet.")
	warnIf(never && now.Sub(record.CreatedAt) > providerMemory, forgottenKey)

	warnIf(!never && step != nil && step.NotSent, "this call is on record as never sent; with a result, the handler will take it as made.")
	warnIf(string(resolution.Result) == "null", "the handler will read null as an empty result.")
	return warnings
}
