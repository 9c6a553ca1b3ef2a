package main

import (
	"context"
	"encoding/json"
	"net/http"
	"time"

	"github.com/gin-gonic/gin"
	"github.com/jackc/pgx/v5"

	"github.com/payonce/payonce/attempt"
)

// The ledger has no unique reference, so a payout that is reserved twice shows as two rows.
const (
	ledgerSchema = `
CREATE TABLE ledger (
	id        bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
	reference text NOT NULL,
	amount    bigint NOT NULL,
	transfer  text
)`
	reserveSQL = `INSERT INTO ledger (reference, amount) VALUES ($1, $2) RETURNING id`
	settleSQL  = `UPDATE ledger SET transfer = $2 WHERE id = $1`
)

// order is what the steps need of a request.
type order struct {
	Reference string `json:"reference"`
	Amount    int64  `json:"amount"`
}

// payFunc reserves, sends and settles one payout.
type payFunc func(ctx context.Context, key string, o order) error

// SetProviderTime sets how long each call to the provider takes.
func (s *service) SetProviderTime(d time.Duration, _ *none) error { //nolint:unparam // net/rpc needs the error
	s.providerTime.Store(int64(d))
	return nil
}

// sendTransfer stands for the provider. It is in the process, so that its cost does not hide the guard's.
func (s *service) sendTransfer(key string) (transfer string) {
	s.calls.Add(1)
	time.Sleep(time.Duration(s.providerTime.Load()))
	return "tr_" + key
}

// payWith makes the ledger, and has the handler call pay before it answers.
func (s *service) payWith(ctx context.Context, pay payFunc) error {
	s.beforeReply = func(c *gin.Context, body []byte) bool {
		var o order
		err := json.Unmarshal(body, &o)
		if err == nil {
			err = pay(c.Request.Context(), c.GetHeader(keyHeader), o)
		}
		if err != nil {
			c.String(http.StatusInternalServerError, "%v", err)
		}
		return err == nil
	}
	_, err := s.pool.Exec(ctx, ledgerSchema)
	return err
}

func (s *service) unguardedPayouts(ctx context.Context) (serveFunc, error) {
	return s.gin(), s.payWith(ctx, func(ctx context.Context, key string, o order) error {
		var id int64
		err := pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
			return tx.QueryRow(ctx, reserveSQL, o.Reference, o.Amount).Scan(&id)
		})
		if err != nil {
			return err
		}
		transfer := s.sendTransfer(key)
		return pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
			_, err := tx.Exec(ctx, settleSQL, id, transfer)
			return err
		})
	})
}

func (s *service) payoncePayouts(ctx context.Context) (serveFunc, error) {
	if err := s.payWith(ctx, s.payInSteps); err != nil {
		return nil, err
	}
	return s.payonceRerunning(ctx)
}

func (s *service) resumedPayouts(ctx context.Context) (serveFunc, error) {
	if err := s.payWith(ctx, s.payInSteps); err != nil {
		return nil, err
	}
	return s.payonceResuming(ctx)
}

func (s *service) payInSteps(ctx context.Context, _ string, o order) error {
	id, err := attempt.StepTx(ctx, "reserve", pgx.TxOptions{}, func(ctx context.Context, tx pgx.Tx) (id int64, err error) {
		err = tx.QueryRow(ctx, reserveSQL, o.Reference, o.Amount).Scan(&id)
		return id, err
	})
	if err != nil {
		return err
	}
	transfer, err := attempt.Step(ctx, "send", func(_ context.Context, key string) (string, error) {
		return s.sendTransfer(key), nil
	})
	if err != nil {
		return err
	}
	_, err = attempt.StepTx(ctx, "settle", pgx.TxOptions{}, func(ctx context.Context, tx pgx.Tx) (bool, error) {
		_, err := tx.Exec(ctx, settleSQL, id, transfer)
		return true, err
	})
	return err
}
