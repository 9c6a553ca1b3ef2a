package broken

import (
	"context"
	"net/http"

	"github.com/payonce/payonce/attempt"
	"github.com/payonce/payonce/payoncetest"
)

// deploys follows "Deploys that change steps" in docs/rerun.md.
func deploys() []mistake {
	const (
		afterReserve = "deploy/after_step_reserve_commits"
		afterCall    = "deploy/after_step_send_calls"
		afterSend    = "deploy/after_step_send_is_stored"
	)
	var (
		unchanged = cure{"SameSteps", sound.replacing(sound)}
		once      = handler(reserve, sendOnce{}.run, settle)

		hold, release = stepTx("hold", exec(`UPDATE wallet SET held = 25`)), exec(`UPDATE wallet SET held = 0`)
		withHold      = handler(reserve, hold, send, stepTx("settle", book, release))

		withReceipt = handler(reserve, sendStoring(func(id string) receipt { return receipt{id} }), refundIfUnsent, settle)
	)
	return []mistake{{
		name: "DeployRenamesAStep", app: handler(reserve, step("pay", transfer), settle).replacing(sound),
		at: afterCall, rule: sameEffects, but: paidTwice, advice: `Step "send" seems to have become "pay". Never rename a step`, cure: unchanged,
	}, {
		name: "DeployChangesStepOnceToStep", app: sound.replacing(once),
		at: afterCall, rule: ends, but: "began it as a StepOnce", advice: "Keep the step a StepOnce", cure: cure{"StaysStepOnce", once.replacing(once)},
	}, {
		name: "DeployAddsAStep", app: handler(stepTx("screen", checkBalance), reserve, send, settle).replacing(sound),
		at: afterReserve, rule: ends, but: heldUp, advice: `Step "screen" runs even if later steps have finished`,
		cure: cure{"AddsAStepThatSuitsAnyOrder", handler(stepTx("audit", addEntry), reserve, send, settle).replacing(sound)},
	}, {
		name: "DeployRemovesAStep", app: sound.replacing(withHold),
		at: "deploy/after_step_hold_commits", rule: sameRows, but: "wallet.held is 25, where a clean run has 0", advice: `Step "hold" is gone, but its effect stays`,
		cure: cure{"KeepsWhatSettlesARemovedStep", handler(reserve, send, stepTx("settle", book, release)).replacing(withHold)},
	}, {
		name: "DeployAddsAField", app: handler(reserve, sendStoring(func(id string) paidReceipt { return paidReceipt{id, true} }), refundIfUnsent, settle).replacing(withReceipt),
		at: afterSend, rule: noFalseNo, but: "a final 400 after POST /transfers", advice: `lacks the field "Paid"`,
		cure: cure{"AddsAFieldWhoseZeroIsTheOldCase", handler(reserve, sendStoring(func(id string) declinedReceipt { return declinedReceipt{ID: id} }), refundIfUnsent, settle).replacing(withReceipt)},
	}, {
		name: "DeployRenamesAField", app: handler(reserve, sendStoring(func(id string) renamedReceipt { return renamedReceipt{id} }), settle).replacing(withReceipt),
		at: afterSend, rule: sameRows, but: "payouts.transfer is empty", advice: `has "ID" where this version reads "TransferID"`,
		cure: cure{"KeepsAFieldsJSONName", handler(reserve, sendStoring(func(id string) taggedReceipt { return taggedReceipt{id} }), settle).replacing(withReceipt)},
	}, {
		name: "DeployChangesAFieldsType", app: handler(reserve, sendStoring(func(id string) listReceipt { return listReceipt{[]string{id}} }), settle).replacing(withReceipt),
		at: afterSend, rule: ends, but: "decode its result", advice: "Add a new field instead",
		cure: cure{"AddsAFieldOfTheNewType", handler(reserve, sendStoring(func(id string) widerReceipt { return widerReceipt{id, []string{id}} }), settle).replacing(withReceipt)},
	}, {
		name: "DeployChangesACallsParameters", app: handler(reserve, step("send", memo(fixed("Payout")), transfer), settle).replacing(sound),
		at: afterCall, rule: sameBytes, but: `"memo":"Payout"`, advice: "Take them from an earlier step's result",
		cure: cure{"ParametersFromAnEarlierStep", handler(stepTx("reserve", parse, debit, memo(fixed("Payout"))), send, settle).replacing(sound)},
	}, {
		name: "DeployChangesProvider", app: sound.with(func(a *app) { a.bank.Name = "new bank" }).replacing(sound),
		at: afterCall, rule: sameEffects, but: "at new bank", advice: "Choose it in an earlier step",
		cure: cure{"ProviderFromAnEarlierStep", choosing("new bank", atChosenBank).replacing(choosing("bank", atChosenBank))},
	}, {
		name: "DeployChangesAccount", app: fromAccount("new").with(keysByAccount).replacing(fromAccount("old").with(keysByAccount)),
		at: afterCall, rule: sameKey, but: `key "new `, advice: "Choose it in an earlier step",
		cure: cure{"AccountFromAnEarlierStep", choosing("new", fromChosenAccount).with(keysByAccount).replacing(choosing("old", fromChosenAccount).with(keysByAccount))},
	}, {
		name: "DeployTightensValidationShortOfABegunStep", app: tightened,
		at: afterCall, rule: ends, but: heldUp, advice: "Validate inside the first step", cure: tightenedInFirstStep,
	}, {
		name: "DeployTightensValidationAfterTheLastCall", app: tightenedAfterTheCall,
		rule: noFalseNo, but: "a final 400 after POST /transfers", advice: "Validate inside the first step", cure: tightenedInFirstStep,
	}, {
		name: "DeployTurnsRerunOff", app: withoutRerun.replacing(sound),
		at: afterReserve, rule: ends, but: "the last answer was 5", advice: "Rerun is off", cure: unchanged,
	}, {
		name: "RollbackMeetsANewParameter", app: handler(stepTx("reserve", parse, debit, memo(fixed("Payout"))), send, settle).replacing(handler(reserve, memo(fixed("")), send, settle)),
		at: "rollback/after_step_send_calls", rule: sameBytes, but: `"memo":"Payout"`, advice: `list "rollback" in Skip`,
		cure: cure{"ParametersFromAnEarlierStep", handler(stepTx("reserve", parse, debit, memo(fixed("Payout"))), send, settle).replacing(sound)},
	}}
}

