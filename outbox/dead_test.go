package outbox_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/payonce/payonce/outbox"
)

func TestAMessageDiesAfterThreeDaysAndRetryGivesItThreeMore(t *testing.T) {
	t.Parallel()
	pool := migrated(t)
	operator := open(t, pool, outbox.Config{})
	id := add(t, pool, operator, outbox.Message{Payload: []byte("bytes")})
	require.ErrorIs(t, operator.Retry(t.Context(), id), outbox.ErrNotFound)
	exec(t, pool, `UPDATE payonce.river_job SET attempt = 1,
		errors = ARRAY[jsonb_build_object('at', now() - interval '73 hours', 'attempt', 1, 'error', 'first')]`)
	_, tries := work(t, pool, outbox.Config{}, func(_ context.Context, d outbox.Delivery) error {
		if d.Try < 4 {
			return errors.New("down")
		}
		return nil
	})
	settle(t, operator, 0, 1)
	dead := list(t, operator, outbox.Filter{State: outbox.Dead})[0]
	require.Equal(t, []any{id, 2, "down", outbox.Dead}, []any{dead.ID, dead.Tries, dead.LastError, dead.State})

	require.NoError(t, operator.Retry(t.Context(), id))
	for try := 2; try <= 4; try++ {
		d := next(t, tries)
		require.Equal(t, []any{id, "bytes", try}, []any{d.ID, string(d.Payload), d.Try})
	}
	settle(t, operator, 0, 0)
}

func TestADeadMessageIsRetriedOrDroppedOnlyAsItWasSeen(t *testing.T) {
	t.Parallel()
	pool := migrated(t)
	box := open(t, pool, outbox.Config{})
	refused := func(seen outbox.Entry, why string) {
		t.Helper()
		require.ErrorIs(t, box.RetrySeen(t.Context(), seen), outbox.ErrNotFound, why)
		require.ErrorIs(t, box.DropSeen(t.Context(), seen), outbox.ErrNotFound, why)
	}
	// Two messages share an id and their time of death, and a third was delivered then.
	for _, id := range []string{"twin", "twin", "delivered"} {
		add(t, pool, box, outbox.Message{ID: id})
	}
	waiting := list(t, box, outbox.Filter{})
	refused(waiting[0], "it is waiting")
	exec(t, pool, `UPDATE payonce.river_job SET finalized_at = now(),
		state = CASE args->>'id' WHEN 'twin' THEN 'discarded' ELSE 'completed' END::payonce.river_job_state`)
	dead := list(t, box, outbox.Filter{State: outbox.Dead})
	require.Len(t, dead, 2)
	refused(outbox.Entry{Cursor: waiting[2].Cursor, DiedAt: dead[0].DiedAt}, "it was delivered")

	require.NoError(t, box.RetrySeen(t.Context(), dead[0]))
	require.Equal(t, dead[1:], list(t, box, outbox.Filter{State: outbox.Dead}))
	refused(dead[0], "it was revived")
	_, tries := work(t, pool, outbox.Config{}, func(context.Context, outbox.Delivery) error { return outbox.Permanent(errors.New("no")) })
	require.Equal(t, "twin", next(t, tries).ID)
	settle(t, box, 0, 2)
	refused(dead[0], "it has died again")

	require.NoError(t, box.DropSeen(t.Context(), list(t, box, outbox.Filter{State: outbox.Dead})[0]))
	require.Equal(t, dead[1:], list(t, box, outbox.Filter{ID: "twin"}))
	require.Empty(t, tries)
}

