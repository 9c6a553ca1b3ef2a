package payouts

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/payonce/payonce/e2e/chaos/checker"
	"github.com/payonce/payonce/records"
)

// awaitsOperator reports whether the processes can do no more for a record: its route never sends a
// call again, a later attempt has asked about the call in vain, and no search will ever show it.
func (j *job) awaitsOperator(record records.Record, p *checker.Payout) bool {
	askedInVain := slices.ContainsFunc(record.Begun, func(step records.BegunStep) bool {
		return step.Name == sendStep && step.InDoubt && step.Attempt < record.Attempts
	})
	return p.Route == checker.NeverResend && askedInVain && j.provider.cannotFind(p.Key)
}

// operate follows the runbook for a call in doubt. It waits for the call's deadline, and only then
// reads the provider's records. If the call is not in them, it says so, and leaves the rest to a resumer.
func (j *job) operate(ctx context.Context, record records.Record) error {
	mayArrive := slices.ContainsFunc(record.Begun, func(step records.BegunStep) bool { return step.Deadline.After(time.Now()) })
	if mayArrive || j.provider.took(record.DownstreamKey(sendStep)) {
		return nil
	}
	err := j.store.ResolveStep(ctx, record, records.StepResolution{
		Step: sendStep, NeverHappened: true, By: operator, Reason: "the provider's records have no such call",
	})
	if errors.Is(err, records.ErrChanged) { // a resumer has tried it meanwhile; the next look finds it again
		return nil
	}
	return err
}

const operator = "operator"

// timesSettled reads the record's own log, which also has a decision whose commit was not confirmed.
func timesSettled(record records.Record) (n int) {
	for _, decision := range record.Decisions {
		if decision.By == operator {
			n++
		}
	}
	return n
}
