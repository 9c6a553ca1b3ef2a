package payouts

import (
	"context"
	"math"
	"time"

	"github.com/payonce/payonce/e2e/chaos/checker"
	"github.com/payonce/payonce/hashing"
	"github.com/payonce/payonce/internal/tasks"
	"github.com/payonce/payonce/records"
)

const (
	// cutOffWait is how long the library keeps an attempt that never reported its end from Reconcile,
	// beyond its deadline. It may be alive, and still trying to save its response.
	cutOffWait = 5 * time.Minute
	// longestBackoff is the library's limit on the pause between a record's tries.
	longestBackoff = 5 * time.Minute
	// restLeases is how long nothing may finish, beyond those two waits.
	restLeases = 240
)

const (
	unsettledSQL = `SELECT count(*) FROM payonce.idempotency_records WHERE expires_at IS NULL`
	// ageSQL moves the deadlines of attempts on a route into the past. Quiet then counts from the end of
	// their leases. It spares those that are young enough to be alive, or to have a call on its way.
	ageSQL = `UPDATE payonce.idempotency_records SET updated_at = updated_at - interval '1 day'
WHERE expires_at IS NULL AND route = $1 AND state = 'running' AND updated_at BETWEEN now() - interval '1 day' AND now() - $2::interval`
	// activitySQL leaves out the attempts on one route, where listed records are tried for ever.
	activitySQL = `SELECT count(*), count(expires_at), coalesce(sum(attempts) FILTER (WHERE route <> $1), 0), (SELECT count(*) FROM ledger)
FROM payonce.idempotency_records`
)

// activity changes whenever a payout gets any further.
type activity struct{ records, settled, attempts, postings, calls int }

func (j *job) activity(ctx context.Context) (a activity, err error) {
	a.calls = j.provider.allCalls()
	err = j.cluster.Pool.QueryRow(ctx, activitySQL, recordRoute(checker.NeverResend)).Scan(&a.records, &a.settled, &a.attempts, &a.postings)
	return a, err
}

// awaitRest waits until the processes have nothing left that they could finish. If they stop getting any
// nearer to that, it returns false, and the checker names what is left. It counts looks rather than
// time, so that it waits longer when the machine is slow.
func (j *job) awaitRest(ctx context.Context) (atRest bool, err error) {
	limit := restLeases
	if !j.cluster.Hurry {
		limit += int(cutOffWait / j.cluster.Lease)
	}
	payouts := map[hashing.KeyHash]*checker.Payout{}
	for _, p := range j.payouts {
		payouts[hashing.Key(scope, p.Key)] = p
	}
	var backoff time.Duration // the longest that was seen
	for fewest, looks := math.MaxInt, 0; looks < limit+int(backoff/j.cluster.Lease); looks++ {
		var left work
		left, err = j.workLeft(ctx, payouts)
		switch {
		case err != nil: // perhaps a time-out; it is returned if it lasts
		case left.records == 0:
			return true, nil
		case left.records < fewest:
			fewest, looks = left.records, 0
		}
		backoff = max(backoff, j.backoffAfter(left.mostTries))
		if !tasks.Sleep(ctx, j.cluster.Lease) {
			return false, ctx.Err()
		}
	}
	return false, err
}

// backoffAfter is the longest that a record may wait for its next try. One that met fault after fault
// waits for minutes, and is not stuck.
func (j *job) backoffAfter(tries int) time.Duration {
	return min(firstBackoff(j.cluster.Lease)<<min(tries, 20), longestBackoff)
}

// work is what the processes have still to finish.
type work struct{ records, mostTries int }

// workLeft counts the records that are running or unfinished. Those that await an operator are left
// out until the operator has begun. From then on it settles them.
func (j *job) workLeft(ctx context.Context, payouts map[hashing.KeyHash]*checker.Payout) (left work, _ error) {
	if j.cluster.Hurry {
		if _, err := j.cluster.Pool.Exec(ctx, ageSQL, recordRoute(checker.Default), (handlerLeases+lagLeases)*j.cluster.Lease); err != nil {
			return work{}, err
		}
	}
	unfinished, err := j.list(ctx, records.Filter{Unfinished: true})
	if err != nil {
		return work{}, err
	}
	if err := j.cluster.Pool.QueryRow(ctx, unsettledSQL).Scan(&left.records); err != nil {
		return work{}, err
	}
	for _, record := range unfinished {
		switch p := payouts[record.KeyHash]; {
		case p == nil || !j.awaitsOperator(record, p):
			left.mostTries = max(left.mostTries, record.Tries)
		case !j.operating:
			left.records--
		default:
			if err := j.operate(ctx, record); err != nil {
				return work{}, err
			}
		}
	}
	return left, nil
}

func (j *job) list(ctx context.Context, filter records.Filter) (all []records.Record, _ error) {
	for filter.Limit = 10_000; ; {
		page, err := j.store.List(ctx, filter)
		if err != nil {
			return nil, err
		}
		if all = append(all, page...); len(page) < filter.Limit {
			return all, nil
		}
		filter.After = &page[len(page)-1]
	}
}
