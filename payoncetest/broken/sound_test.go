package broken

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"net/http"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/payonce/payonce/attempt"
	"github.com/payonce/payonce/payoncetest"
)

// This file has the sound handler. It is a list of stages, so that a broken one is the same list with a stage
// moved, added or replaced.

var (
	reserve = stepTx("reserve", parse, debit)
	send    = step("send", transfer)
	settle  = stepTx("settle", book)

	sound = handler(reserve, send, settle)
)

const schema = `
CREATE TABLE wallet (balance bigint NOT NULL, held bigint NOT NULL DEFAULT 0);
CREATE TABLE payouts (id text PRIMARY KEY, amount bigint NOT NULL, status text NOT NULL, transfer text, note text, fee bigint NOT NULL DEFAULT 0);
CREATE TABLE ledger (amount bigint NOT NULL);
CREATE TABLE notes (note text NOT NULL);
CREATE TABLE tries (n integer NOT NULL);
INSERT INTO tries VALUES (0);`

// payout is what each stage hands to the next, and what a step stores.
type payout struct {
	ID     string `json:"id,omitempty"`
	Amount int64  `json:"amount,omitempty"`
	// Memo is one more parameter of the bank's order.
	Memo     string `json:"memo,omitempty"`
	Transfer string `json:"transfer,omitempty"`
	// Refusal ends the request with a 400.
	Refusal string `json:"refusal,omitempty"`
}

// env is what a stage works with.
type env struct {
	process *payoncetest.Process
	body    []byte
	// db is the transaction inside a StepTx, and the pool elsewhere.
	db interface {
		Exec(context.Context, string, ...any) (pgconn.CommandTag, error)
		QueryRow(context.Context, string, ...any) pgx.Row
	}
	// key is the downstream key inside a Step or a StepOnce, and empty elsewhere.
	key string

	bank             *http.Client
	bankURL, account string
	// keepsGetBody lets net/http repeat a call.
	keepsGetBody bool
}

type stage func(ctx context.Context, e env, p *payout) error

// inOrder stops at an error or a refusal.
func inOrder(stages ...stage) stage {
	return func(ctx context.Context, e env, p *payout) error {
		for _, next := range stages {
			if err := next(ctx, e, p); err != nil || p.Refusal != "" {
				return err
			}
		}
		return nil
	}
}

// on runs stages on a copy of p, so that nothing leaves a step but its result.
func (e env) on(ctx context.Context, p payout, stages ...stage) (payout, error) {
	err := inOrder(stages...)(ctx, e, &p)
	return p, err
}

func (p *payout) take(result payout, err error) error {
	if err == nil {
		*p = result
	}
	return err
}

func stepTx(name string, stages ...stage) stage {
	return func(ctx context.Context, e env, p *payout) error {
		return p.take(attempt.StepTx(ctx, name, pgx.TxOptions{}, func(ctx context.Context, tx pgx.Tx) (payout, error) {
			e.db = tx
			return e.on(ctx, *p, stages...)
		}))
	}
}

func step(name string, stages ...stage) stage {
	return func(ctx context.Context, e env, p *payout) error {
		return p.take(attempt.Step(ctx, name, func(ctx context.Context, key string) (payout, error) {
			e.key = key
			return e.on(ctx, *p, stages...)
		}))
	}
}

// parse refuses 1250.0, as any handler does that decodes into an integer.
func parse(_ context.Context, e env, p *payout) error {
	var request struct{ Amount int64 }
	if json.Unmarshal(e.body, &request) != nil || request.Amount < 1 {
		p.Refusal = "invalid_amount"
	}
	p.Amount = request.Amount
	return nil
}

func debit(ctx context.Context, e env, p *payout) error {
	debited, err := e.db.Exec(ctx, `UPDATE wallet SET balance = balance - $1 WHERE balance >= $1`, p.Amount)
	if err != nil || debited.RowsAffected() == 0 {
		p.Refusal = "insufficient_funds"
		return err
	}
	p.ID = "po_" + rand.Text()
	_, err = e.db.Exec(ctx, `INSERT INTO payouts (id, amount, status) VALUES ($1, $2, 'reserved')`, p.ID, p.Amount)
	return err
}

func transfer(ctx context.Context, e env, p *payout) (err error) {
	p.Transfer, err = e.call(ctx, http.MethodPost, "/transfers", payout{ID: p.ID, Amount: p.Amount, Memo: p.Memo})
	return err
}

func book(ctx context.Context, e env, p *payout) error {
	_, err := e.db.Exec(ctx, `UPDATE payouts SET status = 'paid', transfer = $2 WHERE id = $1`, p.ID, p.Transfer)
	return err
}

// exec is a stage of one statement.
func exec(sql string) stage {
	return func(ctx context.Context, e env, _ *payout) error {
		_, err := e.db.Exec(ctx, sql)
		return err
	}
}

// memo sets the order's memo.
func memo(value func() string) stage {
	return func(_ context.Context, _ env, p *payout) error {
		p.Memo = value()
		return nil
	}
}

func fixed(text string) func() string { return func() string { return text } }
