package telemetry

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"

	"github.com/payonce/payonce/internal/attention"
	"github.com/payonce/payonce/internal/private"
	"github.com/payonce/payonce/outbox"
	"github.com/payonce/payonce/records"
	"github.com/payonce/payonce/webhook"
)

const (
	// Each table's query gets queryTimeout, or its share of collectionTimeout if that is less, so that
	// all of them in a row end inside Prometheus's default scrape timeout of 10 s.
	queryTimeout      = 2 * time.Second
	collectionTimeout = 8 * time.Second
	// maxStuck is the largest page of events. Counting them all would read the whole table.
	maxStuck = 1000
)

// Tables says what [Observer.Watch] reads. Leave nil what the program does not use.
type Tables struct {
	Records *records.Store
	Inbox   *webhook.Inbox
	Outbox  *outbox.Outbox
	// Payments and Payouts are the pool of the database that holds them. They are not stores, so that
	// a program compiles package payment or payout only if it uses it.
	Payments, Payouts *pgxpool.Pool
}

// table is one query, and the gauges that its values fill, in order.
type table struct {
	name   string
	gauges []metric.Float64ObservableGauge
	read   func(ctx context.Context) ([]float64, error)
}

// Watch reports gauges of unfinished work, until stop is called. Each collection runs one indexed
// query per table, for at most two seconds each. Call it once, and stop before closing the pool.
func (o *Observer) Watch(tables Tables) (stop func(), err error) {
	if tables == (Tables{}) {
		return nil, errors.New("telemetry: Tables is empty; set Records, Inbox, Outbox, Payments or Payouts")
	}
	var all []metric.Observable
	gauge := func(name, unit, help string) metric.Float64ObservableGauge {
		g, failed := o.meter.Float64ObservableGauge(name, metric.WithUnit(unit), metric.WithDescription(help))
		all, err = append(all, g), errors.Join(err, failed)
		return g
	}
	up := gauge("payonce.table.up", "", "Whether the table's gauges could be read.")
	var watched []table
	var held metric.Float64ObservableGauge
	if tables.Records != nil {
		held = gauge("payonce.requests.held", "By", "Bytes that this process holds for guarded requests, out of MaxHeldBytes.")
		watched = append(watched, table{"records", []metric.Float64ObservableGauge{
			gauge("payonce.records.running", "", "Records with a live attempt."),
			gauge("payonce.records.unknown", "", "Records whose outcome nobody knows."),
			gauge("payonce.records.unknown.age", "s", "Age of the oldest unknown record."),
			gauge("payonce.records.half_done", "", "Released records that may have had an effect, and wait to be resumed or retried."),
			gauge("payonce.records.half_done.age", "s", "Age of the oldest half-done record."),
			gauge("payonce.records.resuming", "", "Unknown and half-done records that can be resumed from a saved request."),
			gauge("payonce.records.unfinished.age", "s", "Age of the oldest record that is unknown, half-done, or being run again."),
		}, tables.readRecords})
	}
	if tables.Inbox != nil {
		watched = append(watched, table{"inbox", []metric.Float64ObservableGauge{
			gauge("payonce.webhook.stuck", "", "Events that failed, or are unfinished after 15 minutes; at most 1,000."),
			gauge("payonce.webhook.stuck.age", "s", "Age of the oldest stuck event."),
		}, tables.readInbox})
	}
	if tables.Outbox != nil {
		watched = append(watched, table{"outbox", []metric.Float64ObservableGauge{
			gauge("payonce.outbox.waiting", "", "Messages that are neither delivered nor dead."),
			gauge("payonce.outbox.dead", "", "Messages that were given up on."),
			gauge("payonce.outbox.lag", "s", "How long the most overdue message has waited for a worker."),
			gauge("payonce.outbox.vacuum_lag", "{transaction}", "Transactions since the oldest snapshot in use, whose dead rows slow the workers."),
		}, tables.readOutbox})
	}
	if tables.Payments != nil {
		watched = append(watched, table{"payments", []metric.Float64ObservableGauge{
			gauge("payonce.payments.stuck", "", "Payments with a capture or refund that is unfinished past its deadline."),
			gauge("payonce.payments.conflicts", "", "Payments with a conflict that nobody has acknowledged."),
			gauge("payonce.payments.conflicts.age", "s", "The longest that a payment in conflict has had no new entry."),
			gauge("payonce.payments.waiting", "", "Ids that have facts, and no payment."),
			gauge("payonce.payments.waiting.age", "s", "The longest that an id without a payment has had no new fact."),
		}, readAttention(attention.Payments, tables.Payments)})
	}
	if tables.Payouts != nil {
		watched = append(watched, table{"payouts", []metric.Float64ObservableGauge{
			gauge("payonce.payouts.stuck", "", "Payouts whose money is held past its deadline."),
			gauge("payonce.payouts.conflicts", "", "Payouts with a conflict that nobody has acknowledged."),
			gauge("payonce.payouts.conflicts.age", "s", "The longest that a payout in conflict has had no new entry."),
			gauge("payonce.payouts.waiting", "", "Ids that have facts, and no payout."),
			gauge("payonce.payouts.waiting.age", "s", "The longest that an id without a payout has had no new fact."),
		}, readAttention(attention.Payouts, tables.Payouts)})
	}
	if err != nil {
		return nil, fmt.Errorf("telemetry: %w", err)
	}
	timeout := min(queryTimeout, collectionTimeout/time.Duration(len(watched)))
	registration, err := o.meter.RegisterCallback(func(ctx context.Context, to metric.Observer) error {
		if held != nil { // not among the table's gauges, which are left out when Postgres is down
			to.ObserveFloat64(held, float64(private.Of(tables.Records).Budget().Held()))
		}
		for _, t := range watched {
			to.ObserveFloat64(up, t.observe(ctx, to, timeout), metric.WithAttributes(attribute.String("table", t.name)))
		}
		return nil // after an error, a periodic reader would export none of the program's metrics
	}, all...)
	if err != nil {
		return nil, fmt.Errorf("telemetry: %w", err)
	}
	return func() {
		if err := registration.Unregister(); err != nil {
			otel.Handle(err)
		}
	}, nil
}

