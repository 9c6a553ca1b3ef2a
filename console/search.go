package console

import "strings"

type results struct {
	Tables []table
	More   bool
	// Asked is false before the first search.
	Asked bool
	// Text goes back into the box if nothing was found, so that a typing mistake can be mended.
	Text string
}

// search takes a POST from its box, which keeps a raw key out of the address and so out of access logs
// and the browser's history. It also takes a GET, for a link from a ticket to a payout's id.
func (c *Console) search(v *visit) error {
	if !v.r.Form.Has("q") {
		return v.show("search", "Search", results{})
	}
	found, err := c.service.Search(v.ctx, v.param("q"))
	if err != nil {
		return err
	}
	page := results{Asked: true, More: found.More}
	for _, t := range []table{
		v.recordTable("Records", found.Records), v.payoutTable("Payouts", found.Payouts), v.paymentTable("Payments", found.Payments),
		v.eventTable("Events", found.Events), v.messageTable("Messages", found.Messages),
	} {
		if len(t.Rows) > 0 {
			page.Tables = append(page.Tables, t)
		}
	}
	switch found.Count() {
	case 0:
		page.Text = strings.TrimSpace(v.param("q"))
	case 1:
		return v.redirect(page.Tables[0].Rows[0].Cells[0].Href)
	}
	return v.show("search", "Search", page)
}
