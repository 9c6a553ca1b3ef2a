package console

import (
	"encoding/base64"
	"encoding/csv"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payonce/payonce/internal/testsupport/incidents"
	"github.com/payonce/payonce/payment"
	"github.com/payonce/payonce/payout"
	"github.com/payonce/payonce/records"
)

var sampleIDs = regexp.MustCompile(`\b(po|re|pay|evt|msg|ok)_\w+`)

// ids lists the resources, events and messages that a page names, in order.
func (p shown) ids() []string { return sampleIDs.FindAllString(p.reads().text(), -1) }

func TestTheOverviewSaysWhatNeedsAPerson(t *testing.T) {
	d := newDesk(t)
	d.get("./").reads("Nothing needs a person.", "There are none.")
	sample := d.Fill()
	d.get("./").reads("Needs a person", "Unknown records 1", "Should end by itself", "Half-done records 2")

	d.Age(3*time.Hour, sample.Stranded)
	page := d.get("./").reads("Needs a person", "Unknown records 1", "Half-done records 2 Oldest: 3 h", "Stuck events 2", "Dead messages 2",
		"Stuck payouts 1", "Held, in minor units: EUR 18000", "Payouts in conflict 1", "Payments in conflict 1",
		"Should end by itself", "Facts without a payout 1", "POST /v1/payouts 0 0 1 0 0 1")
	for _, l := range page.links() {
		if route, _ := url.ParseQuery(strings.TrimPrefix(l.Href, "records?")); route.Get("route") == "POST /v1/payouts" {
			require.Equal(t, []string{"po_stranded"}, d.get(l.Href).ids(), "a figure of the chart leads to what it counts")
		}
	}
}

func TestAStorySaysWhetherMoneyMayHaveMoved(t *testing.T) {
	d := newDesk(t)
	sample := d.Fill()
	d.story(sample.Paid).reads("finished 201", "take its money as moved", `Step "reserve" finished`, "if it called a provider", `Step "send" finished`,
		d.RecordOf(sample.Paid).DownstreamKey("send"), `Step "settle" finished`, "Attempt 1 answered 201", "Its payouts", "po_paid paid 4200")
	d.story(sample.Refused).reads("finished 400", "The request was refused.")
	d.story(sample.Stranded).reads("Money may have moved.", "the service will resume it", `Step "send" began`, "in doubt", "The service resumes the request")
	d.story(sample.Wire).reads("Money may have moved.", "settle the step", "This call must not be repeated.")
	d.story(sample.Refund).reads("unknown", "Money may have moved.", "No handler will run again.", "Attempt 1 ended without a final answer")

	d.get("payout?id=po_returned").reads("returned", "Paid 500", "Back 17500", "Log", "create", "18000", "paid", "tr_1", "18000", "returned", "ret_1", "17500")
	d.get("payout?id=po_twice").reads("in conflict", "contradict each other")
	d.get("payout?id=po_nobodys").reads("This payout was never created.", "tr_1")
	d.get("payment?id=pay_refunded").reads("a part of it refunded", "Captured 9900", "Refunded 2500", "Log", "ref_1")
	d.get("event?source=bank&id=evt_1").reads("Its last attempt failed.", "Attempt 1: failed")

	d.console = d.mount(Config{})
	d.story(sample.Paid).follow("Show bodies").reads("encrypted with a key that the console lacks")
}

func TestAKeyThatWasCanceledAfterItRanKeepsItsStory(t *testing.T) {
	d := newDesk(t)
	d.Lose(refund)
	d.release(refund).submit("stage", "confirm").reads("1 of 1")
	_, err := d.Store.Cancel(t.Context(), records.Request{KeyHash: refund.Hash(), Retention: time.Hour})
	require.NoError(t, err)
	d.story(refund).reads("An operator found that no money moved.", "attempt 1 began", "on-call released", "not at the bank", "The client canceled the key")
}

