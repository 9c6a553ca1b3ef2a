package outbox_test

import (
	"context"
	"fmt"
	"io"
	"slices"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/require"

	"github.com/payonce/payonce/outbox"
)

func awaitRows(t *testing.T, pool *pgxpool.Pool, n int, where string) {
	t.Helper()
	require.Eventually(t, func() bool {
		return query[int](t, pool, `SELECT count(*) FROM payonce.river_job WHERE `+where) == n
	}, waitLimit, 25*time.Millisecond, where)
}

// pauseOnFirst pauses the recipient of the message "first", and delivers all others.
func pauseOnFirst(d time.Duration) outbox.Handler {
	return func(_ context.Context, try outbox.Delivery) error {
		if try.ID == "first" {
			return outbox.PauseRecipient(outbox.Permanent(io.EOF), d)
		}
		return nil
	}
}

func TestAPauseMovesOnlyThatRecipientsMessagesAndByAnHourAtMost(t *testing.T) {
	t.Parallel()
	const backlog = 10_001 // more than one statement moves
	pool := migrated(t)
	box, tries := work(t, pool, outbox.Config{}, pauseOnFirst(1000*time.Hour))
	add(t, pool, box, outbox.Message{ID: "backlog", Recipient: "down", Delay: 10 * time.Minute})
	exec(t, pool, fmt.Sprintf(`INSERT INTO payonce.river_job (kind, queue, args, max_attempts, scheduled_at)
		SELECT kind, queue, args, max_attempts, scheduled_at FROM payonce.river_job, generate_series(2, %d)`, backlog))
	add(t, pool, box,
		outbox.Message{ID: "stays", Recipient: "up", Delay: 10 * time.Minute},
		outbox.Message{ID: "stays", Delay: 10 * time.Minute},
		outbox.Message{ID: "stays", Recipient: "down", Topic: "other", Delay: 10 * time.Minute},
		outbox.Message{ID: "stays", Recipient: "down", Delay: 5 * time.Hour},
		outbox.Message{ID: "unseen", Recipient: "down", Delay: 10 * time.Minute},
	)
	// It was moved before, and its handler has not seen it for over an hour.
	exec(t, pool, `UPDATE payonce.river_job SET priority = 4, created_at = now() - interval '61 minutes' WHERE args->>'id' = 'unseen'`)
	const othersSQL = `SELECT string_agg(j::text, '' ORDER BY id) FROM payonce.river_job j WHERE args->>'id' IN ('stays', 'unseen')`
	others := query[string](t, pool, othersSQL)

	add(t, pool, box, outbox.Message{ID: "first", Recipient: "down"})
	next(t, tries)
	awaitRows(t, pool, backlog, `attempt = 0 AND state = 'scheduled'
		AND scheduled_at BETWEEN now() + interval '58 minutes' AND now() + interval '62 minutes'`)
	require.Equal(t, others, query[string](t, pool, othersSQL))
	settle(t, box, backlog+5, 1)
	require.Empty(t, tries)
}

func TestAPausedBacklogComesBackBehindOtherMessagesEvenInAnotherProcess(t *testing.T) {
	t.Parallel()
	pool := migrated(t)
	box, _ := work(t, pool, outbox.Config{}, pauseOnFirst(time.Hour))
	backlog := slices.Repeat([]outbox.Message{{Recipient: "down", Delay: time.Minute}}, 5)
	add(t, pool, box, append(backlog, outbox.Message{ID: "first", Recipient: "down"})...)
	awaitRows(t, pool, len(backlog), `scheduled_at > now() + interval '30 minutes'`)
	require.NoError(t, box.Shutdown(t.Context()))

	exec(t, pool, `UPDATE payonce.river_job SET state = 'available', scheduled_at = now() - interval '1 hour' WHERE state = 'scheduled'`)
	add(t, pool, box, outbox.Message{Recipient: "up"})
	box, tries := work(t, pool, outbox.Config{Workers: 1}, succeed)
	require.Equal(t, "up", next(t, tries).Recipient)
	for range backlog {
		require.Equal(t, 1, next(t, tries).Try)
	}
	settle(t, box, 0, 1)
}
