package outbox_test

import (
	"context"
	"fmt"
	"io"
	"slices"
	"sync"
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
	const backlog = 1200
	pool := migrated(t)
	// As with large payloads, only small statements get through, so it takes several.
	exec(t, pool, `CREATE FUNCTION too_slow() RETURNS trigger LANGUAGE plpgsql AS
			$$ BEGIN IF (SELECT count(*) FROM moved) > 500 THEN RAISE query_canceled; END IF; RETURN NULL; END $$;
		CREATE TRIGGER too_slow AFTER UPDATE ON payonce.river_job REFERENCING NEW TABLE AS moved EXECUTE FUNCTION too_slow()`)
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

func TestAPauseOfNoLengthOnlyLetsOtherRecipientsGoFirst(t *testing.T) {
	t.Parallel()
	pool, demoted := migrated(t), make(chan struct{})
	box, tries := work(t, pool, outbox.Config{Workers: 1}, func(ctx context.Context, try outbox.Delivery) error {
		if try.ID == "second" { // It keeps the only worker until the others have been moved.
			<-demoted
		}
		return pauseOnFirst(0)(ctx, try)
	})
	release := sync.OnceFunc(func() { close(demoted) })
	defer release()
	add(t, pool, box, outbox.Message{ID: "first", Recipient: "slow"}, outbox.Message{ID: "second"},
		outbox.Message{ID: "last", Recipient: "slow"}, outbox.Message{ID: "third", Recipient: "quick"})
	awaitRows(t, pool, 1, `priority = 4 AND scheduled_at < (SELECT scheduled_at FROM payonce.river_job WHERE args->>'id' = 'third')`)
	release()
	for _, id := range []string{"first", "second", "third", "last"} {
		require.Equal(t, id, next(t, tries).ID)
	}
}
