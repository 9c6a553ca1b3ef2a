package payouts

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payonce/payonce/attempt"
	"github.com/payonce/payonce/e2e/chaos/checker"
	"github.com/payonce/payonce/e2e/chaos/faults"
	"github.com/payonce/payonce/records"
)

// Times, in leases.
const (
	// lagLeases is how long the provider's search takes to show a call.
	lagLeases = 2
	// validLeases is how long a call stays valid. Its sender may be frozen just before it leaves.
	validLeases = faults.LongestFreeze + 1
	// quietLeases is the age at which "not found" proves that a call was lost: it has expired, and
	// the search has caught up.
	quietLeases = validLeases + lagLeases
	// handlerLeases is the HandlerTimeout.
	handlerLeases = 20
	// resendLeases is twice Quiet, because a call may leave as late as halfway through ResendAfter.
	resendLeases = 2 * quietLeases
)

const sendStep = "send"

// errBlamed marks a failure that the handler takes for a decline, as careless ones do.
var errBlamed = errors.New("declined")

// careless says for which orders the handler answers 402 to a step's error, time-outs included.
func (o order) careless() bool { return o.Amount%3 == 0 }

func (o order) blame(err error) error {
	if err != nil && o.careless() {
		return errors.Join(errBlamed, err)
	}
	return err
}

type (
	payFunc  func(ctx context.Context, o order, run string) (receipt, error)
	sendFunc func(ctx context.Context, o order) (receipt, error)
)

// payOnce makes a careless order's call in a step, without which payonce could not see its doubt.
func (a api) payOnce(ctx context.Context, o order, run string) (receipt, error) {
	if !o.careless() {
		return a.payPlainly(ctx, o, run)
	}
	result, err := attempt.Step(ctx, sendStep, func(ctx context.Context, key string) (receipt, error) {
		result, err := a.provider.transfer(ctx, naivePath, key, o)
		if errors.Is(err, errBusy) { // after a step, the key cannot be released
			err = nil
		}
		return result, err
	})
	if err != nil || result.Transfer == "" {
		return result, o.blame(err)
	}
	return result, book(ctx, a.Pool, o, run, byHandler)
}

// payPlainly pays again whenever it runs again.
func (a api) payPlainly(ctx context.Context, o order, run string) (receipt, error) {
	key, err := attempt.DownstreamKey(ctx, sendStep)
	if err != nil && !errors.Is(err, attempt.ErrNotGuarded) {
		return receipt{}, err
	}
	result, err := a.provider.transfer(ctx, naivePath, key, o)
	if errors.Is(err, errBusy) {
		return result, errors.Join(err, attempt.Release(ctx))
	}
	if err != nil || result.Transfer == "" {
		return result, err
	}
	return result, book(ctx, a.Pool, o, run, byHandler)
}

// reconcile settles an unknown record of the default route by what the provider shows.
func (a api) reconcile(ctx context.Context, record records.Record) error {
	if record.Route != recordRoute(checker.Default) {
		return fmt.Errorf("a record of %s should have been resumed", record.Route)
	}
	shown, found, err := a.provider.search(ctx, record.DownstreamKey(sendStep))
	if err != nil {
		return err
	}
	if !found { // this provider bounds its lag, and Quiet is longer
		err := a.Store.Resolve(ctx, record, records.Resolution{Release: true, By: "reconcile", Reason: "the provider lost the call, or never got it"})
		return a.countUnless(err, reconciledLost)
	}
	run := a.newRun()
	response := &records.Response{Status: checker.StatusPaid, Header: http.Header{runHeader: {run}}}
	if shown.Receipt.Transfer == "" {
		response.Status = checker.StatusDeclined
	}
	if response.Body, err = json.Marshal(shown.Receipt); err != nil {
		return err
	}
	resolution := records.Resolution{Response: response, By: "reconcile", Reason: "the provider shows the call"}
	err = a.Store.ResolveTx(ctx, record, resolution, func(ctx context.Context, tx pgx.Tx) error {
		if shown.Receipt.Transfer == "" {
			return nil
		}
		return book(ctx, tx, shown.Order, run, byReconcile)
	})
	return a.countUnless(err, reconciledFound)
}

func (a api) countUnless(err error, name string) error {
	if err == nil {
		a.Count(name)
	}
	return err
}

// payInSteps reserves, sends and settles.
func (a api) payInSteps(send sendFunc) payFunc {
	return func(ctx context.Context, o order, run string) (receipt, error) {
		_, err := attempt.StepTx(ctx, "reserve", pgx.TxOptions{}, func(ctx context.Context, tx pgx.Tx) (bool, error) {
			return true, post(ctx, tx, o, run, "hold", checker.Wallet, checker.Held)
		})
		if err != nil {
			return receipt{}, o.blame(err)
		}
		result, err := send(ctx, o)
		if err != nil {
			return receipt{}, o.blame(err)
		}
		settled, err := attempt.StepTx(ctx, "settle", pgx.TxOptions{IsoLevel: pgx.RepeatableRead}, func(ctx context.Context, tx pgx.Tx) (receipt, error) {
			if result.Transfer == "" {
				return result, post(ctx, tx, o, run, "refund", checker.Held, checker.Wallet)
			}
			return result, post(ctx, tx, o, run, "pay", checker.Held, checker.Paid)
		})
		return settled, o.blame(err)
	}
}

func (a api) sendKeyed(ctx context.Context, o order) (receipt, error) {
	return attempt.Step(ctx, sendStep, func(ctx context.Context, key string) (receipt, error) {
		return a.provider.transfer(ctx, keyedPath, key, o)
	})
}

func (a api) sendOnce(resendAfter time.Duration) sendFunc {
	return func(ctx context.Context, o order) (receipt, error) {
		return attempt.StepOnce(ctx, sendStep, attempt.Once[receipt]{
			Do: func(ctx context.Context, key string) (receipt, error) {
				result, err := a.provider.transfer(ctx, naivePath, key, o)
				if errors.Is(err, errBusy) {
					err = errors.Join(err, attempt.ErrNotSent)
				}
				return result, err
			},
			Find: func(ctx context.Context, key string) (receipt, bool, error) {
				shown, found, err := a.provider.search(ctx, key)
				if found {
					a.Count(foundBySearch)
				}
				return shown.Receipt, found, err
			},
			ResendAfter: resendAfter,
		})
	}
}
