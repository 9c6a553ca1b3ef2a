package webhook_test

import (
	"context"
	"io"
	"log/slog"
	"net/http"
	"os"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payonce/payonce/internal/testsupport/launch"
	"github.com/payonce/payonce/internal/testsupport/testenv"
	"github.com/payonce/payonce/outbox"
	"github.com/payonce/payonce/webhook"
)

// senderRig is an outbox whose topic "hooks" goes to a Sender.
type senderRig struct {
	*outbox.Outbox
	t    *testing.T
	pool *pgxpool.Pool
}

func senderOpen(t *testing.T, databaseURL, base string, cfg outbox.Config) senderRig {
	t.Helper()
	pool := testenv.Pool(t, databaseURL)
	require.NoError(t, outbox.Migrate(t.Context(), pool))
	cfg.Backoff, cfg.PollInterval, cfg.Logger = time.Millisecond, 25*time.Millisecond, slog.New(slog.DiscardHandler)
	box, err := outbox.Open(t.Context(), pool, cfg)
	require.NoError(t, err)
	box.Handle("hooks", senderTo(t, base, webhook.SenderConfig{Allow: senderLoopback(), Timeout: time.Hour}).Send)
	t.Cleanup(func() { _ = box.Shutdown(t.Context()) }) // the context has ended, so this cancels
	return senderRig{box, t, pool}
}

func (r senderRig) add(recipient string, n int) (lastID string) {
	r.t.Helper()
	require.NoError(r.t, pgx.BeginFunc(r.t.Context(), r.pool, func(tx pgx.Tx) (err error) {
		for i := 0; i < n && err == nil; i++ {
			lastID, err = r.Add(r.t.Context(), tx, outbox.Message{Topic: "hooks", Recipient: recipient, Payload: []byte(`{"n":1}`)})
		}
		return err
	}))
	return lastID
}

func (r senderRig) await(done func([]outbox.Entry) bool) (entries []outbox.Entry) {
	r.t.Helper()
	require.Eventually(r.t, func() bool {
		var err error
		entries, err = r.List(r.t.Context(), outbox.Filter{})
		return err == nil && done(entries)
	}, time.Minute, 25*time.Millisecond)
	return entries
}

func senderEmpty(entries []outbox.Entry) bool { return len(entries) == 0 }

func senderNext(t *testing.T, posts chan senderPost) (post senderPost) {
	t.Helper()
	select {
	case post = <-posts:
	case <-time.After(time.Minute):
		t.Fatal("nothing was posted")
	}
	return post
}

