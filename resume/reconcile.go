package resume

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/payonce/payonce/internal/schedule"
	"github.com/payonce/payonce/records"
)

const reconcileTimeout = time.Minute

// reconcile offers the record to the application, and reads it again to see what came of that.
func (r *Resumer) reconcile(ctx context.Context, due schedule.Due, _ turn) (Outcome, error) {
	ctx, cancel := context.WithTimeout(ctx, reconcileTimeout)
	defer cancel()
	record, err := r.store.Get(ctx, due.KeyHash)
	// Its owner or a client may have come back since the search, and it would not be quiet.
	if err == nil && record.State == records.Unknown && record.UpdatedAt.Equal(due.UpdatedAt) {
		err = contain(func() error { return r.cfg.Reconcile(ctx, record) })
		if err != nil && !errors.Is(err, records.ErrChanged) {
			return OutcomeFailed, fmt.Errorf("Config.Reconcile: %w", err)
		}
		record, err = r.store.Get(ctx, due.KeyHash)
	}
	switch {
	case err != nil:
		return OutcomeFailed, err
	case record.ExpiresAt.IsZero():
		return OutcomeUnfinished, nil
	}
	return OutcomeFinished, nil
}