var (
	withoutRerun = sound.with(func(a *app) { a.noRerun = true })

	tightened             = handler(parse, limit, reserve, send, settle).with(expectRefusal).replacing(sound)
	tightenedAfterTheCall = handler(reserve, send, limit, settle).replacing(sound)
	tightenedInFirstStep  = cure{"TightensValidationInTheFirstStep", handler(stepTx("reserve", parse, limit, debit), send, settle).with(expectRefusal).replacing(sound)}
)

func limit(_ context.Context, _ env, p *payout) error {
	if p.Amount > 1000 {
		p.Refusal = "over_the_limit"
	}
	return nil
}

func expectRefusal(a *app) { a.test.Status = http.StatusBadRequest }

// receipt is the result of "send" before a deploy. The others are what a deploy makes of it.
type (
	receipt     struct{ ID string }
	paidReceipt struct {
		ID   string
		Paid bool
	}
	declinedReceipt struct {
		ID       string
		Declined bool
	}
	renamedReceipt struct{ TransferID string }
	taggedReceipt  struct {
		TransferID string `json:"ID"`
	}
	listReceipt  struct{ ID []string }
	widerReceipt struct {
		ID  string
		IDs []string
	}
)

func (r receipt) transfer() string         { return r.ID }
func (r paidReceipt) transfer() string     { return onlyIf(r.Paid, r.ID) }
func (r declinedReceipt) transfer() string { return onlyIf(!r.Declined, r.ID) }
func (r renamedReceipt) transfer() string  { return r.TransferID }
func (r taggedReceipt) transfer() string   { return r.TransferID }
func (r listReceipt) transfer() string     { return r.ID[0] }

func (r widerReceipt) transfer() string {
	if r.IDs == nil {
		return r.ID
	}
	return r.IDs[0]
}

func onlyIf(paid bool, id string) string {
	if !paid {
		return ""
	}
	return id
}

// sendStoring is the step "send" with a result of type T.
func sendStoring[T interface{ transfer() string }](result func(transfer string) T) stage {
	return func(ctx context.Context, e env, p *payout) error {
		stored, err := attempt.Step(ctx, "send", func(ctx context.Context, key string) (T, error) {
			e.key = key
			sent, err := e.on(ctx, *p, transfer)
			return result(sent.Transfer), err
		})
		if err == nil {
			p.Transfer = stored.transfer()
		}
		return err
	}
}

// choosing stores a choice in the first step, as the memo, for pay to follow.
func choosing(choice string, pay stage) app {
	return handler(stepTx("reserve", parse, debit, memo(fixed(choice))), step("send", pay), settle)
}

func atChosenBank(ctx context.Context, e env, p *payout) error {
	e.bank = e.process.Client(payoncetest.Provider{Name: p.Memo, Fake: newBank})
	return transfer(ctx, e, p)
}

func fromChosenAccount(ctx context.Context, e env, p *payout) error {
	e.account = p.Memo
	return transfer(ctx, e, p)
}

func fromAccount(account string) app {
	return handler(reserve, step("send", func(ctx context.Context, e env, p *payout) error {
		e.account = account
		return transfer(ctx, e, p)
	}), settle)
}

func keysByAccount(a *app) {
	a.bank.Key = func(r *http.Request) string { return r.Header.Get("Account") + " " + r.Header.Get("Idempotency-Key") }
}
