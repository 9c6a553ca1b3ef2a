package main

import (
	"context"
	"log/slog"
	"os"

	"github.com/dbos-inc/dbos-transact-golang/dbos"
)

// dbosPayouts makes each payout a DBOS Transact workflow, named by its key, in the cheapest way that
// is as durable. The workflow runs at once, not through a queue. Its data source is the system
// database's own pool, so a step's writes and its checkpoint share one transaction. It does less than
// payonce: it compares no request, and stores no HTTP response.
func (s *service) dbosPayouts(ctx context.Context) (serveFunc, error) {
	runtime, err := dbos.NewContext(ctx, dbos.Config{
		AppName: "bench", SystemDBPool: s.pool,
		Logger: slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn})),
	})
	if err != nil {
		return nil, err
	}
	ledger, err := dbos.NewDataSource(runtime, s.pool)
	if err != nil {
		return nil, err
	}
	workflow := dbosPayout{s, ledger}.run
	dbos.RegisterWorkflow(runtime, workflow)
	if err := dbos.Launch(runtime); err != nil {
		return nil, err
	}
	return s.gin(), s.payWith(ctx, func(_ context.Context, key string, o order) error {
		handle, err := dbos.RunWorkflow(runtime, workflow, o, dbos.WithWorkflowID(key))
		if err == nil {
			_, err = handle.GetResult()
		}
		return err
	})
}

type dbosPayout struct {
	service *service
	ledger  *dbos.DataSource
}

// run names its steps, which spares DBOS looking up their functions' names.
func (p dbosPayout) run(ctx dbos.Context, o order) (bool, error) {
	id, err := dbos.RunAsTransaction(ctx, p.ledger, func(ctx context.Context, tx dbos.Tx) (id int64, err error) {
		err = tx.QueryRow(ctx, reserveSQL, o.Reference, o.Amount).Scan(&id)
		return id, err
	}, dbos.WithStepName("reserve"))
	if err != nil {
		return false, err
	}
	transfer, err := dbos.RunAsStep(ctx, func(context.Context) (string, error) {
		return p.service.sendTransfer(o.Reference), nil
	}, dbos.WithStepName("send"))
	if err != nil {
		return false, err
	}
	return dbos.RunAsTransaction(ctx, p.ledger, func(ctx context.Context, tx dbos.Tx) (bool, error) {
		_, err := tx.Exec(ctx, settleSQL, id, transfer)
		return true, err
	}, dbos.WithStepName("settle"))
}
