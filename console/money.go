package console

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/payonce/payonce/internal/operate"
)

// This file has what the pages of payments and of payouts share.

// readOnly is why these pages have no actions.
const readOnly = " It can be changed only through your application, which keeps the books in step."

func moneyList[S ~string](v *visit, page, intro string, states ...S) (*list, operate.MoneyQuery, error) {
	l := &list{
		Page: page, Intro: intro + ", by id. Amounts are in minor units, such as cents.", Empty: "No " + page + " match.",
		States: []choice{
			{Value: operate.StateAttention, Text: "Needs a person"},
			{Value: operate.StateStuck, Text: "Stuck"},
			{Value: operate.StateConflicts, Text: "In conflict"},
			{Value: operate.StateWaiting, Text: "Never created"},
			{Value: operate.StateAll, Text: "All"},
		},
		Fields: []field{{Name: "prefix", Label: "Id starts with"}},
	}
	for _, state := range states {
		l.States = append(l.States, choice{Value: string(state), Text: capital(badge(state, plain).Text)})
	}
	err := l.read(v)
	return l, operate.MoneyQuery{State: l.text("state"), Prefix: l.text("prefix")}, err
}

// standing is what can be wrong with a payment or a payout.
type standing struct {
	noun, state string
	tone        tone
	stuck       bool
	conflicts   []string
}

func (s *standing) addConflict(code, subject string) {
	s.conflicts = append(s.conflicts, strings.TrimSpace(badge(code, plain).Text+" "+subject))
}

func (s standing) badge() cell {
	state := badge(s.state, s.tone)
	var notes []string
	if s.state == "" {
		state = badge("never created", warn)
	}
	if s.stuck {
		state.Badge, notes = bad, append(notes, "stuck")
	}
	if len(s.conflicts) > 0 {
		state.Badge, notes = bad, append(notes, "in conflict")
	}
	state.Note = strings.Join(notes, ", ")
	return state
}

// notice puts what is wrong, if anything, before the summary. A conflict replaces it, since the amounts
// then leave out a fact that may be the true one.
func (s standing) notice(summary, stuck string) notice {
	var n notice
	switch {
	case s.state == "":
		return notice{warn, "This " + s.noun + " was never created.", "The provider has reported on this id, and its facts wait. They count for nothing yet.",
			"Look the references up at the provider. The id may belong to another system that shares the account."}
	case len(s.conflicts) > 0:
		n = notice{bad, "The provider's facts contradict each other.", "Conflicts: " + strings.Join(s.conflicts, "; ") +
			". Whatever the amounts below say, money may have moved.",
			"Compare the log with the provider's own records, and do not send it again meanwhile. " +
				"A conflict that is only a matter of order ends when the missing fact arrives." + readOnly}
		if s.stuck {
			n.Why += " " + stuck
		}
	case s.stuck:
		n = notice{bad, stuck, summary, "Ask the provider what became of it, and do not send it again meanwhile." + readOnly}
	default:
		n = notice{Tone: s.tone, Headline: summary}
	}
	return n
}

func money(minor int64, currency string) cell {
	return cell{Text: strconv.FormatInt(minor, 10), Note: "minor units of " + currency}
}

// total is money for a table. It is empty for an id that was never created.
func total(minor int64, currency string) cell {
	if currency == "" {
		return cell{Number: true}
	}
	c := money(minor, currency)
	c.Number = true
	return c
}

// optionalAmount is empty for an entry that names none.
func optionalAmount(minor int64, currency string) cell {
	if minor == 0 && currency == "" {
		return cell{Number: true}
	}
	return cell{Text: strconv.FormatInt(minor, 10), Note: currency, Number: true}
}

func (v *visit) providerTime(t time.Time, sequence int64) cell {
	when := v.when(t)
	when.Note = ""
	if sequence != 0 {
		when.Note = fmt.Sprint("sequence ", sequence)
	}
	return when
}

// showMoney adds the requests that gave this id as their resource.
func (c *Console) showMoney(v *visit, page detail) error {
	found, err := c.service.Records(v.ctx, operate.RecordQuery{ResourceID: page.ID}, operate.WindowSize)
	if err != nil {
		return err
	}
	heading := "Its requests"
	if found.More {
		heading = "Its oldest requests; to see them all, filter the records by this resource id"
	}
	page.Tables = append([]table{v.recordTable(heading, found.Items)}, page.Tables...)
	return v.show("detail", page.Kind+" "+page.ID, page)
}

func noSuch(noun string) error { return problem{http.StatusNotFound, "no such " + noun} }
