package webhook

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/payonce/payonce/internal/db"
	"github.com/payonce/payonce/internal/tasks"
)

// This file takes HandleTx's account lock, which another process or the application may hold.
//
// A transaction that waits in Postgres keeps its place in the lock's queue, but holds a connection.
// So it may wait only if it gets one of its pool's few permits, and otherwise it rolls back and
// polls. The permits are advisory locks too, which lets all the receivers of one pool share them.

const (
	lockTimedOut = "55P03"

	tryAccountSQL = `pg_try_advisory_xact_lock($1::bigint)`
	tryPermitSQL  = `EXISTS (SELECT FROM generate_series(1, $3::integer) n WHERE pg_try_advisory_xact_lock($2::integer, n))`

	lockAccountSQL = `SELECT CASE WHEN ` + tryAccountSQL + ` THEN true
	WHEN ` + tryPermitSQL + ` THEN pg_advisory_xact_lock($1::bigint) IS NOT NULL ELSE false END`
	// worthTryingSQL is the poll. Its locks end with its transaction, at once.
	worthTryingSQL = `SELECT ` + tryAccountSQL + ` OR ` + tryPermitSQL

	lockTimeoutSQL = `SELECT set_config('lock_timeout', $1, true)`
)

var errAccountBusy = errors.New("the account is locked")

// permits names the advisory locks that allow a pool's connections to wait for an account.
type permits struct{ poolID, count int32 }

// newPermits gives every receiver of a pool the same permits. If two pools get one id by chance,
// they share their permits, and no harm is done.
func newPermits(pool *pgxpool.Pool) permits {
	host, _ := os.Hostname()
	id := crc32.ChecksumIEEE(fmt.Appendf(nil, "%s %d %p", host, os.Getpid(), pool))
	return permits{poolID: int32(id), count: max(pool.Stat().MaxConns()/4, 1)}
}

// lockArgs are the arguments of both statements. The first is the lock that lock.Tx takes for the name.
func (p permits) lockArgs(account string) []any {
	return []any{db.AdvisoryID(account), p.poolID, p.count}
}

// lockAccount locks the account until tx ends, or returns errAccountBusy.
func (r *Receiver) lockAccount(ctx context.Context, tx pgx.Tx, account accountWait) error {
	wait := max(time.Until(account.lockDeadline), time.Millisecond)
	ctx, cancel := context.WithTimeout(ctx, wait+db.RoundTripTimeout)
	defer cancel()
	var locked bool
	var b pgx.Batch
	// Let the server time out the wait. If we hung up instead, the server would go on waiting, and
	// hold the event's claim meanwhile.
	b.Queue(lockTimeoutSQL, strconv.FormatInt(wait.Milliseconds(), 10))
	b.Queue(lockAccountSQL, r.permits.lockArgs(account.name)...).QueryRow(db.Into(&locked))
	r.queueLockTimeout(&b)
	err := tx.SendBatch(ctx, &b).Close()
	switch {
	case db.Code(err) == lockTimedOut, err == nil && !locked:
		return errAccountBusy
	case err != nil:
		return fmt.Errorf("lock the account: %w", err)
	case r.gate.Shut(): // Commits stalled during the wait, so this one would stall too.
		return db.ErrShut
	}
	return nil
}

// queueLockTimeout makes Config.Wait the limit for the locks that the transaction goes on to take.
func (r *Receiver) queueLockTimeout(b *pgx.Batch) {
	b.Queue(lockTimeoutSQL, strconv.FormatInt(r.cfg.Wait.Milliseconds(), 10))
}

// pollAccount waits until the account or a permit is free, and reports false if the deadline comes
// first. It holds no connection between polls.
func (r *Receiver) pollAccount(ctx context.Context, account accountWait) bool {
	waitCtx, cancel := context.WithDeadline(ctx, account.deadline)
	defer cancel()
	for try := 0; tasks.Sleep(waitCtx, accountBackoff(try)); try++ {
		var free bool
		err := r.whileBusy(ctx, account.deadline, func() error {
			ctx, cancel := context.WithTimeout(ctx, db.RoundTripTimeout)
			defer cancel()
			return db.Read(ctx, r.cfg.Pool, func(b *pgx.Batch) {
				b.Queue(worthTryingSQL, r.permits.lockArgs(account.name)...).QueryRow(db.Into(&free))
			})
		})
		if errors.Is(err, errNoConnection) {
			return false
		}
		if free || err != nil { // If the database is down, the next attempt will say so.
			return true
		}
	}
	return false
}

func accountBackoff(try int) time.Duration {
	return tasks.Backoff(try, 5*time.Millisecond, 200*time.Millisecond)
}