func TestACallThatPayonceDidNotSeeIsNotSaidToHaveFailed(t *testing.T) {
	d := newDesk(t)
	claim, _, err := d.Store.Claim(t.Context(), records.Request{KeyHash: refund.Hash(), Lease: time.Hour, Retention: time.Hour})
	require.NoError(t, err)
	require.NoError(t, claim.MarkStep(t.Context(), "send", false)) // as attempt.DownstreamKey does
	_, err = claim.Complete(t.Context(), records.Ending{State: records.Unknown})
	require.NoError(t, err)
	d.story(refund).reads(`Step "send" began`, "may have succeeded")
}

func TestWhatTheProviderHasReportedOutweighsAFindingThatNothingHappened(t *testing.T) {
	d := newDesk(t)
	wire := incidents.Order{ID: "po_wire", Path: incidents.Wires}
	d.Lose(refund, wire)
	d.Exec(`UPDATE payonce.idempotency_marks SET deadline = now() WHERE kind = 'step'`)
	const reported = "The provider has reported on"
	require.NotContains(t, d.release(wire).reads().text(), reported)
	d.release(refund).submit("stage", "confirm").reads("1 of 1")

	d.Report(wire, payout.FactPaid, time.Now())
	d.Report(refund, payout.FactPaid, time.Now())
	d.story(refund).reads("Money may have moved.", reported)
	d.release(wire).reads(reported)
	d.story(wire).follow("Resolve").submit("stage", "review", "outcome", "happened", "status", "402", "reason", "asked").reads(reported)
	d.story(wire).follow("Settle").submit("stage", "review", "outcome", "never", "reason", "asked").reads(reported)
}

func TestMoneyThatIsInConflictOrUnderWayIsNotSaidToHaveStayed(t *testing.T) {
	d := newDesk(t)
	order := incidents.Order{ID: "po_1"}
	d.Lose(order)
	d.Report(order, payout.FactFailed, time.Now().Add(-time.Hour))
	d.Report(order, payout.FactPaid, time.Now())
	require.NotContains(t, d.get("payout?id=po_1").reads("money may have moved", "do not send it again", "Back 1250").text(), "never left")

	for _, state := range []payment.State{payment.Pending, payment.Authorized} {
		assert.Contains(t, summarizePayment(payment.Payment{State: state}), "may still be")
	}
}

func TestTheListsFilter(t *testing.T) {
	d := newDesk(t)
	sample := d.Fill()
	d.Age(3*time.Hour, sample.Stranded, sample.Paid)
	anHourAgo := time.Now().Add(-time.Hour).UTC().Format("2006-01-02T15:04")
	for address, want := range map[string]string{
		"records": "po_stranded po_wire re_lost", "records?state=unknown": "re_lost", "records?state=half-done": "po_stranded po_wire",
		"records?state=resumable": "po_stranded po_wire", "records?state=finished": "po_paid", "records?state=running": "",
		"records?state=all": "po_stranded po_wire re_lost po_paid", "records?state=all&scope=+globex+": "re_lost",
		"records?state=all&route=POST+/v1/payouts": "po_stranded po_paid", "records?state=all&resource=po_paid": "po_paid",
		"records?state=all&before=" + anHourAgo: "po_stranded po_paid", "records?state=all&since=" + anHourAgo: "po_wire re_lost",

		"events": "evt_1 evt_2", "events?state=done": "ok_evt", "events?state=all&type=transfer.paid": "evt_2 ok_evt",
		"events?state=all&source=other": "", "events?state=all&before=" + anHourAgo: "",
		"messages": "msg_1 msg_2", "messages?state=waiting": "msg_later", "messages?state=all&topic=other": "",

		"payouts": "po_nobodys po_stuck po_twice", "payouts?state=stuck": "po_stuck", "payouts?state=waiting": "po_nobodys", "payouts?prefix=po_t": "po_twice",
		"payouts?state=returned": "po_returned", "payouts?state=all&prefix=po_st": "po_stranded po_stuck", "payouts?state=all&prefix=po%25": "",
		"payments": "pay_twice", "payments?state=partially_refunded": "pay_refunded",
	} {
		assert.ElementsMatch(t, strings.Fields(want), d.get(address).ids(), address)
	}

	export := d.get("records?scope=acme").follow("Export")
	rows, err := csv.NewReader(export.Body).ReadAll()
	require.NoError(t, err)
	require.Len(t, rows, 3)
	require.Contains(t, rows[1], sample.Stranded.Hash().String())
}

