package operate

import (
	"context"
	"errors"
	"strconv"

	"github.com/jackc/pgx/v5"

	"github.com/payonce/payonce/hashing"
	"github.com/payonce/payonce/internal/db"
	"github.com/payonce/payonce/outbox"
	"github.com/payonce/payonce/records"
	"github.com/payonce/payonce/webhook"
)

// settledRecordsSQL walks the index that pruning uses. A record expires a fixed time after it was
// settled, so among routes with the same Retention that is newest first.
const settledRecordsSQL = `
SELECT expires_at AS at, encode(key_hash, 'hex') AS key0, @key1::text AS key1,
	@state::text IN ('all', state) AND @scope::text IN ('', scope) AND @route::text IN ('', route)
		AND tstzrange(@since::timestamptz, @before::timestamptz) @> created_at AS wanted
FROM payonce.idempotency_records WHERE (expires_at, key_hash) < (@at::timestamptz, decode(@key0::text, 'hex'))
ORDER BY expires_at DESC, key_hash DESC`

// BrowseRecords lists unfinished and running records, oldest first, and then settled ones, newest
// first. The query's state is required, and cannot be StateCanceled.
func (s *Service) BrowseRecords(ctx context.Context, q RecordQuery, cursor string) (Window[records.Record], error) {
	if err := checkSpan(q.Since, q.Before); err != nil {
		return Window[records.Record]{}, err
	}
	indexed := func(state string) part[records.Record] {
		q := q
		q.State = state
		return s.recordPart(ctx, q.filter())
	}
	settled := scan[records.Record]{
		sql: settledRecordsSQL,
		args: pgx.NamedArgs{
			"state": q.State, "scope": db.Text(q.Scope), "route": db.Text(q.Route), "since": timeOrNull(q.Since), "before": timeOrNull(q.Before),
		},
		read: func(at position) (records.Record, bool, error) {
			hash, err := hashing.ParseKeyHash(at.Key[0])
			if err != nil {
				return records.Record{}, false, err
			}
			return ifFound(s.Record(ctx, hash))
		},
	}.part(ctx, s.pool, s.scanSize)

	var parts []part[records.Record]
	switch q.State {
	case StateUnfinished, string(records.Unknown), StateHalfDone, StateResumable, string(records.Running):
		parts = append(parts, indexed(q.State))
	case string(records.Finished):
		parts = append(parts, settled)
	case string(records.Released):
		parts = append(parts, indexed(StateHalfDone), settled)
	case StateAll:
		parts = append(parts, indexed(StateUnfinished), indexed(string(records.Running)), settled)
	default:
		return Window[records.Record]{}, Invalid.errorf("records have no such state")
	}
	if q.ResourceID != "" { // its index serves every state
		return browse(cursor, indexed(q.State))
	}
	return browse(cursor, parts...)
}

func (s *Service) recordPart(ctx context.Context, f records.Filter) part[records.Record] {
	fetch := func(after position, size int) ([]records.Record, error) {
		f.Limit = size
		if hash, err := hashing.ParseKeyHash(after.Key[0]); err == nil {
			f.After = &records.Record{CreatedAt: after.At, KeyHash: hash}
		}
		return s.store.List(ctx, f)
	}
	return listed(fetch, func(r records.Record) position { return position{At: r.CreatedAt, Key: [2]string{r.KeyHash.String()}} })
}

const doneEventsSQL = `
SELECT expires_at AS at, source AS key0, event_id AS key1,
	@source::text IN ('', source) AND @type::text IN ('', event_type)
		AND tstzrange(@since::timestamptz, @before::timestamptz) @> received_at AS wanted
FROM payonce.processed_events WHERE (expires_at, source, event_id) < (@at::timestamptz, @key0::text, @key1::text)
ORDER BY expires_at DESC, source DESC, event_id DESC`

// BrowseEvents lists unfinished events, oldest first, and then done ones, newest first. The state is as
// for [Service.Events].
func (s *Service) BrowseEvents(ctx context.Context, state string, q EventQuery, cursor string) (Window[webhook.Record], error) {
	f, err := q.unfinished(state)
	if err != nil {
		return Window[webhook.Record]{}, err
	}
	fetch := func(after position, size int) ([]webhook.Record, error) {
		f.Limit = size
		if !after.At.IsZero() {
			f.After = &webhook.Record{ReceivedAt: after.At, Source: after.Key[0], ID: after.Key[1]}
		}
		return s.inbox.List(ctx, f)
	}
	unfinished := listed(fetch, func(e webhook.Record) position { return position{At: e.ReceivedAt, Key: [2]string{e.Source, e.ID}} })
	done := scan[webhook.Record]{
		sql:  doneEventsSQL,
		args: pgx.NamedArgs{"source": db.Text(q.Source), "type": db.Text(q.Type), "since": timeOrNull(q.Since), "before": timeOrNull(q.Before)},
		read: func(at position) (webhook.Record, bool, error) { return ifFound(s.Event(ctx, at.Key[0], at.Key[1])) },
	}.part(ctx, s.pool, s.scanSize)

	switch state {
	case StateAll:
		return browse(cursor, unfinished, done)
	case string(webhook.StatusDone):
		return browse(cursor, done)
	}
	return browse(cursor, unfinished)
}

// unfinished selects those of a state's events that are not done.
func (q EventQuery) unfinished(state string) (webhook.Filter, error) {
	f := q.filter()
	f.Unfinished = true
	switch status := webhook.Status(state); status {
	case StateAll:
	case StateStuck:
		f.Stuck = true
	case webhook.StatusPending, webhook.StatusRunning, webhook.StatusFailed, webhook.StatusDone:
		f.Status = status
	default:
		return f, Invalid.errorf("events have no such state")
	}
	return f, checkSpan(q.Since, q.Before)
}

// Browse lists messages, oldest first.
func (m *Messages) Browse(ctx context.Context, f outbox.Filter, cursor string) (Window[outbox.Entry], error) {
	if f.State != "" && f.State != outbox.Dead && f.State != outbox.Waiting {
		return Window[outbox.Entry]{}, Invalid.errorf("messages have no such state")
	}
	fetch := func(after position, size int) ([]outbox.Entry, error) {
		f.Limit = size
		f.After, _ = strconv.ParseInt(after.Key[0], 10, 64) // zero at the start
		return m.box.List(ctx, f)
	}
	return browse(cursor, listed(fetch, func(e outbox.Entry) position { return position{Key: [2]string{strconv.FormatInt(e.Cursor, 10)}} }))
}

// ifFound turns a NotFound error into false.
func ifFound[T any](row T, err error) (T, bool, error) {
	if e, ok := errors.AsType[*Error](err); ok && e.Kind == NotFound {
		return row, false, nil
	}
	return row, err == nil, err
}