func TestSenderTriesAgainWithTheSameIDAndAFreshTimestampAndSendsNothingRolledBack(t *testing.T) {
	t.Parallel()
	url, posts := senderServer(t, func(n int64, w http.ResponseWriter, _ *http.Request) {
		if n == 1 {
			w.Header().Set("Retry-After", "1")
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	})
	rig := senderOpen(t, testenv.DatabaseURL(t), url, outbox.Config{})
	require.NoError(t, rig.Start(t.Context()))
	require.ErrorIs(t, pgx.BeginFunc(t.Context(), rig.pool, func(tx pgx.Tx) error {
		_, err := rig.Add(t.Context(), tx, outbox.Message{Topic: "hooks"})
		require.NoError(t, err)
		return io.EOF
	}), io.EOF)
	id := rig.add("", 1)

	first, second := senderNext(t, posts), senderNext(t, posts)
	for _, post := range []senderPost{first, second} {
		require.Equal(t, id, post.header.Get("webhook-id"))
		require.NoError(t, post.verify(senderSecret))
	}
	require.Greater(t, second.header.Get("webhook-timestamp"), first.header.Get("webhook-timestamp"))
	rig.await(senderEmpty)
	require.Empty(t, posts)
}

func TestSenderHonoursRetryAfterAndGone(t *testing.T) {
	t.Parallel()
	url, _ := senderServer(t, func(_ int64, w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Retry-After", "3600")
		http.Error(w, "a body to keep out of errors", map[string]int{"/busy": 429, "/gone": 410}[r.URL.Path])
	})
	rig := senderOpen(t, testenv.DatabaseURL(t), url, outbox.Config{})
	rig.add("/busy", 1)
	rig.add("/gone", 1)
	require.NoError(t, rig.Start(t.Context()))
	entries := rig.await(func(e []outbox.Entry) bool { return e[0].LastError != "" && e[1].LastError != "" })
	require.WithinDuration(t, time.Now().Add(time.Hour), entries[0].NextTryAt, time.Minute)
	require.Equal(t, outbox.Dead, entries[1].State)
	require.Equal(t, "webhook: the endpoint answered 410", entries[1].LastError)
}

func (r senderRig) exec(sql string) {
	_, err := r.pool.Exec(r.t.Context(), sql)
	require.NoError(r.t, err)
}

func (r senderRig) count(where string) (n int) {
	require.NoError(r.t, r.pool.QueryRow(r.t.Context(), "SELECT count(*) FROM payonce.river_job WHERE "+where).Scan(&n))
	return n
}

func TestAnEndpointThatAsksForItIsPausedAsAWholeAndNoMessageIsLost(t *testing.T) {
	t.Parallel()
	const due, backlog = 20, 200
	for _, status := range []int{410, 429, 503} {
		t.Run(strconv.Itoa(status), func(t *testing.T) {
			t.Parallel()
			url, posts := senderServer(t, func(_ int64, w http.ResponseWriter, r *http.Request) {
				if r.URL.RawQuery == "troubled" {
					w.Header().Set("Retry-After", "3600")
					w.WriteHeader(status)
				}
			})
			rig := senderOpen(t, testenv.DatabaseURL(t), url, outbox.Config{Workers: 1})
			rig.add("?troubled", backlog-due)
			rig.exec(`UPDATE payonce.river_job SET scheduled_at = now() + interval '10 minutes'`) // no worker will see these
			rig.add("?troubled", due)
			rig.add("?healthy", 1)
			require.NoError(t, rig.Start(t.Context()))
			require.Eventually(t, func() bool {
				return rig.count(`state = 'cancelled' OR scheduled_at > now() + interval '50 minutes'`) == backlog && rig.count(`state = 'completed'`) == 1
			}, time.Minute, 25*time.Millisecond)
			require.Len(t, posts, 2)
			require.Equal(t, map[int]int{410: 1}[status], rig.count(`state = 'cancelled'`))
		})
	}
}

func TestAPausedEndpointGetsItsWholeBacklogOnceThePauseIsOver(t *testing.T) {
	t.Parallel()
	const backlog = 30
	var pausedAt atomic.Pointer[time.Time]
	url, posts := senderServer(t, func(n int64, w http.ResponseWriter, _ *http.Request) {
		if n > 1 {
			assert.GreaterOrEqual(t, time.Since(*pausedAt.Load()), time.Second)
			return
		}
		pausedAt.Store(new(time.Now()))
		w.Header().Set("Retry-After", "1")
		w.WriteHeader(http.StatusTooManyRequests)
	})
	rig := senderOpen(t, testenv.DatabaseURL(t), url, outbox.Config{Workers: 1})
	rig.add("/hook", backlog)
	require.NoError(t, rig.Start(t.Context()))
	rig.await(senderEmpty)
	require.Len(t, posts, backlog+1)
}

func TestTheMessagesOfAnEndpointThatStaysPausedEndUpDead(t *testing.T) {
	t.Parallel()
	url, posts := senderServer(t, func(_ int64, w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusGone) })
	rig := senderOpen(t, testenv.DatabaseURL(t), url, outbox.Config{Workers: 1, GiveUpAfter: time.Nanosecond})
	rig.add("", 2)
	require.NoError(t, rig.Start(t.Context()))
	rig.await(func(e []outbox.Entry) bool { return e[1].LastError != "" })
	rig.exec(`UPDATE payonce.river_job SET state = 'available', scheduled_at = now() WHERE state = 'retryable'`)
	entries := rig.await(func(e []outbox.Entry) bool { return e[1].State == outbox.Dead })
	require.Equal(t, "webhook: the endpoint answered 410; it is paused, and this message was not sent", entries[1].LastError)
	require.Len(t, posts, 1)
}

func TestSenderServesOtherEndpointsWhileOneHangs(t *testing.T) {
	t.Parallel()
	deadURL, stuck := senderServer(t, senderHang)
	liveURL, posts := senderServer(t, senderAccept)
	rig := senderOpen(t, testenv.DatabaseURL(t), "", outbox.Config{HandlerTimeout: time.Hour})
	rig.add(deadURL, 120) // more than the workers, and ahead in the queue
	rig.add(liveURL, 30)
	require.NoError(t, rig.Start(t.Context()))
	ids := map[string]bool{}
	for range 30 {
		ids[senderNext(t, posts).header.Get("webhook-id")] = true
	}
	require.Len(t, ids, 30)
	for range 8 {
		senderNext(t, stuck)
	}
	require.Empty(t, stuck)
}

func TestSenderDeliversAlthoughTheWorkerIsKilledMidSend(t *testing.T) {
	if databaseURL := os.Getenv("SENDER_TEST_DATABASE"); databaseURL != "" { // the worker's process
		rig := senderOpen(t, databaseURL, "", outbox.Config{})
		require.NoError(t, rig.Start(context.Background()))
		launch.AwaitParent()
		return
	}
	t.Parallel()
	url, posts := senderServer(t, func(n int64, w http.ResponseWriter, r *http.Request) {
		if n == 1 {
			senderHang(n, w, r)
		}
	})
	databaseURL := testenv.DatabaseURL(t)
	rig := senderOpen(t, databaseURL, "", outbox.Config{RescueAfter: 2 * time.Second})
	id := rig.add(url, 1)

	worker, err := launch.Start(t.Context(), launch.Config{
		Args: []string{"-test.run=^" + t.Name() + "$"}, Env: []string{"SENDER_TEST_DATABASE=" + databaseURL}, Stdout: os.Stderr,
	})
	require.NoError(t, err)
	defer worker.Kill()
	first := senderNext(t, posts)
	worker.Kill()
	require.ErrorContains(t, worker.Wait(), "killed")

	require.NoError(t, rig.Start(t.Context()))
	second := senderNext(t, posts)
	require.Equal(t, []string{id, id}, []string{first.header.Get("webhook-id"), second.header.Get("webhook-id")})
	require.Equal(t, first.body, second.body)
	require.NoError(t, second.verify(senderSecret))
	rig.await(senderEmpty)
}
