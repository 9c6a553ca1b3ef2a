package broken

import (
	"context"
	"database/sql"
	"errors"
	"net/http"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/payonce/payonce/resume"
	"github.com/payonce/payonce/sqltx"
)

// outsideSteps do, around their steps, what belongs inside one or nowhere.
func outsideSteps() []mistake {
	return []mistake{{
		name: "SQLTransactionOutsideAStep", app: handler(reserve, send, addEntryThroughSQL, settle),
		at: "crash/before_step_settle", rule: sameRows, but: "rows in public.ledger: 2, where a clean run has 1",
		advice: "This write is outside any step: INSERT INTO ledger",
		cure:   cure{"SQLTransactionInsideAStep", handler(reserve, send, stepTx("settle", addEntryThroughSQL, book))},
	}, {
		name: "ValidationBeforeTheFirstStep", app: handler(parse, reserve, send, settle),
		at: "respelled/after_step_reserve_commits", rule: ends, but: heldUp,
		advice: "validate the body inside the first step", cure: theSoundHandler,
	}, {
		name: "ValidationAfterTheLastCall", app: handler(reserve, send, parse, settle),
		at: "respelled/after_step_send_calls", rule: noFalseNo, but: "a final 400 after POST /transfers",
		advice: "validate the body inside the first step", cure: theSoundHandler,
	}, {
		name: "BodyForwardedAsItIsSpelled", app: handler(reserve, step("send", quoteBody, transfer), settle),
		at: "respelled/after_step_send_calls", rule: sameBytes, but: "1250.0", advice: "have the rest use that step's result",
		cure: cure{"BodyFromTheFirstStep", handler(stepTx("reserve", parse, debit, quoteBody), send, settle)},
	}, {
		name: "AuthenticationWithoutResumeCaller", app: sound.with(func(a *app) { a.authenticated = hasToken }),
		at: "resumed/after_step_reserve_commits", rule: ends, but: "never reached the handler", advice: "accept resume.Caller",
		cure: cure{"AuthenticationWithResumeCaller", sound.with(func(a *app) { a.authenticated = hasTokenOrIsResumed })},
	}, {
		name: "DeferredRefund", app: deferredRefund,
		at: lostReply, rule: sameRows, but: "wallet.balance is 1250, where a clean run has 0",
		advice: "Only after a fault does the handler write UPDATE wallet", cure: theSoundHandler,
	}, {
		name: "DeferredReversal", app: deferredReversal,
		at: lostReply, rule: sameEffects, but: "POST /reversals",
		advice: "Only after a fault does the handler call POST /reversals", cure: theSoundHandler,
	}, {
		name: "GivesUpOnTheThirdTry", app: givesUpOnTheThirdTry,
		at: "crash/twice/after_step_send_is_stored/again_after_a_write_outside_any_step_commits", rule: noFalseNo, but: "a final 400 after POST /transfers",
		advice: `Only after a fault does the handler run step "refund"`,
		cure:   cure{"OnlyCountsItsTries", handler(reserve, countTry, send, settle).with(ignoreTries)},
	}, {
		name: "StatusWrittenOutsideSteps", app: statusOutsideSteps,
		at: "freeze/after_step_reserve_commits", rule: sameRows, but: `payouts.status is "sending", where a clean run has "paid"`,
		advice: "A process that wakes after its takeover can still make this write: UPDATE payouts SET status = 'sending'", cure: theSoundHandler,
	}}
}

var (
	deferredRefund   = handler(reserve, undoing(refund, send, settle))
	deferredReversal = handler(reserve, undoing(post("/reversals"), send, settle))

	// One fault of any kind leads to two tries at most, so it takes a second crash to break this one.
	givesUpOnTheThirdTry = handler(reserve, countTry, send, refundOnThirdTry, settle).with(ignoreTries)
	countTry             = exec(`UPDATE tries SET n = n + 1`)

	// Both writes are harmless to repeat in their order, so it takes a freeze to break this one.
	statusOutsideSteps = handler(reserve, exec(`UPDATE payouts SET status = 'sending'`), step("send", transfer), stepTx("settle", addEntry), book)
)

// addEntryThroughSQL uses the step's transaction if it is in one, and else the pool.
func addEntryThroughSQL(ctx context.Context, e env, p *payout) error {
	var db *sql.DB
	if tx, inStep := e.db.(pgx.Tx); inStep {
		db = sqltx.Open(tx)
	} else {
		db = stdlib.OpenDBFromPool(e.process.Pool)
	}
	defer db.Close()
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	if _, err := tx.ExecContext(ctx, `INSERT INTO ledger VALUES ($1)`, p.Amount); err != nil {
		return errors.Join(err, tx.Rollback())
	}
	return tx.Commit()
}

func quoteBody(_ context.Context, e env, p *payout) error {
	p.Memo = string(e.body)
	return nil
}

func hasToken(r *http.Request) bool { return r.Header.Get("Authorization") == "Bearer "+token }

func hasTokenOrIsResumed(r *http.Request) bool {
	_, resumed := resume.Caller(r.Context())
	return resumed || hasToken(r)
}

// undoing defers undo, under a context that nothing cancels, for when one of the stages fails.
func undoing(undo stage, stages ...stage) stage {
	return func(ctx context.Context, e env, p *payout) (err error) {
		defer func() {
			if err != nil {
				err = errors.Join(err, undo(context.WithoutCancel(ctx), e, p))
			}
		}()
		return inOrder(stages...)(ctx, e, p)
	}
}

func ignoreTries(a *app) { a.test.Ignore = []string{"tries"} }

func refundOnThirdTry(ctx context.Context, e env, p *payout) error {
	var tries int
	if err := e.db.QueryRow(ctx, `SELECT n FROM tries`).Scan(&tries); err != nil || tries < 3 {
		return err
	}
	return stepTx("refund", refund)(ctx, e, p)
}
