package broken

import (
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/payonce/payonce/attempt"
	"github.com/payonce/payonce/payoncetest"
)

// donts follows "What not to do" in docs/rerun.md.
func donts() []mistake {
	valuesInFirstStep := cure{"ValuesInFirstStep", handler(stepTx("reserve", parse, debit, memo(func() string { return rand.Text() + now() })), send, settle)}
	return []mistake{{
		name: "IDBetweenSteps", app: handler(reserve, memo(rand.Text), send, settle),
		at: afterTheCall, rule: sameBytes, but: `"memo"`, advice: "not from the clock, a new id", cure: valuesInFirstStep,
	}, {
		name: "IDBetweenStepsInTwoRows", app: handler(reserve, note(rand.Text, stepTx("open", addNote), send, stepTx("settle", book, addNoteToPayout))),
		at: "crash/after_step_open_commits", rule: sameRows, but: "hold different ids", advice: "Make ids, times and rates inside a step",
		cure: cure{"IDFromAStepInTwoRows", handler(reserve, stepTx("open", memo(rand.Text), addNote), send, stepTx("settle", book, addNoteToPayout))},
	}, {
		name: "ClockBetweenSteps", app: handler(reserve, memo(now), send, settle),
		at: afterTheCall, rule: sameBytes, but: `"memo"`, advice: "not from the clock", cure: valuesInFirstStep,
	}, {
		name: "RateBetweenSteps", app: handler(reserve, fetch("/rate"), send, settle),
		at: afterTheCall, rule: sameBytes, but: `"memo":"quote_`, advice: "live data",
		cure: cure{"RateInAStep", handler(reserve, step("quote", fetch("/rate")), send, settle)},
	}, {
		name: "BalanceCheckBeforeReserve", app: handler(checkBalance, reserve, send, settle),
		at: "crash/after_step_reserve_commits", rule: ends, but: heldUp,
		advice: "Don't branch on live data", cure: theSoundHandler,
	}, {
		name: "ResultThroughAVariable", app: handler(reserve, sendThroughVariable, settle),
		at: "crash/after_step_send_is_stored", rule: sameRows, but: "payouts.transfer is empty",
		advice: "not through a variable", cure: theSoundHandler,
	}, {
		name: "ProviderInsideStepTx", app: handler(reserve, stepTx("settle", transfer, book)),
		at: "clean/transactions", rule: "no provider is called inside a StepTx", but: `step "settle" makes the call POST /transfers`,
		advice: "Move the call into a Step", cure: theSoundHandler,
	}, {
		name: "PoolInsideStepTx", app: handler(reserve, send, stepTx("settle", onThePool(addEntry), book)),
		at: "crash/before_step_settle_commits", rule: sameRows, but: "rows in public.ledger: 2, where a clean run has 1",
		advice: `Step "settle" writes through the pool, and not through its tx: INSERT INTO ledger`,
		cure:   cure{"EntryThroughTx", handler(reserve, send, stepTx("settle", addEntry, book))},
	}, {
		name: "DatabaseErrorBehindPercentV", app: handler(reserve, send, stepTx("settle", addEntry, wrapped("book: %v", book))),
		at: "conflict/in_step_settle", rule: "a serialization failure is retried within its step", but: `step "settle": book:`,
		advice: "wrap it with %w", cure: cure{"DatabaseErrorWrapped", handler(reserve, send, stepTx("settle", addEntry, wrapped("book: %w", book)))},
	}, {
		name: "TwoCallsInOneStep", app: handler(reserve, step("send", transfer, post("/fees")), settle),
		rule: sameBytes, but: "POST /fees", advice: "Make each call in a step of its own",
		cure: cure{"OneCallInEachStep", handler(reserve, send, step("fee", post("/fees")), settle)},
	}, {
		name: "TwoCallsInOneStepUnnoticedByTheBank", app: handler(reserve, step("send", transfer, post("/fees")), settle).atBankThat(payoncetest.IgnoresKeys),
		at: "clean/keys", rule: sameBytes, but: "POST /fees", advice: "Make each call in a step of its own",
		cure: cure{"OneCallInEachStep", handler(reserve, send, step("fee", post("/fees")), settle)},
	}, {
		name: "StepsNamedByAMapsOrder", app: handler(reserve, payEach(func(m payees) []string { return slices.Collect(maps.Keys(m)) }), settle),
		at: "crash/after_step_send-0_calls", byChance: true, rule: sameBytes, but: `"memo"`, advice: "as a map's does",
		cure: cure{"StepsInAFixedOrder", handler(reserve, payEach(func(m payees) []string { return slices.Sorted(maps.Keys(m)) }), settle)},
	}, {
		name: "StepNamedAtRandom", app: handler(reserve, sendNamed(func(payout) string { return rand.Text() }), settle),
		at: "crash/after_step_no_1_calls", rule: sameEffects, but: paidTwice, advice: "never by a random value",
		cure: cure{"StepNamedByAStoredID", handler(reserve, sendNamed(func(p payout) string { return p.ID }), settle)},
	}, {
		name: "RefundAfterAnError", app: handler(reserve, orElse(send, stepTx("refund", refund)), settle),
		at: lostReply, rule: sameRows, but: "wallet.balance is 1250, where a clean run has 0",
		advice: `Only after a fault does the handler run step "refund"`, cure: theSoundHandler,
	}, {
		name: "RefundAfterAnEmptySearch", app: handler(reserve, sendOnce{emptyMeansFailed: true}.run, refundIfUnsent, settle).atBankThat(payoncetest.IgnoresKeys),
		at: lostReply + "/and_the_search_lags", rule: noFalseNo, but: "a final 400 after POST /transfers",
		advice: "an empty search", cure: stepOnceWithFind,
	}, {
		name: "BackgroundContextForACall", app: handler(reserve, step("send", detached(transfer)), settle),
		at: "clean/context", rule: "a step's calls use its context", but: `step "send" makes the call POST /transfers`,
		advice: "Pass the step's ctx", cure: theSoundHandler,
	}, {
		name: "BackgroundContextForAStep", app: handler(detached(reserve), send, settle),
		rule: "a run without faults succeeds", but: "its answer is not final", advice: "context.Background()", cure: theSoundHandler,
	}, {
		name: "CardNumberInAResult", app: handler(reserve, step("send", transfer, memo(fixed(cardNumber))), settle),
		at: "clean/secrets", rule: noSecrets, but: `step "send" holds a card number`, advice: "the last four digits",
		cure: cure{"LastFourDigits", handler(reserve, step("send", transfer, memo(fixed("4242"))), settle)},
	}, {
		name: "APIKeyInAResult", app: handler(reserve, step("send", transfer, memo(fixed(apiKey))), settle),
		at: "clean/secrets", rule: noSecrets, but: `step "send" holds a credential`, advice: "stored as long as its record", cure: theSoundHandler,
	}, {
		name: "CallersTokenInAResult", app: handler(reserve, send, stepTx("settle", book, memo(fixed(token)))),
		at: "clean/secrets", rule: noSecrets, but: `step "settle" holds a credential`, advice: "stored as long as its record", cure: theSoundHandler,
	}}
}

