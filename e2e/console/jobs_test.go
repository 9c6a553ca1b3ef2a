//go:build browser

package console

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/google/uuid"
	"github.com/stretchr/testify/require"

	"github.com/payonce/payonce/console"
	"github.com/payonce/payonce/internal/testsupport/apitest"
	"github.com/payonce/payonce/internal/testsupport/incidents"
	"github.com/payonce/payonce/records"
)

var wire = incidents.Order{ID: "po_wire", Path: incidents.Wires, Amount: 64000}

func short(o incidents.Order) string { return o.Hash().String()[:12] }

func TestSupportFindsAPayoutAndReadsItsStory(t *testing.T) {
	s := incidents.New(t)
	s.Finish(incidents.Order{ID: "po_other"})
	s.Lose(wire)
	o := signIn(t, s, console.View)

	o.open("")
	o.search(" po_wire ")
	o.reads("Records", short(wire), "Payouts", "po_wire")
	o.follow("po_wire")
	o.reads("Payout po_wire", "pending", "the money may still leave", "Amount 64000 minor units of EUR", "Its requests")
	o.follow(short(wire))
	o.reads("POST /v1/wires", "Money may have moved.", `The provider was called in step "send"`, "What to do:", "a new key could pay twice",
		"The request arrived", `Step "reserve" finished`, `Step "send" began, and has no result`, s.RecordOf(wire).DownstreamKey("send"),
		"The service resumes the request", "Its payouts", "po_wire")
}

// reviewSettlement goes from the wire's story to the last page before its step is settled.
func (o *operator) reviewSettlement() {
	o.t.Helper()
	o.open("record?hash=" + wire.Hash().String())
	o.follow("Settle this step")
	o.fill("The provider paid or declined", " ")
	o.fill("Result", `{"id": "tr_found", "note": ""}`)
	o.fill("Reason", "on the bank's statement")
	require.Equal(o.t, http.StatusOK, o.follow("Review"))
	o.reads("What this does", `in place of the call of step "send"`, "tr_found", "on the bank's statement")
}

func TestSettlingAStepFinishesThePayout(t *testing.T) {
	s := incidents.New(t)
	s.Lose(wire)
	o := signIn(t, s, console.Act)

	o.reviewSettlement()
	require.Empty(t, s.RecordOf(wire).Decisions, "a review changes nothing")
	o.follow("Confirm")
	o.await("1 of 1 step settled.")
	apitest.Eventually(t, "the resumer", func() bool { return s.RecordOf(wire).State == records.Finished })
	o.follow(short(wire))
	o.reads("finished 201", "The request succeeded", "on-call", "on the bank's statement", `Step "settle" finished`, "answered 201", "po_wire paid")

	require.Equal(t, 1, s.Bank.Transfers(wire.ID))
	require.Contains(t, s.Send(wire).Body, "tr_found")
}

func TestResuming500RecordsAtOnce(t *testing.T) {
	s := incidents.New(t)
	orders := incidents.Orders(500, incidents.Order{ID: "po_"})
	s.Strand(orders...)
	refund := incidents.Order{ID: "re_1", Path: incidents.Refunds}
	s.Lose(refund)
	o := signIn(t, s, console.Act)

	o.open("")
	o.follow("Half-done records")
	o.follow("Resume all that match")
	o.reads("Resume 500 records?", "What this does")
	o.fill("Reason", "the bank is back")
	require.Equal(t, 501, int(s.Runs.Load()), "nothing is resumed until the operator agrees")
	o.follow("Resume 500 records")
	o.await("500 of 500 records made due.")

	finished := func() bool {
		return s.Int(`SELECT count(*) FROM payonce.payouts WHERE state = 'paid'`) == 500 && s.Int(`SELECT count(*) FROM payonce.idempotency_records WHERE state = 'finished'`) == 500
	}
	require.Eventually(t, finished, patience, 100*time.Millisecond)
	o.reload()
	o.reads("By on-call", "Reason the bank is back", "Records finished by now 500 of 500")
	require.Equal(t, 500, evaluate[int](o, `document.querySelectorAll("tbody .badge.good").length`), "a result for each")
	for _, order := range append(orders, refund) {
		require.Equal(t, 1, s.Bank.Transfers(order.ID), order.ID)
	}
}

func TestAViewerIsRefused(t *testing.T) {
	s := incidents.New(t)
	s.Lose(wire)
	o := signIn(t, s, console.Act)
	o.reviewSettlement()

	o.role.Store(int64(console.View)) // with the form already on the screen, only the server can refuse
	require.Equal(t, http.StatusForbidden, o.follow("Confirm"))
	o.reads("Not allowed", "Your role does not let you change anything.")
	story := "record?hash=" + wire.Hash().String()
	require.Equal(t, http.StatusForbidden, o.open(story+"&bodies=1"))
	o.open(story)
	require.Zero(t, evaluate[int](o, `document.querySelectorAll("main .button, main button").length`))
	require.Empty(t, s.RecordOf(wire).Decisions)
	require.Zero(t, s.Int(`SELECT count(*) FROM payonce.actions`))
}

func TestAStalePageIsRefused(t *testing.T) {
	s := incidents.New(t)
	s.Lose(wire)
	o := signIn(t, s, console.Act)
	o.reviewSettlement()

	s.Send(wire).RequireNotFinal(t) // the client retries meanwhile
	require.Equal(t, http.StatusConflict, o.follow("Confirm"))
	o.reads("The record has changed since you looked at it, and nothing was done", "What you wrote", "tr_found")
	require.Empty(t, s.RecordOf(wire).Decisions)
	require.Equal(t, http.StatusOK, o.follow("Look at the record again"))
	o.reads("Attempt 2")
}

func TestPickingEventsToReplay(t *testing.T) {
	s := incidents.New(t)
	s.Deliver("evt_1", "paid")
	s.Deliver("evt_2", "paid")
	s.Mended.Store(true)
	o := signIn(t, s, console.Act)

	o.open("")
	o.follow("Events")
	o.fill("Select evt_2", " ")
	o.follow("Replay selected")
	o.fill("Reason", "the wallet exists now")
	o.follow("Replay 1 event")
	o.await("1 of 1 event requested.")
	apitest.Eventually(t, "the replay", func() bool { return s.Handled("evt_2") == 1 })
	require.Zero(t, s.Handled("evt_1"))
}

func TestAnotherSiteCanNeitherFrameNorPost(t *testing.T) {
	s := incidents.New(t)
	s.Lose(wire)
	o := signIn(t, s, console.Act)
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		fmt.Fprintf(w, `<main><form method="post" action="%[1]sresolve?hash=%s&seen=%s&id=%s&outcome=never&reason=none">
			<button name="stage" value="confirm">Send</button></form><iframe src="%[1]s"></iframe></main>`, o.base, wire.Hash(), s.RecordOf(wire).Version(), uuid.New())
	}))
	t.Cleanup(other.Close)

	o.load(chromedp.Navigate(other.URL))
	require.Equal(t, "chrome-error://chromewebdata/", o.framedAddress())
	require.Equal(t, http.StatusForbidden, o.follow("Send"))
	o.reads("The form was sent from another site")
	require.Empty(t, s.RecordOf(wire).Decisions)
}
