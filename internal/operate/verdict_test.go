package operate

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/payonce/payonce/records"
)

func TestAVerdictSaysNoMoreThanTheRecordProves(t *testing.T) {
	t.Parallel()
	reserved, doubted := []records.Step{{Name: "reserve"}}, []records.BegunStep{{Name: "send", InDoubt: true}}
	for name, c := range map[string]struct {
		record      records.Record
		money       Money
		why, advice string
	}{
		"canceled":      {records.Record{State: records.Finished, Status: 410, Canceled: true}, MoneyUnmoved, "before anything ran", "Nothing"},
		"succeeded":     {records.Record{State: records.Finished, Status: 201}, MoneyDone, "The handler answered 201", "Nothing"},
		"redirected":    {records.Record{State: records.Finished, Status: 303}, MoneyUncertain, "303", "Nothing"},
		"a stored 5xx":  {records.Record{State: records.Finished, Status: 500}, MoneyUncertain, "500", "Nothing"},
		"declined":      {records.Record{State: records.Finished, Status: 402, Steps: reserved}, MoneyRefused, "only your own books", "Nothing"},
		"running":       {records.Record{State: records.Running}, MoneyUncertain, "running", "Wait"},
		"unknown":       {records.Record{State: records.Unknown, MayHaveEffect: true}, MoneyUncertain, "does not see", "resolve the record"},
		"first release": {records.Record{State: records.Unknown, Unmarked: true}, MoneyUncertain, "may be missing", "resolve the record"},
		"in doubt":      {records.Record{State: records.Unknown, Begun: doubted, RequestSaved: true}, MoneyUncertain, `step "send"`, "settle the step"},
		"half-done":     {records.Record{State: records.Released, MayHaveEffect: true, Steps: reserved}, MoneyUncertain, `step "reserve"`, "same key"},
		"released":      {records.Record{State: records.Released}, MoneyUnmoved, "outside a step", "send the request again"},
	} {
		verdict := Judge(c.record)
		assert.Equal(t, c.money, verdict.Money, name)
		assert.Contains(t, verdict.Why, c.why, name)
		assert.Contains(t, verdict.Advice, c.advice, name)
	}
}