func TestPagingGivesEachRowOnce(t *testing.T) {
	d := newDesk(t)
	unfinished, finished := incidents.Orders(50, incidents.Order{ID: "po_u"}), incidents.Orders(55, incidents.Order{ID: "po_f"})
	d.Strand(unfinished...)
	d.Finish(finished...)
	var orders, events []string
	for i, o := range append(unfinished, finished...) {
		orders, events = append(orders, o.ID), append(events, fmt.Sprint([]string{"evt_", "ok_"}[i%2], i))
		d.Deliver(events[i], "paid")
	}
	d.Exec(`UPDATE payonce.payouts SET stuck_at = now()`)
	for address, want := range map[string][]string{
		"payouts?prefix=po_f": orders[50:], "payouts?state=paid&prefix=po_": orders[50:],
		"records?state=all": orders, "payouts?state=all": orders, "events?state=all": events, "records": orders[:50],
	} {
		var got []string
		for next := address; next != ""; {
			page := d.get(next)
			require.LessOrEqual(t, len(page.ids()), 50)
			got, next = append(got, page.ids()...), page.linkTo("Next page")
		}
		assert.ElementsMatch(t, want, got, address)
	}
}

func TestOneBoxFindsEverything(t *testing.T) {
	d := newDesk(t)
	sample := d.Fill()
	refund := []string{"Record POST /v1/refunds"}
	for text, want := range map[string][]string{
		"re_lost": refund, "\u200b“re_lost”.\n": refund, sample.Refund.Hash().String(): refund, strings.ToUpper(sample.Refund.Hash().String()): refund,
		"globex " + sample.Refund.Key(): refund, `"` + sample.Refund.Key() + "\"\tglobex": refund,
		"po_wire": {"Records", "POST /v1/wires", "Payouts", "64000"}, "po_nobodys": {"Payout po_nobodys"}, "pay_twice": {"Payment pay_twice"},
		"ok_evt": {"Event ok_evt"}, "msg_1": {"Message msg_1"},
		"acme " + sample.Refund.Key(): {"Nothing has that name.", "does not prove that nothing was paid"}, "po_%": {"Nothing has that name."},
	} {
		d.post("search", url.Values{"q": {text}}).reads(want...)
	}
	require.NotContains(t, d.logged(), sample.Refund.Key())
}

func TestBadInputIsNamedAndNeverAFailure(t *testing.T) {
	d := newDesk(t)
	d.Fill()
	for address, want := range map[string]string{
		"records?state=lost": "no such state", "records?since=yesterdayish": "time", "records?since=2026-02-01&before=2026-01-01": "ends before it begins",
		"records?after=x": "damaged", "record?hash=abc": "64 hexadecimal digits", "action?id=1": "damaged", "search?q=+": "Type or paste",
		"records.csv?state=all": "whole table", "preview?kind=drop&all=1": "bulk", "preview?kind=resume": "Nothing is selected", "records?scope=%zz": "damaged",
	} {
		d.get(address).is(http.StatusBadRequest, want)
	}
	cursor := func(text string) string { return base64.RawURLEncoding.EncodeToString([]byte(text)) }
	for page := range d.console.routes {
		for _, value := range []string{"", "\x00", "\xff", strings.Repeat("9", 3000), cursor(`{"p":2,"k":["zz\u0000",""]}`), cursor(`{"t":"0000-01-01T00:00:00Z"}`)} {
			for _, names := range []string{"id source row q hash pick", "scope route resource source type topic prefix", "after"} {
				query := url.Values{"state": {"all"}, "kind": {"retry"}}
				for name := range strings.FieldsSeq(names) {
					query.Set(name, value)
				}
				assert.Less(t, d.get(page+"?"+query.Encode()).Code, 500, "%s with %s = %.40q", page, names, value)
			}
		}
	}
	require.NotContains(t, d.logged(), "failed")
}
