package payoncetest

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/payonce/payonce/internal/tasks"
)

// The application's resumer and its outbox's workers act at times of their own, so a run in which they raced
// with the request could not be repeated. This file holds them back, with triggers in the run's database.

// holdResumersSQL keeps every saved request at the start of its longest pause. The scenario resumes it instead.
const holdResumersSQL = `
CREATE FUNCTION payonce.payoncetest_hold_resumers() RETURNS trigger LANGUAGE plpgsql AS
	'BEGIN NEW.tries := greatest(NEW.tries, 30); NEW.tried_at := now(); RETURN NEW; END';
CREATE TRIGGER payoncetest BEFORE INSERT OR UPDATE ON payonce.idempotency_resumes
	FOR EACH ROW EXECUTE FUNCTION payonce.payoncetest_hold_resumers();`

const (
	// holdWorkersSQL skips the update by which a worker takes a message, so that the worker finds none.
	holdWorkersSQL = `DO $$ BEGIN
IF to_regclass('payonce.river_job') IS NOT NULL AND to_regproc('payonce.payoncetest_hold_workers') IS NULL THEN
	CREATE FUNCTION payonce.payoncetest_hold_workers() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END';
	CREATE TRIGGER payoncetest BEFORE UPDATE ON payonce.river_job
		FOR EACH ROW WHEN (NEW.state = 'running') EXECUTE FUNCTION payonce.payoncetest_hold_workers();
END IF; END $$;`

	// releaseWorkersSQL leaves the trigger, since dropping it would wait for a lock on the table.
	releaseWorkersSQL = `CREATE OR REPLACE FUNCTION payonce.payoncetest_hold_workers() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END'`

	// A topic has a row in river_queue once a worker has been started for it.
	workersBusySQL = `SELECT EXISTS (SELECT FROM payonce.river_job
	WHERE queue IN (SELECT name FROM payonce.river_queue) AND finalized_at IS NULL AND (state = 'running' OR scheduled_at <= now()))`

	retryFailedSQL = `UPDATE payonce.river_job SET state = 'available', scheduled_at = now()
	WHERE finalized_at IS NULL AND state <> 'running' AND cardinality(errors) > 0`
)

// runWorkers lets the application's outbox workers, if it has any, handle the messages that are due. A message
// that fails is tried again without its pause, since on a busy machine it may only have timed out.
func runWorkers(ctx context.Context, pool *pgxpool.Pool) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if _, err := pool.Exec(ctx, releaseWorkersSQL); err != nil {
		return fmt.Errorf("release the outbox's workers: %w", err)
	}
	for retries := 0; ; retries++ {
		if err := awaitWorkers(ctx, pool); err != nil || retries == maxRetries {
			return err
		}
		if failed, err := pool.Exec(ctx, retryFailedSQL); err != nil || failed.RowsAffected() == 0 {
			return err
		}
	}
}

func awaitWorkers(ctx context.Context, pool *pgxpool.Pool) error {
	for {
		var busy bool
		err := pool.QueryRow(ctx, workersBusySQL).Scan(&busy)
		if err == nil && !busy {
			return nil
		}
		if err != nil || !tasks.Sleep(ctx, 20*time.Millisecond) {
			return fmt.Errorf("wait for the outbox's workers to handle the messages that are due: %w", cmp.Or(err, ctx.Err()))
		}
	}
}