func TestCleaningDeletesDeliveredMessagesAndKeepsDeadOnes(t *testing.T) {
	t.Parallel()
	pool := migrated(t)
	box := open(t, pool, outbox.Config{})
	add(t, pool, box, outbox.Message{ID: "cancelled"}, outbox.Message{ID: "discarded"}, outbox.Message{ID: "completed"})
	exec(t, pool, `UPDATE payonce.river_job SET state = (args->>'id')::payonce.river_job_state, finalized_at = now() - interval '10 years'`)
	work(t, pool, outbox.Config{}, succeed)
	require.Eventually(t, func() bool { return query[int](t, pool, `SELECT count(*) FROM payonce.river_job`) < 3 }, waitLimit, 50*time.Millisecond)
	require.Len(t, list(t, box, outbox.Filter{State: outbox.Dead}), 2)

	require.NoError(t, box.Drop(t.Context(), "discarded"))
	require.ErrorIs(t, box.Drop(t.Context(), "discarded"), outbox.ErrNotFound)
	settle(t, box, 0, 1)
}

func TestCrashedTriesAreRescuedUnlessRecentOrFailingForThreeDays(t *testing.T) {
	t.Parallel()
	pool, events := migrated(t), make(chan string, 10)
	add(t, pool, open(t, pool, outbox.Config{}), outbox.Message{ID: "crashed"}, outbox.Message{ID: "poison"}, outbox.Message{ID: "running"})
	exec(t, pool, `UPDATE payonce.river_job SET state = 'running', attempt = 1,
		attempted_at = now() - CASE args->>'id' WHEN 'running' THEN interval '0' ELSE interval '3 minutes' END,
		errors = CASE args->>'id' WHEN 'poison' THEN ARRAY[jsonb_build_object('at', now() - interval '73 hours')] END`)
	box, tries := work(t, pool, outbox.Config{
		Observe: func(_ context.Context, e outbox.Observation) { events <- fmt.Sprint(e.Try, " ", e.Outcome) },
	}, succeed)
	require.Equal(t, "crashed", next(t, tries).ID)
	require.ElementsMatch(t, []string{"1 rescued", "1 dead", "2 delivered"}, []string{next(t, events), next(t, events), next(t, events)})
	settle(t, box, 1, 1)
	require.Contains(t, list(t, box, outbox.Filter{ID: "poison"})[0].LastError, "crashed")
	require.Empty(t, tries)
}

func TestListPagesAndFiltersAndCountFindsTheOldest(t *testing.T) {
	t.Parallel()
	pool := migrated(t)
	box, _ := work(t, pool, outbox.Config{}, func(context.Context, outbox.Delivery) error { return outbox.Permanent(errors.New("no")) })
	counts, err := box.Count(t.Context())
	require.NoError(t, err)
	require.Zero(t, counts)
	for _, id := range []string{"a", "B", "c", "D", "e"} {
		add(t, pool, box, outbox.Message{ID: id, Topic: map[bool]string{true: "idle"}[id >= "a"], Payload: []byte(id + "!")})
	}
	settle(t, box, 3, 2)
	ids := func(f outbox.Filter) (all string) {
		for page := list(t, box, f); len(page) > 0; page = list(t, box, f) {
			for _, entry := range page {
				all, f.After = all+entry.ID+string(entry.Payload), entry.Cursor
			}
			all += "|"
		}
		return all
	}
	require.Equal(t, "aB|cD|e|", ids(outbox.Filter{Limit: 2}))
	require.Equal(t, "BD|", ids(outbox.Filter{State: outbox.Dead}))
	require.Equal(t, "ace|", ids(outbox.Filter{State: outbox.Waiting}))
	require.Equal(t, "ace|", ids(outbox.Filter{Topic: "idle"}))
	require.Equal(t, "cc!|", ids(outbox.Filter{ID: "c", Payloads: true}))
	require.Empty(t, ids(outbox.Filter{ID: "\x00"}))

	entries := list(t, box, outbox.Filter{})
	counts, err = box.Count(t.Context())
	require.NoError(t, err)
	require.Equal(t, []time.Time{entries[0].CreatedAt, entries[1].CreatedAt}, []time.Time{counts.OldestWaiting, counts.OldestDead})
	require.Positive(t, counts.Lag)
}
