package records

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/payonce/payonce/internal/db"
)

// Unsettled counts the records that cannot be pruned yet.
type Unsettled struct {
	Running, Unknown int64
	// OldestUnknown is when the oldest unknown record was created, or zero.
	OldestUnknown time.Time
	// HalfDone counts the records that are [Record.HalfDone].
	HalfDone int64
	// OldestHalfDone is when the oldest of those was created, or zero.
	OldestHalfDone time.Time
	// Resumable counts the unknown and half-done records that are [Record.Resumable].
	Resumable int64
	// OldestUnfinished is when the oldest record was created that is unknown, half-done, or running
	// again after being either, or zero. Unlike the two above, it does not change while a record is tried.
	OldestUnfinished time.Time
}

// Counts counts all records by state.
type Counts struct {
	Unsettled
	// Finished includes the canceled ones, and Released the half-done ones.
	Finished, Released int64
	// Canceled counts the records that are [Record.Canceled].
	Canceled int64
	// Expired is how many of the finished and released ones are due for pruning.
	Expired int64
}

const countSQL = `
SELECT count(*) FILTER (WHERE state = 'running'), count(*) FILTER (WHERE state = 'unknown'),
	min(created_at) FILTER (WHERE state = 'unknown'),
	count(*) FILTER (WHERE state = 'released' AND expires_at IS NULL),
	min(created_at) FILTER (WHERE state = 'released' AND expires_at IS NULL),
	count(*) FILTER (WHERE state <> 'running' AND resumable),
	min(created_at) FILTER (WHERE expires_at IS NULL AND (state <> 'running' OR effect)),
	count(*) FILTER (WHERE state = 'finished'), count(*) FILTER (WHERE state = 'released'),
	count(*) FILTER (WHERE request_hash = $1), count(*) FILTER (WHERE expires_at < now())
FROM (
	SELECT ` + stateSQL + ` AS state, created_at, expires_at, effect, request_hash,
		r.expires_at IS NULL AND ` + requestSavedSQL + ` AND ` + rerunnableSQL + ` AS resumable
	FROM payonce.idempotency_records r) r`

// Unsettled uses an index, and is cheap enough for a metric.
func (s *Store) Unsettled(ctx context.Context) (Unsettled, error) {
	counts, err := s.count(ctx, countSQL+` WHERE expires_at IS NULL`)
	return counts.Unsettled, err
}

// Count reads the whole table.
func (s *Store) Count(ctx context.Context) (Counts, error) { return s.count(ctx, countSQL) }

func (s *Store) count(ctx context.Context, sql string) (Counts, error) {
	var c Counts
	var oldestUnknown, oldestHalfDone, oldestUnfinished pgtype.Timestamptz
	canceled := canceledFingerprint()
	err := s.readVisible(ctx, func(b *pgx.Batch) {
		b.Queue(sql, canceled[:]).QueryRow(db.Into(&c.Running, &c.Unknown, &oldestUnknown, &c.HalfDone, &oldestHalfDone,
			&c.Resumable, &oldestUnfinished, &c.Finished, &c.Released, &c.Canceled, &c.Expired))
	})
	if err != nil {
		return Counts{}, fmt.Errorf("records: count: %w", err)
	}
	c.OldestUnknown, c.OldestHalfDone, c.OldestUnfinished = oldestUnknown.Time, oldestHalfDone.Time, oldestUnfinished.Time
	return c, nil
}

// RouteCount is one route's records that are unknown or half-done.
type RouteCount struct {
	Route string
	// ByAge counts those younger than each age that was given, and not counted before. Its last
	// element counts the rest.
	ByAge []int64
}

const countByRouteSQL = `
SELECT route, width_bucket(extract(epoch FROM now() - created_at)::float8, $1::float8[]), count(*)
FROM payonce.idempotency_records r WHERE r.expires_at IS NULL AND ` + stateSQL + ` <> 'running'
GROUP BY 1, 2 ORDER BY 1`

// CountUnfinished counts the unknown and half-done records by route, and by the time since they were
// created. ages must be in rising order. It reads no finished record.
func (s *Store) CountUnfinished(ctx context.Context, ages ...time.Duration) (routes []RouteCount, err error) {
	if !slices.IsSorted(ages) {
		return nil, errors.New("records: CountUnfinished needs its ages in rising order")
	}
	var route string
	var group int
	var count int64
	err = s.readVisible(ctx, func(b *pgx.Batch) {
		db.QueueBitmapScansOff(b) // for the reason given in Due
		b.Queue(countByRouteSQL, column(ages, time.Duration.Seconds)).Query(func(rows pgx.Rows) error {
			_, err := pgx.ForEachRow(rows, []any{&route, &group, &count}, func() error {
				if len(routes) == 0 || routes[len(routes)-1].Route != route {
					routes = append(routes, RouteCount{Route: route, ByAge: make([]int64, len(ages)+1)})
				}
				routes[len(routes)-1].ByAge[group] = count
				return nil
			})
			return err
		})
	})
	if err != nil {
		return nil, fmt.Errorf("records: count: %w", err)
	}
	return routes, nil
}
