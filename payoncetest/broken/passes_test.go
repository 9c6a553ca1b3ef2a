package broken

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/payonce/payonce/payoncetest"
)

// pass is an application whose crash test passes at some points.
type pass struct {
	name string
	app  app
	at   []string
}

// blindSpots are broken, and pass at the point where they would do harm. If the crash test learns to see one,
// move it to the mistakes, and take it off the list in the docs.
func blindSpots() []pass {
	year := func() string { return time.Now().Format("2006") }
	newRate := func() string { return fmt.Sprint(1 + rand.Float64()) }
	return []pass{
		{"BalanceCheckWithFundsToSpare", handler(checkBalance, reserve, send, settle).with(func(a *app) { a.balance = 5000 }), []string{"crash/after_step_reserve_commits"}},
		{"RateThatTheFakeNeverChanges", handler(reserve, fetch("/pegged-rate"), send, settle), []string{lostReply}},
		{"RateThatReachesOnlyRows", handler(reserve, note(newRate, stepTx("open", addNote), send, stepTx("settle", book, addNoteToPayout))), []string{"crash/after_step_open_commits"}},
		{"ClockCoarserThanASecond", handler(reserve, memo(year), send, settle), []string{afterTheCall}},
		{"BackgroundContextOverASocket", handler(reserve, step("send", detached(transfer)), settle).with(func(a *app) { a.overSocket = true }), []string{"clean/context"}},
		{"BackgroundContextForSQL", handler(reserve, send, stepTx("settle", detached(book))), []string{"clean/context", "freeze/after_step_send_is_stored"}},
		{"TwoEqualCallsInOneStep", handler(reserve, step("send", transfer, transfer), settle), []string{"clean/keys", lostReply}},
		{"SecretOfNoKnownForm", handler(reserve, step("send", transfer, memo(fixed("password=hunter2"))), settle), []string{"clean/secrets"}},
		{"ResendAfterLongerThanTheTest", handler(reserve, sendOnce{resendAfter: time.Hour}.run, settle).atBankThat(payoncetest.IgnoresKeys), []string{"freeze/before_step_send_calls"}},
		{"AccountThatProviderKeyLeavesOut", fromAccount("new").replacing(fromAccount("old")), []string{"deploy/after_step_send_calls"}},
		{"RefusalAfterPayingThatStatusExpects", tightenedAfterTheCall.with(expectRefusal), []string{"deploy/after_step_send_calls"}},
		{"EachFieldAsOneVersionLeavesIt", feeInTwoSteps, []string{"deploy/after_step_reserve_commits"}},
	}
}

// feeInTwoSteps books a fee that the old version's "reserve" has never taken.
var feeInTwoSteps = handler(
	stepTx("reserve", parse, debit, exec(`UPDATE wallet SET held = 25`)), send, stepTx("settle", book, exec(`UPDATE payouts SET fee = 25`)),
).replacing(sound)

// seenByCheck shows that the test's own Check can cover a blind spot.
func seenByCheck() []mistake {
	check := func(a *app) { a.test.Check = feesAreHeld }
	return []mistake{{
		name: "DeploySplitsAFee", app: feeInTwoSteps.with(check),
		at: "deploy/after_step_reserve_commits", rule: "the test's own Check passes", but: "a fee was booked and never taken", advice: "Each version did a part",
		cure: cure{"FeeInOneStep", handler(reserve, send, stepTx("settle", book, exec(`UPDATE wallet SET held = 25; UPDATE payouts SET fee = 25`))).replacing(sound).with(check)},
	}}
}

func feesAreHeld(ctx context.Context, end payoncetest.End) error {
	var balanced bool
	err := end.Pool.QueryRow(ctx, `SELECT held = (SELECT coalesce(sum(fee), 0) FROM payouts) FROM wallet`).Scan(&balanced)
	if err == nil && !balanced {
		return errors.New("a fee was booked and never taken")
	}
	return err
}

// harmless are faults and deploys that do no harm, and that are close to some that do.
func harmless() []pass {
	bothWays := []string{"deploy/after_step_send_calls", "rollback/after_step_send_calls"}
	return []pass{
		{"NetHTTPRepeatsAtABankThatHonorsKeys", handler(reserve, keepingGetBody(send), settle), []string{"clean/repeats"}},
		{"DeployTurnsRerunOn", sound.replacing(withoutRerun), bothWays},
		{"DeployChangesStepToStepOnce", handler(reserve, sendOnce{}.run, settle).replacing(sound), bothWays},
		{"StepsNamedByIDInAMapsOrder", handler(reserve, payEachByName, settle), []string{"crash/after_step_send-b_is_stored"}},
		{"DeferredRefundDiesInACrash", deferredRefund, []string{"crash/before_step_settle"}},
		{"DeferredReversalDiesInACrash", deferredReversal, []string{"crash/before_step_settle"}},
		{"ThirdTryIsNotReachedByOneFault", givesUpOnTheThirdTry, []string{"crash/after_step_send_is_stored", "freeze/after_step_send_is_stored", lostReply}},
		{"StatusOutsideStepsSurvivesCrashes", statusOutsideSteps, []string{"crash/after_step_reserve_commits", "crash/twice/after_step_settle_commits/again_after_the_takeover_commits", lostReply}},
	}
}
