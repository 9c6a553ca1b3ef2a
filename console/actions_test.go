package console

import (
	"net/http"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/payonce/payonce/internal/testsupport/apitest"
	"github.com/payonce/payonce/internal/testsupport/incidents"
	"github.com/payonce/payonce/records"
)

var refund = incidents.Order{ID: "re_1", Path: incidents.Refunds}

func (d *desk) awaitFinished(o incidents.Order) {
	d.T.Helper()
	apitest.Eventually(d.T, o.ID+" to finish", func() bool { return d.RecordOf(o).State == records.Finished })
}

// release goes as far as the page that asks for agreement.
func (d *desk) release(o incidents.Order) shown {
	d.T.Helper()
	return d.story(o).follow("Resolve").submit("stage", "review", "outcome", "never", "reason", "not at the bank")
}

func TestAStoredAnswerIsWhatTheClientGets(t *testing.T) {
	d := newDesk(t)
	d.Lose(refund)
	review := d.story(refund).follow("Resolve").submit("stage", "review", "outcome", "happened", "reason", " on the statement ",
		"status", " 201", "body", "{\r\n\"id\": \"<tr_1>\"}\r\n", "headers", "Location: /refunds/1\r\n")
	review.reads("every retry gets status 201", "none of your own tables", "Location: /refunds/1", "<tr_1>")
	require.Equal(t, records.Unknown, d.RecordOf(refund).State)
	require.Contains(t, review.submit("stage", "edit").reads("What happened?").text(), "<tr_1>")

	review.submit("stage", "confirm").reads("1 of 1 record resolved.", "By on-call", "Reason on the statement")
	reply := d.Send(refund).RequireReplayOf(t, apitest.Reply{Status: 201, Body: "{\n\"id\": \"<tr_1>\"}"})
	require.Equal(t, "/refunds/1", reply.Header.Get("Location"))
	require.Equal(t, 1, d.Bank.Transfers(refund.ID))
	d.story(refund).reads("An operator answered 201", "on-call stored the answer on the statement")
	d.get("actions").reads("Resolve 1 record done on-call on the statement")
}

func TestAReleasedRecordRunsAgain(t *testing.T) {
	d := newDesk(t)
	d.Strand(refund)
	d.release(refund).reads("a retry runs the handler again", "its call may still reach the provider").submit("stage", "confirm").reads("1 of 1")
	d.story(refund).reads("An operator found that no money moved.")
	d.Send(refund).RequireFresh(t, 201)
	require.Equal(t, 1, d.Bank.Transfers(refund.ID))
}

func TestAMistakeInAFormIsNamedAndLosesNothing(t *testing.T) {
	d := newDesk(t)
	wire := incidents.Order{ID: "po_wire", Path: incidents.Wires}
	d.Lose(refund, wire)
	resolve, settle := d.story(refund).follow("Resolve"), d.story(wire).follow("Settle")
	const kept = `{"id": "kept"}`
	for _, c := range []struct {
		form                                shown
		outcome, status, body, reason, want string
	}{
		{resolve, "", "201", kept, "asked", "Choose what happened"},
		{resolve, "happened", "201", kept, " ", "Give a reason"},
		{resolve, "happened", "OK", kept, "asked", "status"},
		{resolve, "happened", "201", kept + ",", "asked", "JSON"},
		{resolve, "never", "201", kept, "asked", "You chose to release the record, and also wrote an answer"},
		{settle, "never", "", kept, "asked", "none if it never did"},
		{settle, "happened", "", "“" + kept, "asked", "JSON"},
	} {
		for _, stage := range []string{"review", "confirm"} {
			c.form.submit("stage", stage, "id", "8c9f0d52-3c5e-4f0b-9a53-0e0f6f1d2b7a", "outcome", c.outcome, "status", c.status, "body", c.body, "reason", c.reason).
				is(http.StatusBadRequest, c.want, "What happened?", kept)
		}
	}
	settle.submit("stage", "review", "outcome", "never", "reason", "asked").is(http.StatusConflict, "deadline has not passed")
	require.Zero(t, d.actions())
}

func TestAgreeingSeveralTimesActsOnce(t *testing.T) {
	d := newDesk(t)
	d.Strand(refund)
	d.Kill("msg_1")
	release := d.release(refund)
	retry := d.get("messages").follow("Retry all")
	for _, form := range []shown{release, retry} {
		address, values := form.form("stage", "confirm", "reason", "asked")
		var clicks sync.WaitGroup
		for range maxActions {
			clicks.Go(func() { d.serve(newRequest(address, values)) })
		}
		clicks.Wait()
		d.post(address, values).reads("1 of 1")
	}
	require.Equal(t, 2, d.actions())
	require.Len(t, d.RecordOf(refund).Decisions, 1)
}

func TestABulkActionRefusesWhatChangedAndDoesTheRest(t *testing.T) {
	d := newDesk(t)
	orders := incidents.Orders(3, incidents.Order{ID: "po_"})
	elsewhere := incidents.Order{ID: "po_elsewhere", Scope: "globex"}
	d.Strand(append(orders, elsewhere, refund)...)
	preview := d.get("records?scope=acme").follow("Resume all").reads("Resume 3 records?")
	preview.submit("reason", "").is(http.StatusBadRequest, "Give a reason")

	d.Strand(orders[0])
	d.Finish(orders[1])
	text := preview.submit("reason", "the bank is back").reads("1 of 3 records made due.", "Not done", "Items", orders[2].Hash().String()[:12]+" made due").text()
	require.Contains(t, text, orders[0].Hash().String()[:12]+" refused It has changed since you looked at it")
	require.Contains(t, text, orders[1].Hash().String()[:12]+" refused It has changed since you looked at it: it is finished")
	d.awaitFinished(orders[2])
	d.story(orders[2]).reads("on-call asked for it to be resumed now the bank is back", "Attempt 2 answered 201")
	require.Equal(t, []int{0, 1, 1, 0}, []int{d.Bank.Transfers("po_000"), d.Bank.Transfers("po_001"), d.Bank.Transfers("po_002"), d.Bank.Transfers(elsewhere.ID)})
}

