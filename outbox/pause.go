package outbox

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/payonce/payonce/internal/db"
	"github.com/payonce/payonce/internal/tasks"
)

// This file carries out PauseRecipient. It stores no pause: it only moves waiting messages to a later
// time, so no crash or deploy can leave a recipient paused.

const (
	maxRecipientPause = time.Hour
	// maxPendingPauses bounds the recipients that wait for their messages to be moved.
	maxPendingPauses = 4096
	// largestMove is large because workers skip the rows that a statement has locked, and it locks them
	// all before it rewrites any. Only the rows that wait for the next statement hold up other recipients.
	largestMove  = 50_000
	smallestMove = 500
	// pauseInterval is the least time between two rounds of moving.
	pauseInterval = 50 * time.Millisecond
)

// moveSQL puts off up to $4 of a recipient's messages that would be due before $3. $5 is how many the
// statements before it have moved.
//
//   - They get River's last priority, so that they delay no other recipient when they come back.
//   - They come back spread out, the more so the older and the more they are. If the recipient is
//     still in trouble, the next pause then has few to move.
//   - One that was moved before, and has not reached the handler for an hour, is left alone. Only a
//     try can find that a message is deliverable after all, or give up on it.
//   - As in River, one that is due in over 5 seconds is 'scheduled', which hides it from each fetch.
const moveSQL = `
WITH due AS MATERIALIZED (SELECT ARRAY(
	SELECT id FROM payonce.river_job
	WHERE state IN ('available', 'retryable', 'scheduled') AND queue = $1 AND priority IN (1, 4) AND scheduled_at < $3
		AND args @> jsonb_build_object('recipient', $2::text)
		AND (priority = 1 OR coalesce(attempted_at, created_at) > now() - interval '1 hour')
	LIMIT $4 FOR UPDATE SKIP LOCKED) AS ids)
UPDATE payonce.river_job SET priority = 4, (scheduled_at, state) = (
	SELECT at, CASE WHEN at > now() + interval '5 seconds' THEN 'scheduled' ELSE 'available' END::payonce.river_job_state
	FROM (SELECT greatest($3, now()) + random() * least(interval '10 minutes',
		(now() - created_at) / 2 + ($5::integer + (SELECT cardinality(ids) FROM due)) * interval '2 milliseconds') AS at) next)
WHERE id = ANY ((SELECT ids FROM due)::bigint[])`

// demoteSQL is for a pause of no length. It gives up to $3 of a recipient's due messages the last priority.
const demoteSQL = `
UPDATE payonce.river_job SET priority = 4 WHERE id = ANY (ARRAY(
	SELECT id FROM payonce.river_job
	WHERE state = 'available' AND queue = $1 AND priority = 1 AND scheduled_at <= now()
		AND args @> jsonb_build_object('recipient', $2::text)
	LIMIT $3 FOR UPDATE SKIP LOCKED))`

type recipient struct{ topic, name string }

// pauser moves the messages of paused recipients in the background. So no worker waits for that,
// it takes one connection, and a recipient's many requests become one.
type pauser struct {
	wake chan struct{}

	mu      sync.Mutex
	pending map[recipient]time.Time // until when, or zero for a pause of no length
}

func newPauser() *pauser {
	return &pauser{wake: make(chan struct{}, 1), pending: map[recipient]time.Time{}}
}

// request may drop the pause. The recipient's next message will then ask again.
func (p *pauser) request(r recipient, d time.Duration) {
	if r.name == "" {
		return
	}
	var until time.Time
	if d > 0 {
		until = time.Now().Add(min(d, maxRecipientPause))
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if !until.Before(p.pending[r]) && len(p.pending) < maxPendingPauses {
		p.pending[r] = until
	}
	select {
	case p.wake <- struct{}{}:
	default:
	}
}

func (p *pauser) takePending() map[recipient]time.Time {
	p.mu.Lock()
	defer p.mu.Unlock()
	taken := p.pending
	p.pending = map[recipient]time.Time{}
	return taken
}

func (p *pauser) run(ctx context.Context, pool *pgxpool.Pool, logger *slog.Logger) {
	for tasks.Sleep(ctx, pauseInterval) {
		select {
		case <-ctx.Done():
			return
		case <-p.wake:
		}
		for r, until := range p.takePending() {
			if err := moveMessages(ctx, pool, r, until); err != nil && ctx.Err() == nil {
				logger.WarnContext(ctx, "outbox: could not put off a paused recipient's messages", "topic", r.topic, "error", err)
			}
		}
	}
}

func moveMessages(ctx context.Context, pool *pgxpool.Pool, r recipient, until time.Time) error {
	for limit, moved := int64(largestMove), int64(0); ; {
		n, err := moveSome(ctx, pool, r, until, limit, moved)
		switch {
		case err != nil && limit > smallestMove: // With large payloads, so many take too long.
			limit /= 10
		case err != nil || n < limit:
			return err
		default:
			moved += n
		}
	}
}

func moveSome(ctx context.Context, pool *pgxpool.Pool, r recipient, until time.Time, limit, moved int64) (n int64, err error) {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	sql, args := moveSQL, []any{queueName(r.topic), r.name, until, limit, moved}
	if until.IsZero() {
		sql, args = demoteSQL, []any{queueName(r.topic), r.name, limit}
	}
	err = db.Write(ctx, pool, func(b *pgx.Batch) {
		// Which index is best depends on whether the recipient or the other recipients have the backlog.
		b.Queue(`SET LOCAL plan_cache_mode = force_custom_plan`)
		b.Queue(sql, args...).Exec(func(tag pgconn.CommandTag) error {
			n = tag.RowsAffected()
			return nil
		})
	})
	return n, err
}