// observe reads the table and reports its gauges. If the read fails it reports none, because a zero
// would look as if all were well.
func (t table) observe(ctx context.Context, to metric.Observer, timeout time.Duration) (up float64) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	values, err := t.read(ctx)
	if err != nil {
		otel.Handle(fmt.Errorf("telemetry: %w", err))
		return 0
	}
	for i, value := range values {
		to.ObserveFloat64(t.gauges[i], value)
	}
	return 1
}

func (t Tables) readRecords(ctx context.Context) ([]float64, error) {
	c, err := t.Records.Unsettled(ctx)
	return []float64{
		float64(c.Running), float64(c.Unknown), age(c.OldestUnknown), float64(c.HalfDone), age(c.OldestHalfDone),
		float64(c.Resumable), age(c.OldestUnfinished),
	}, err
}

func (t Tables) readInbox(ctx context.Context) ([]float64, error) {
	stuck, err := t.Inbox.List(ctx, webhook.Filter{Stuck: true, Limit: maxStuck})
	if len(stuck) == 0 {
		return []float64{0, 0}, err
	}
	return []float64{float64(len(stuck)), age(stuck[0].ReceivedAt)}, err
}

func (t Tables) readOutbox(ctx context.Context) ([]float64, error) {
	c, err := t.Outbox.Count(ctx)
	if err != nil {
		return nil, err
	}
	values := []float64{float64(c.Waiting), float64(c.Dead), c.Lag.Seconds()}
	vacuumLag, err := private.Of(t.Outbox).VacuumLag(ctx)
	if err != nil { // some hosts hide pg_stat_activity, and the other gauges are still right
		otel.Handle(fmt.Errorf("telemetry: %w", err))
		return values, nil
	}
	return append(values, float64(vacuumLag)), nil
}

func readAttention(t attention.Table, pool *pgxpool.Pool) func(context.Context) ([]float64, error) {
	return func(ctx context.Context) ([]float64, error) {
		c, err := t.Count(ctx, pool)
		return []float64{float64(c.Stuck), float64(c.Conflicts), c.ConflictAge.Seconds(), float64(c.Waiting), c.WaitingAge.Seconds()}, err
	}
}

func age(t time.Time) float64 {
	if t.IsZero() {
		return 0
	}
	return max(time.Since(t).Seconds(), 0) // the database's clock may be ahead
}