func TestResumingNeverRepeatsACallThatMustNotBeRepeated(t *testing.T) {
	d := newDesk(t)
	wire := incidents.Order{ID: "po_wire", Path: incidents.Wires}
	d.Lose(wire)
	d.story(wire).follow("Resume now").submit("reason", "try").reads("1 of 1")
	apitest.Eventually(t, "the try", func() bool { r := d.RecordOf(wire); return r.Attempts == 2 && r.HalfDone() })
	require.Equal(t, 1, d.Bank.Transfers(wire.ID))
}

func TestReplayingEvents(t *testing.T) {
	d := newDesk(t)
	for _, id := range []string{"evt_1", "evt_2", "ok_evt"} {
		d.Deliver(id, "paid")
	}
	preview := d.get("events?state=all").follow("Replay all").reads("Replay 2 events?")
	d.Deliver("evt_2", "paid")
	d.Mended.Store(true)
	preview.submit("reason", "mended").reads("1 of 2 events requested.", "evt_2 refused It has changed", "evt_1 requested")
	apitest.Eventually(t, "the replay", func() bool { return d.Handled("evt_1") == 1 })
	d.get("event?source=bank&id=evt_1").reads("on-call asked for a replay mended")
	require.Equal(t, []int{0, 1}, []int{d.Handled("evt_2"), d.Handled("ok_evt")})
}

func TestAReplayIsRefusedForAnEventThatWasMadeAnew(t *testing.T) {
	d := newDesk(t)
	d.Deliver("evt_1", "paid")
	preview := d.get("events").follow("Replay all")
	d.Exec(`DELETE FROM payonce.processed_events`)
	d.Deliver("evt_1", "paid")
	preview.submit("reason", "mended").reads("0 of 1", "It has changed")
}

// A receiver holds an event only when it next meets it, and a replay comes before that.
func TestAnOldEventThatIsNotHeldYetIsMarkedAsARisk(t *testing.T) {
	d := newDesk(t)
	d.Deliver("evt_old", "paid")
	d.Deliver("evt_new", "paid")
	d.Exec(`UPDATE payonce.processed_events SET received_at = now() - interval '2 days' WHERE event_id = 'evt_old'`)
	d.get("event?source=bank&id=evt_old").reads("Its last attempt failed.", "a replay can pay again")
	require.NotContains(t, d.get("event?source=bank&id=evt_new").reads().text(), "pay again")
	d.get("events").follow("Replay all").reads("For 1 of them", "evt_old", "over six hours old", "evt_new")
}

func TestRetryingAndDroppingMessages(t *testing.T) {
	d := newDesk(t)
	d.get("messages").reads("This database has no outbox.")
	d.Kill("msg_1", "msg_2")
	dropOf := func(id string) shown { return d.get("messages").follow(id).follow("Drop").reads("deleted for good") }
	stale := dropOf("msg_1")
	d.get("messages").follow("msg_1").follow("Retry").submit("reason", "too early").reads("1 of 1 message revived.")
	apitest.Eventually(t, "it to die again", func() bool { return len(d.get("messages").ids()) == 2 })
	stale.submit("reason", "gone").reads("0 of 1 message dropped.", "It has changed")

	dropOf("msg_2").submit("reason", "gone").reads("1 of 1 message dropped.")
	d.Mended.Store(true)
	d.get("messages").follow("Retry all").submit("reason", "mended").reads("1 of 1 message revived.")
	apitest.Eventually(t, "the delivery", func() bool { return d.Handled("msg_1") == 1 })
	require.Zero(t, d.Handled("msg_2"))
	d.get("actions").reads("Retry 1 message done on-call mended", "Drop 1 message done on-call gone", "Drop 1 message not done")
}

func TestAnActionThatFailsOrDiesSaysWhereItStopped(t *testing.T) {
	d := newDesk(t)
	d.Strand(incidents.Orders(2, incidents.Order{ID: "po_"})...)
	d.Exec(`ALTER TABLE payonce.idempotency_resumes ADD CONSTRAINT broken CHECK (hurried_at IS NULL) NOT VALID`)
	page := d.get("records").follow("Resume all").submit("reason", "asked").reads("0 of 2", "failed The database gave an error", "skipped An earlier one failed")
	require.NotContains(t, page.text(), "SQLSTATE")

	d.Exec(`UPDATE payonce.action_items SET result = '', detail = ''`)
	require.Equal(t, "1", d.get("actions").follow("Resume").reads("under way", "waiting").Header().Get("Refresh"))
	d.Exec(`UPDATE payonce.actions SET updated_at = now() - interval '1 hour'`)
	require.Empty(t, d.get("actions").follow("Resume").reads("stopped", "It may have changed the first item", "no result").Header().Get("Refresh"))

	preview := d.get("records").follow("Resume all")
	d.console.tasks.Close()
	preview.submit("reason", "asked").is(http.StatusConflict, "shutting down, and nothing was changed")
	require.Equal(t, 1, d.actions())
}
