package payouts

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/payonce/payonce/e2e/chaos/checker"
	"github.com/payonce/payonce/hashing"
	"github.com/payonce/payonce/internal/tasks"
	"github.com/payonce/payonce/records"
)

const (
	maxReadings = 10
	// runningLooks bounds the wait for running records, at ten looks a lease.
	runningLooks = 600
)

var errRestless = errors.New("payouts kept moving while their history was read")

// history waits for rest, and returns the checker's evidence and the provider's counts. A slow process
// may still have an old request in its socket, and the evidence must not show half of its effects. So
// it is read again if anything moved meanwhile.
func (j *job) history(ctx context.Context) (history checker.History, counts map[string]int, err error) {
	for range maxReadings {
		var atRest bool
		if atRest, err = j.awaitRest(ctx); err != nil {
			break
		}
		if !atRest {
			return j.read(ctx)
		}
		if history, counts, err = j.readAtRest(ctx); err == nil {
			break
		}
	}
	return history, counts, err
}

// readAtRest is read, but fails unless all was at rest from its start to its end.
func (j *job) readAtRest(ctx context.Context) (checker.History, map[string]int, error) {
	before, beforeErr := j.activity(ctx)
	_, restErr := j.awaitRest(ctx) // for work that began just before the line above
	history, counts, readErr := j.read(ctx)
	after, afterErr := j.activity(ctx)
	err := errors.Join(beforeErr, restErr, readErr, afterErr)
	if err == nil && before != after {
		err = errRestless
	}
	return history, counts, err
}

func (j *job) read(ctx context.Context) (history checker.History, counts map[string]int, err error) {
	listed, err := j.listRecords(ctx)
	if err != nil {
		return history, nil, err
	}
	saved, err := j.savedRequests(ctx)
	if err != nil {
		return history, nil, err
	}
	if history.Ledger, err = readLedger(ctx, j.cluster.Pool); err != nil {
		return history, nil, err
	}
	history.Calls, history.Transfers, counts = j.provider.books()
	history.Operated = j.operating
	for _, sent := range j.payouts {
		p, key := *sent, hashing.Key(scope, sent.Key)
		if record, ok := listed[key]; ok {
			describe(&p, record)
		}
		p.Saved = saved[key]
		history.Payouts = append(history.Payouts, p)
	}
	return history, counts, nil
}

func describe(p *checker.Payout, record records.Record) {
	p.Listed = checker.State(record.State)
	if record.HalfDone() {
		p.Listed = checker.HalfDone
	}
	p.InDoubt = slices.ContainsFunc(record.Begun, func(step records.BegunStep) bool { return step.Name == sendStep && step.InDoubt })
	p.Settled = timesSettled(record)
	p.Detail = fmt.Sprintf("key_hash %v, %d attempts, %d tries, status %d, steps %v, begun %v, decisions %v",
		record.KeyHash, record.Attempts, record.Tries, record.Status, record.Steps, record.Begun, record.Decisions)
}

// listRecords reads the lists that an operator would. A record that stays listed is still tried now and
// then, so one that is running gets time to end.
func (j *job) listRecords(ctx context.Context) (map[hashing.KeyHash]records.Record, error) {
	all, err := j.list(ctx, records.Filter{})
	if err != nil {
		return nil, err
	}
	listed, looks := map[hashing.KeyHash]records.Record{}, 0
	for _, record := range all {
		for ; record.State == records.Running && looks < runningLooks && tasks.Sleep(ctx, j.cluster.Lease/10); looks++ {
			if record, err = j.store.Get(ctx, record.KeyHash); err != nil {
				return nil, err
			}
		}
		listed[record.KeyHash] = record
	}
	return listed, nil
}

// savedRequests reads the table itself, because a listing hides the request of a record that has ended.
func (j *job) savedRequests(ctx context.Context) (map[hashing.KeyHash]bool, error) {
	rows, _ := j.cluster.Pool.Query(ctx, `SELECT key_hash FROM payonce.idempotency_resumes WHERE request IS NOT NULL`) // ForEachRow returns its error
	var key []byte
	saved := map[hashing.KeyHash]bool{}
	_, err := pgx.ForEachRow(rows, []any{&key}, func() error {
		saved[hashing.KeyHash(key)] = true
		return nil
	})
	return saved, err
}
