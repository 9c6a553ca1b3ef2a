package outcome_test

import (
	"crypto/rand"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/payonce/payonce/payoncetest/internal/outcome"
)

// tables reads lines of a table's name and a row. In a row, $A and $B are ids that are new in each call.
func tables(lines ...string) outcome.Tables {
	ids := strings.NewReplacer("$A", "id_"+rand.Text(), "$B", "id_"+rand.Text())
	all := outcome.Tables{}
	for _, line := range lines {
		table, row, _ := strings.Cut(ids.Replace(line), " ")
		all[table] = append(all[table], outcome.NewRow([]byte(row)))
	}
	return all
}

func TestWhatCountsAsADifference(t *testing.T) {
	for name, c := range map[string]struct {
		clean, got []string
		want       []string // a part of each difference's text
	}{
		"new ids, in another order": {
			clean: []string{`payouts {"id":"$A","amount":1}`, `payouts {"id":"$B","amount":2}`},
			got:   []string{`payouts {"id":"$A","amount":2}`, `payouts {"id":"$B","amount":1}`},
		},
		"ids as the names of members": {
			clean: []string{`response {"body":{"$A":1},"ok":true}`},
			got:   []string{`response {"body":{"$B":1},"ok":true}`},
		},
		"a row too many": {
			clean: []string{`entries {"id":"$A"}`},
			got:   []string{`entries {"id":"$A"}`, `entries {"id":"$B"}`},
			want:  []string{"entries: 2, where a clean run has 1"},
		},
		"a table that clean runs leave empty": {
			clean: []string{`wallets {"balance":0}`},
			got:   []string{`wallets {"balance":0}`, `refunds {}`},
			want:  []string{"refunds: 1, where a clean run has 0"},
		},
		"another amount": {
			clean: []string{`wallets {"balance":0}`, `wallets {"balance":7}`},
			got:   []string{`wallets {"balance":1250}`, `wallets {"balance":7}`},
			want:  []string{"wallets.balance is 1250, where a clean run has 0"},
		},
		"amounts that a float would not tell apart": {
			clean: []string{`wallets {"balance":9007199254740993}`},
			got:   []string{`wallets {"balance":9007199254740992}`},
			want:  []string{"wallets.balance is 9007199254740992"},
		},
		"JSON in a text column, beside an id": {
			clean: []string{`events {"payload":"{\"id\":\"$A\",\"items\":[{\"amount\":5}]}"}`},
			got:   []string{`events {"payload":"{\"id\":\"$A\",\"items\":[{\"amount\":6}]}"}`},
			want:  []string{"events.payload.items[].amount is 6"},
		},
		"an id that is empty": {
			clean: []string{`response {"id":"$A"}`},
			got:   []string{`response {"id":""}`},
			want:  []string{"response.id is empty"},
		},
		"an id that is missing": {
			clean: []string{`response {"id":"$A"}`},
			got:   []string{`response {}`},
			want:  []string{"response.id is empty"},
		},
		"the right amounts in the wrong rows": {
			clean: []string{`wallets {"user":"a","balance":1}`, `wallets {"user":"b","balance":2}`},
			got:   []string{`wallets {"user":"a","balance":2}`, `wallets {"user":"b","balance":1}`},
			want:  []string{`wallets has (balance=1 user="b")`},
		},
		"an answer that names another id than the row": {
			clean: []string{`payouts {"id":"$A"}`, `response {"id":"$A"}`},
			got:   []string{`payouts {"id":"$A"}`, `response {"id":"$B"}`},
			want:  []string{"payouts.id and response.id hold different ids"},
		},
		"the same, beside seeded rows that agree": {
			clean: []string{`payouts {"id":"seeded_payout"}`, `entries {"of":"seeded_payout"}`, `payouts {"id":"$A"}`, `entries {"of":"$A"}`},
			got:   []string{`payouts {"id":"seeded_payout"}`, `entries {"of":"seeded_payout"}`, `payouts {"id":"$A"}`, `entries {"of":"$B"}`},
			want:  []string{"entries.of and payouts.id hold different ids"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			model := outcome.Learn([]outcome.Tables{tables(c.clean...), tables(c.clean...)})
			found := model.Compare(tables(c.got...))
			if assert.Len(t, found, len(c.want)) {
				for i, want := range c.want {
					assert.Contains(t, found[i].Text, want)
				}
			}
		})
	}
}

func TestTimesThatAgreeByChanceAreNoLink(t *testing.T) {
	at := func(created, paid int) outcome.Tables {
		return tables(fmt.Sprintf(`payouts {"created":"2026-01-01T00:00:0%dZ","paid":"2026-01-01T00:00:0%dZ"}`, created, paid))
	}
	assert.Empty(t, outcome.Learn([]outcome.Tables{at(1, 1), at(2, 2)}).Compare(at(3, 4)))
}

func TestWithoutLeavesOutTablesAndFields(t *testing.T) {
	all := tables(`log {"line":1}`, `wallets {"balance":1,"version":2}`)
	kept := all.Without(func(name string) bool { return name == "log" || name == "wallets.version" })
	assert.Equal(t, tables(`wallets {"balance":1}`), kept)
	assert.Len(t, all["wallets"][0], 2, "the original is unchanged")
}
