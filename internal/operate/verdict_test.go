package operate

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/payonce/payonce/records"
)

func TestAVerdictSaysNoMoreThanTheRecordProves(t *testing.T) {
	t.Parallel()
	reserved, doubted := []records.Step{{Name: "reserve"}}, []records.BegunStep{{Name: "send", InDoubt: true}}
	released := []records.Decision{{State: records.Released, Attempt: 1}}
	for name, c := range map[string]struct {
		record      records.Record
		money       Money
		why, advice string
	}{
		"canceled":      {records.Record{State: records.Finished, Status: 410, Canceled: true}, MoneyUnmoved, "before anything ran", "Nothing"},
		"succeeded":     {records.Record{State: records.Finished, Status: 201}, MoneyDone, "The handler answered 201", "Nothing"},
		"redirected":    {records.Record{State: records.Finished, Status: 303}, MoneyUncertain, "303", "could pay twice"},
		"a stored 5xx":  {records.Record{State: records.Finished, Status: 500}, MoneyUncertain, "500", "could pay twice"},
		"declined":      {records.Record{State: records.Finished, Status: 402, Steps: reserved}, MoneyRefused, "only your own books", "before the customer pays again"},
		"running":       {records.Record{State: records.Running}, MoneyUncertain, "running", "Wait"},
		"unknown":       {records.Record{State: records.Unknown, MayHaveEffect: true}, MoneyUncertain, "does not see", "resolve the record"},
		"first release": {records.Record{State: records.Unknown, Unmarked: true}, MoneyUncertain, "may be missing", "resolve the record"},
		"in doubt":      {records.Record{State: records.Unknown, Begun: doubted, RequestSaved: true}, MoneyUncertain, `step "send"`, "settle the step"},
		"half-done":     {records.Record{State: records.Released, MayHaveEffect: true, Steps: reserved}, MoneyUncertain, `step "reserve"`, "same key"},
		"released":      {records.Record{State: records.Released}, MoneyUnmoved, "outside a step", "send the request again"},

		"refused at once":          {records.Record{State: records.Finished, Status: 400}, MoneyRefused, "400", "Nothing"},
		"released after a step":    {records.Record{State: records.Released, Steps: reserved, Decisions: released}, MoneyUncertain, `step "reserve"`, "could pay twice"},
		"released, then tried":     {records.Record{State: records.Released, Attempts: 2, Decisions: released}, MoneyUnmoved, "outside a step", "same key"},
		"released, then canceled":  {records.Record{State: records.Finished, Canceled: true, Attempts: 1, Decisions: released}, MoneyUnmoved, "Their reason", "Nothing"},
		"no effect, then canceled": {records.Record{State: records.Finished, Canceled: true, Attempts: 1}, MoneyUnmoved, "outside a step", "Nothing"},
	} {
		verdict := Judge(c.record, Matches{})
		assert.Equal(t, c.money, verdict.Money, name)
		assert.Contains(t, verdict.Why, c.why, name)
		assert.Contains(t, verdict.Advice, c.advice, name)
	}
}

func TestWhateverLeadsToAnotherPaymentIsWarnedOf(t *testing.T) {
	t.Parallel()
	now := time.Now()
	hourAgo := now.Add(-time.Hour)
	longCall := records.BegunStep{Name: "send", InDoubt: true, BegunAt: hourAgo, Deadline: now.Add(-time.Second)}
	justLapsed := records.Record{CreatedAt: hourAgo, UpdatedAt: hourAgo, Lapsed: true, LeaseUntil: now, Begun: []records.BegunStep{longCall}}
	ownCall := []records.BegunStep{{Name: "send", BegunAt: hourAgo, Deadline: hourAgo}}
	for want, record := range map[string]records.Record{
		"in the last five minutes":       {CreatedAt: now, UpdatedAt: now},
		"active in the last five":        justLapsed,
		"over six hours":                 {CreatedAt: now.Add(-7 * time.Hour), UpdatedAt: hourAgo},
		"finished steps are not undone":  {CreatedAt: hourAgo, UpdatedAt: hourAgo, Steps: []records.Step{{Name: "send"}}},
		"the provider must have done no": {CreatedAt: hourAgo, UpdatedAt: hourAgo, Begun: ownCall},
	} {
		for _, resolution := range []records.Resolution{{Release: true}, {Response: &records.Response{Status: 402}}} {
			assert.Contains(t, fmt.Sprint(warningsFor(record, resolution, now)), want, "release: %t", resolution.Release)
		}
	}
	for _, step := range []*records.BegunStep{&longCall, nil} {
		assert.Contains(t, fmt.Sprint(stepWarnings(justLapsed, step, records.StepResolution{NeverHappened: true}, now)), "last five minutes")
	}
}
