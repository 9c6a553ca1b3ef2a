package webhook

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payonce/payonce/internal/db"
	"github.com/payonce/payonce/internal/tasks"
)

const (
	// requestReplaySQL skips an event that a transaction is working on. Clearing queued_at
	// makes a queued receiver add a new message. Unless $3 is NULL, the event must have had that many
	// attempts, and may have neither a live lease nor a request waiting.
	requestReplaySQL = `
WITH requested AS (
	UPDATE payonce.processed_events SET replay_at = now(), queued_at = NULL
	WHERE source = $1 AND event_id = $2 AND EXISTS (
		SELECT FROM payonce.processed_events WHERE source = $1 AND event_id = $2 AND status <> 'done'
			AND ($3::integer IS NULL OR (attempts = $3 AND replay_at IS NULL AND ` + statusSQL + ` <> 'running')) FOR UPDATE SKIP LOCKED)
	RETURNING source, event_id
)
INSERT INTO payonce.event_history (source, event_id, kind, outcome) SELECT source, event_id, 'replay', 'requested' FROM requested`

	// takeReplaySQL takes the oldest request by postponing it instead of removing it, so that it
	// comes up again after a crash. The concatenation keeps the planner off the primary key,
	// through which it would read all of a source's events.
	takeReplaySQL = `
UPDATE payonce.processed_events SET replay_at = now() + $2::bigint * interval '1 microsecond'
WHERE ctid = (
	SELECT ctid FROM payonce.processed_events WHERE replay_at <= now() AND source || '' = $1
	ORDER BY replay_at LIMIT 1 FOR UPDATE SKIP LOCKED)
RETURNING event_id, replay_at`

	// postponeReplaySQL puts a taken request behind the others. It skips an event that a transaction
	// is working on.
	postponeReplaySQL = `
UPDATE payonce.processed_events SET replay_at = now() + $4::bigint * interval '1 microsecond'
WHERE source = $1 AND event_id = $2 AND EXISTS (
	SELECT FROM payonce.processed_events WHERE source = $1 AND event_id = $2 AND replay_at = $3 FOR UPDATE SKIP LOCKED)`

	// endReplaySQL clears the request, unless an operator has made it again since it was taken.
	endReplaySQL = `
UPDATE payonce.processed_events SET replay_at = nullif(replay_at, $3) WHERE source = $1 AND event_id = $2 AND status <> 'done'`
)

// Replay asks for another attempt at one page of the unfinished events that f selects, and
// returns that page. A running receiver of each event's source makes the attempt from the
// stored bytes, within its ReplayInterval. Done events are never selected. An event that is
// held past its [Config.RerunWindow] gets a new window, so check it at the provider first.
//
// A record comes back without ReplayRequested if an attempt had its event at that moment.
// [Inbox.List] with f.Unfinished set shows what Replay would select.
func (i *Inbox) Replay(ctx context.Context, f Filter) ([]Record, error) {
	f.Unfinished = true
	records, err := i.List(ctx, f)
	if err != nil || len(records) == 0 {
		return nil, err
	}
	err = db.Write(ctx, i.pool, func(b *pgx.Batch) {
		for n, record := range records {
			queueReplay(b, record, nil, &records[n].ReplayRequested)
		}
	})
	if err != nil {
		return nil, fmt.Errorf("webhook: request a replay: %w", err)
	}
	return records, nil
}

// ReplaySeen is [Inbox.Replay] for one event, as [Inbox.List] returned it. It asks for nothing, and
// reports false, if the event has had another attempt since, is busy or done, or has a replay waiting.
func (i *Inbox) ReplaySeen(ctx context.Context, seen Record) (requested bool, err error) {
	err = db.Write(ctx, i.pool, func(b *pgx.Batch) { queueReplay(b, seen, &seen.Attempts, &requested) })
	if err != nil {
		return false, fmt.Errorf("webhook: request a replay: %w", err)
	}
	return requested, nil
}

func queueReplay(b *pgx.Batch, record Record, attempts *int, requested *bool) {
	b.Queue(requestReplaySQL, record.Source, record.ID, attempts).Exec(db.Affected(requested))
	queueTrim(b, Event{Source: record.Source, ID: record.ID}, KindReplay, false)
}

func (r *Receiver) watchReplays(ctx context.Context) {
	for tasks.Sleep(ctx, tasks.Backoff(0, r.cfg.ReplayInterval, r.cfg.ReplayInterval)) {
		found, err := true, error(nil)
		for found && err == nil {
			found, err = r.replayNext(ctx)
		}
		if err != nil && ctx.Err() == nil {
			r.cfg.Logger.Warn("payonce: looking for webhook replays failed, and will be tried again", "source", r.cfg.Source, "error", err)
		}
	}
}

type replayRequest struct {
	ID    string
	Until time.Time
}

// replayNext carries out the source's oldest request, if there is one.
func (r *Receiver) replayNext(ctx context.Context) (found bool, err error) {
	var taken []replayRequest
	err = r.write(ctx, func(b *pgx.Batch) {
		b.Queue(takeReplaySQL, r.cfg.Source, (r.cfg.HandlerTimeout + r.cfg.Lease).Microseconds()).
			Query(db.Collect(&taken, pgx.RowToStructByPos[replayRequest]))
	})
	if err != nil || len(taken) == 0 {
		return false, err
	}
	var res result
	request, started := taken[0], time.Now()
	hold := r.budget.Hold("event:" + request.ID)
	defer hold.Release()
	e, err := r.load(ctx, request.ID, &hold)
	if err != nil {
		res = internalFailure(err)
	} else {
		e.background = true
		res = r.resume(ctx, e)
	}
	r.report(ctx, KindReplay, request.ID, started, res)
	if res.outcome == OutcomeAccountBusy || res.noRoom() {
		return true, r.write(ctx, func(b *pgx.Batch) {
			b.Queue(postponeReplaySQL, r.cfg.Source, request.ID, request.Until, r.cfg.ReplayInterval.Microseconds())
		})
	}
	if res.outcome != OutcomeQueued && res.outcome != OutcomeFailed && res.outcome != OutcomeHeld {
		// Either the event is done, which has cleared the request, or it was not tried, and the
		// request will come up again.
		return true, nil
	}
	return true, r.write(ctx, func(b *pgx.Batch) { b.Queue(endReplaySQL, r.cfg.Source, request.ID, request.Until) })
}