const (
	cardNumber = "4242 4242 4242 4242"
	apiKey     = "sk_test_madeup"
)

var addEntry = exec(`INSERT INTO ledger VALUES (1250)`)

func now() string { return time.Now().Format(time.RFC3339) }

// note makes one value for each attempt, and gives it to the stages that write it down.
func note(value func() string, open, send, settle stage) stage {
	return func(ctx context.Context, e env, p *payout) error {
		made := memo(fixed(value()))
		return inOrder(made, open, memo(fixed("")), send, made, settle)(ctx, e, p)
	}
}

func addNote(ctx context.Context, e env, p *payout) error {
	_, err := e.db.Exec(ctx, `INSERT INTO notes VALUES ($1)`, p.Memo)
	return err
}

func addNoteToPayout(ctx context.Context, e env, p *payout) error {
	_, err := e.db.Exec(ctx, `UPDATE payouts SET note = $2 WHERE id = $1`, p.ID, p.Memo)
	return err
}

// fetch puts the bank's reply in the memo.
func fetch(path string) stage {
	return func(ctx context.Context, e env, p *payout) (err error) {
		p.Memo, err = e.call(ctx, http.MethodGet, path, nil)
		return err
	}
}

func post(path string) stage {
	return func(ctx context.Context, e env, p *payout) error {
		_, err := e.call(ctx, http.MethodPost, path, payout{ID: p.ID})
		return err
	}
}

func checkBalance(ctx context.Context, e env, p *payout) error {
	var balance int64
	err := e.db.QueryRow(ctx, `SELECT balance FROM wallet`).Scan(&balance)
	if err == nil && balance < 1250 {
		p.Refusal = "insufficient_funds"
	}
	return err
}

func sendThroughVariable(ctx context.Context, e env, p *payout) error {
	_, err := attempt.Step(ctx, "send", func(ctx context.Context, key string) (bool, error) {
		e.key = key
		return true, transfer(ctx, e, p)
	})
	return err
}

func onThePool(s stage) stage {
	return func(ctx context.Context, e env, p *payout) error {
		e.db = e.process.Pool
		return s(ctx, e, p)
	}
}

func wrapped(format string, s stage) stage {
	return func(ctx context.Context, e env, p *payout) error {
		if err := s(ctx, e, p); err != nil {
			return fmt.Errorf(format, err)
		}
		return nil
	}
}

type payees map[string]bool

// payEach numbers its steps. Go starts a small map at one of eight places, so eight payees show that best.
func payEach(order func(payees) []string) stage {
	return func(ctx context.Context, e env, p *payout) error {
		var steps []stage
		for i, payee := range order(payees{"a": true, "b": true, "c": true, "d": true, "e": true, "f": true, "g": true, "h": true}) {
			steps = append(steps, step(fmt.Sprint("send-", i), memo(fixed(payee)), transfer))
		}
		return inOrder(steps...)(ctx, e, p)
	}
}

// payEachByName goes in a map's order too, but no name depends on that.
func payEachByName(ctx context.Context, e env, p *payout) error {
	var steps []stage
	for payee := range (payees{"a": true, "b": true, "c": true}) {
		steps = append(steps, step("send-"+payee, memo(fixed(payee)), transfer))
	}
	return inOrder(steps...)(ctx, e, p)
}

func sendNamed(suffix func(payout) string) stage {
	return func(ctx context.Context, e env, p *payout) error {
		return step("send-"+suffix(*p), transfer)(ctx, e, p)
	}
}

func refund(ctx context.Context, e env, p *payout) error {
	p.Refusal = "payout_failed"
	_, err := e.db.Exec(ctx, `UPDATE wallet SET balance = balance + $1`, p.Amount)
	return err
}

func orElse(first, second stage) stage {
	return func(ctx context.Context, e env, p *payout) error {
		if first(ctx, e, p) == nil {
			return nil
		}
		return second(ctx, e, p)
	}
}

func refundIfUnsent(ctx context.Context, e env, p *payout) error {
	if p.Transfer != "" {
		return nil
	}
	return stepTx("refund", refund)(ctx, e, p)
}

func detached(s stage) stage {
	return func(_ context.Context, e env, p *payout) error { return s(context.Background(), e, p) }
}
