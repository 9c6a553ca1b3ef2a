package operate

import (
	"context"
	"time"

	"github.com/payonce/payonce/internal/attention"
	"github.com/payonce/payonce/outbox"
	"github.com/payonce/payonce/records"
	"github.com/payonce/payonce/webhook"
)

// MaxCounted bounds the count of stuck events, which is taken by listing them.
const MaxCounted = 100

// Status is the amount of unfinished work in a database. Each Oldest field is nil if there is no such row.
type Status struct {
	// HasTotals is false if only unfinished work was counted. Then Records holds only Unsettled,
	// and Events holds only Stuck, which stops at 100.
	HasTotals bool
	Records   records.Counts
	Events    webhook.Counts
	// Outbox is nil if its tables were never installed.
	Outbox   *outbox.Counts
	Payments attention.Counts
	Payouts  attention.Counts

	OldestUnknown  *records.Record
	OldestHalfDone *records.Record
	OldestStuck    *webhook.Record
	OldestDead     *outbox.Entry
}

// Status counts by state. The totals read whole tables, so frequent checks should leave them out.
func (s *Service) Status(ctx context.Context, totals bool) (Status, error) {
	status := Status{HasTotals: totals}
	for _, read := range []func(context.Context, *Status) error{s.recordStatus, s.eventStatus, s.outboxStatus, s.moneyStatus} {
		if err := read(ctx, &status); err != nil {
			return Status{}, err
		}
	}
	return status, nil
}

func (s *Service) recordStatus(ctx context.Context, status *Status) (err error) {
	if status.HasTotals {
		status.Records, err = s.store.Count(ctx)
	} else {
		status.Records.Unsettled, err = s.store.Unsettled(ctx)
	}
	if err != nil {
		return err
	}
	unknown, err := s.Records(ctx, RecordQuery{State: string(records.Unknown)}, 1)
	if err != nil {
		return err
	}
	halfDone, err := s.Records(ctx, RecordQuery{State: StateHalfDone}, 1)
	status.OldestUnknown, status.OldestHalfDone = unknown.first(), halfDone.first()
	return err
}

func (s *Service) eventStatus(ctx context.Context, status *Status) error {
	stuck, err := s.Events(ctx, StateStuck, EventQuery{}, MaxCounted)
	if err != nil {
		return err
	}
	status.Events.Stuck, status.OldestStuck = int64(len(stuck.Items)), stuck.first()
	if status.HasTotals {
		status.Events, err = s.inbox.Count(ctx)
	}
	return err
}

func (s *Service) outboxStatus(ctx context.Context, status *Status) error {
	messages, installed, err := ifFound(s.Messages(ctx))
	if !installed {
		return err
	}
	counts, err := messages.box.Count(ctx)
	if err != nil {
		return err
	}
	dead, err := messages.List(ctx, outbox.Filter{State: outbox.Dead}, 1)
	status.Outbox, status.OldestDead = &counts, dead.first()
	return err
}

func (s *Service) moneyStatus(ctx context.Context, status *Status) (err error) {
	status.Payments, err = attention.Payments.Count(ctx, s.pool)
	if err != nil {
		return err
	}
	status.Payouts, err = attention.Payouts.Count(ctx, s.pool)
	return err
}

// Alert names something that needs a person. Scripts depend on the values.
type Alert string

// The alerts, in the order in which they are reported.
const (
	UnknownRecords   Alert = "unknown_records"
	HalfDoneRecords  Alert = "half_done_records"
	StuckEvents      Alert = "stuck_events"
	DeadMessages     Alert = "dead_messages"
	OutboxLag        Alert = "outbox_lag"
	StuckPayments    Alert = "stuck_payments"
	PaymentConflicts Alert = "payment_conflicts"
	WaitingPayments  Alert = "waiting_payments"
	StuckPayouts     Alert = "stuck_payouts"
	PayoutConflicts  Alert = "payout_conflicts"
	WaitingPayouts   Alert = "waiting_payouts"
)

// Thresholds says how long work that usually finishes by itself may wait.
type Thresholds struct {
	// MaxLag is how long an outbox message may be overdue.
	MaxLag time.Duration
	// MaxHalfDone is the age at which a half-done record is no longer left to its retry.
	MaxHalfDone time.Duration
	// MaxConflict is how long a conflict is left for a late fact to clear it up.
	MaxConflict time.Duration
	// MaxWaiting is how long facts may wait for their payment or payout to be created.
	MaxWaiting time.Duration
}

// DefaultThresholds are those of `payonce status` without flags.
func DefaultThresholds() Thresholds {
	return Thresholds{MaxLag: 5 * time.Minute, MaxHalfDone: 15 * time.Minute, MaxWaiting: 15 * time.Minute}
}

// Alerts returns what needs attention at the given time.
func (s Status) Alerts(t Thresholds, now time.Time) []Alert {
	var alerts []Alert
	alertIf := func(condition bool, alert Alert) {
		if condition {
			alerts = append(alerts, alert)
		}
	}
	alertIf(s.Records.Unknown > 0, UnknownRecords)
	alertIf(s.Records.HalfDone > 0 && now.Sub(s.Records.OldestHalfDone) >= t.MaxHalfDone, HalfDoneRecords)
	alertIf(s.Events.Stuck > 0, StuckEvents)
	alertIf(s.Outbox != nil && s.Outbox.Dead > 0, DeadMessages)
	alertIf(s.Outbox != nil && s.Outbox.Lag > t.MaxLag, OutboxLag)
	alertIf(s.Payments.Stuck > 0, StuckPayments)
	alertIf(s.Payments.Conflicts > 0 && s.Payments.ConflictAge >= t.MaxConflict, PaymentConflicts)
	alertIf(s.Payments.Waiting > 0 && s.Payments.WaitingAge >= t.MaxWaiting, WaitingPayments)
	alertIf(s.Payouts.Stuck > 0, StuckPayouts)
	alertIf(s.Payouts.Conflicts > 0 && s.Payouts.ConflictAge >= t.MaxConflict, PayoutConflicts)
	alertIf(s.Payouts.Waiting > 0 && s.Payouts.WaitingAge >= t.MaxWaiting, WaitingPayouts)
	return alerts
}
