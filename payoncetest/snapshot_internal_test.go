package payoncetest

import (
	"crypto/rand"
	"net/http"
	"net/url"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/payonce/payonce/payoncetest/internal/outcome"
)

func TestANewIDHidesNothingAroundIt(t *testing.T) {
	located := func(path string) outcome.Row { return responseRow(answer{header: http.Header{"Location": {path}}}) }
	called := func(path string) outcome.Row { return effectRow(&call{url: &url.URL{Path: path}}) }
	order := func(id, currency, amount string) outcome.Row {
		body := `<?xml version="1.0"?><Pmt><Id>` + id + `</Id><Amt Ccy="` + currency + `">` + amount + `</Amt></Pmt>`
		return effectRow(&call{url: &url.URL{}, body: []byte(body)})
	}
	soundOrder := func(id string) outcome.Row { return order(id, "EUR", "1250") }
	for want, c := range map[string]struct {
		clean func(id string) outcome.Row
		got   outcome.Row
	}{
		"location.2 is empty":       {func(id string) outcome.Row { return located("/payouts/" + id) }, located("/payouts/")},
		`path.3 is "void"`:          {func(id string) outcome.Row { return called("/holds/" + id + "/capture") }, called("/holds/h1/void")},
		`body.Pmt.Amt is "0"`:       {soundOrder, order("p1", "EUR", "0")},
		`body.Pmt.Amt.Ccy is "USD"`: {soundOrder, order("p1", "USD", "1250")},
	} {
		t.Run(want, func(t *testing.T) {
			clean := func() outcome.Tables { return outcome.Tables{"t": {c.clean(rand.Text())}} }
			model := outcome.Learn([]outcome.Tables{clean(), clean()})
			assert.Empty(t, model.Compare(clean()))
			if found := model.Compare(outcome.Tables{"t": {c.got}}); assert.Len(t, found, 1) {
				assert.Contains(t, found[0].Text, want)
			}
		})
	}
}
