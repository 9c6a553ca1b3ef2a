package main

import (
	"bytes"
	"context"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestMain(m *testing.M) {
	serveIfChild()
	os.Exit(m.Run())
}

// The subtests share servers whose meters are server-wide, so they run one at a time.
func TestContendersOnRealServers(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	opts, err := parseOptions(strings.Fields("-clients=4 -pool=2 -rounds=2 -set=shared_buffers=32MB -set=autovacuum=off -set=fsync=off"), io.Discard)
	require.NoError(t, err)
	var out bytes.Buffer
	r, err := newRig(ctx, opts, &out)
	require.NoError(t, err)
	t.Cleanup(r.close)
	apis := map[string]*api{}
	for _, name := range []string{"gin", "fiber", "textbook", "payonce", "payonce-postgres"} {
		apis[name], err = r.start(ctx, name, r.postgres.Addr())
		require.NoError(t, err)
	}

	for _, name := range []string{"fiber", "textbook", "payonce", "payonce-postgres"} {
		t.Run(name+" runs the handler once per key", func(t *testing.T) {
			a := apis[name]
			answered, err := r.seed(ctx, a, 10)
			require.NoError(t, err)
			m, err := r.measure(ctx, a, 4, time.Minute, each(a, answered, 4))
			require.NoError(t, err)
			assert.Equal(t, 10, m.requests)
			assert.EqualValues(t, 10, m.after.Runs)
			assert.Equal(t, m.before.commits, m.after.commits, "a replay writes nothing")
		})
	}

	t.Run("the meters count the textbook's known costs", func(t *testing.T) {
		a, payouts := apis["textbook"], []payout{newPayout(), newPayout(), newPayout()}
		m, err := r.measure(ctx, a, 1, time.Minute, each(a, payouts, 1))
		require.NoError(t, err)
		assert.EqualValues(t, 6, m.after.commits-m.before.commits)
		assert.EqualValues(t, 6, m.after.RedisTrips-m.before.RedisTrips)
		// The pool may add a ping, or a connection may still have to prepare a statement.
		assert.GreaterOrEqual(t, m.after.PostgresTrips-m.before.PostgresTrips, int64(6))
	})

	for _, name := range []string{"plain-receiver", "receiver", "no-outbox", "outbox"} {
		t.Run(name+" credits each event once", func(t *testing.T) {
			a, err := r.start(ctx, name, r.postgres.Addr())
			require.NoError(t, err)
			defer a.stop() // the outbox's workers write even when idle, which the meters would count
			m, err := r.measure(ctx, a, 4, time.Millisecond, newEvents)
			require.NoError(t, err)
			var credits int
			require.NoError(t, a.query(ctx, "SELECT count(*) FROM credits", &credits))
			assert.Equal(t, m.requests, credits)
		})
	}

	t.Run("a flood for one account credits each accepted event once, and refuses no bystander", func(t *testing.T) {
		a, err := r.start(ctx, "shared-pool", r.postgres.Addr())
		require.NoError(t, err)
		defer a.stop()
		f, err := floodAccount(ctx, a, 10, time.Millisecond)
		require.NoError(t, err)
		assert.Equal(t, []int{10, 0, 0}, []int{f.processed, f.payouts.refused, f.events.refused})
	})

	t.Run("a dead endpoint's backlog is kept, and a healthy one is served", func(t *testing.T) {
		b, err := r.pileUp(ctx, endpointBacklog{messages: 100, answer: askForAnHour}, time.Millisecond, 500*time.Millisecond)
		require.NoError(t, err)
		assert.NotEmpty(t, b.healthy.loaded)
		assert.LessOrEqual(t, b.requests, int64(8))
	})

	t.Run("a route with Resume runs the handler once per key, and keeps no request", func(t *testing.T) {
		a, err := r.start(ctx, "payonce-resume", r.postgres.Addr())
		require.NoError(t, err)
		defer a.stop()
		_, err = r.seed(ctx, a, 10)
		require.NoError(t, err)
		var left, saved int
		require.NoError(t, a.query(ctx, "SELECT count(*) FROM payonce.idempotency_resumes", &left))
		require.NoError(t, a.reads(ctx, nil, nil))
		require.NoError(t, a.query(ctx, "SELECT pg_stat_get_tuples_inserted('payonce.idempotency_resumes'::regclass)", &saved))
		assert.Equal(t, []int{10, 0}, []int{saved, left})
	})

	for _, name := range []string{wholeUnguarded, wholeDBOS, wholePayonce, wholeResume} {
		t.Run(name+" reserves, sends and settles each payout once", func(t *testing.T) {
			a, err := r.start(ctx, name, r.postgres.Addr())
			require.NoError(t, err)
			defer a.stop()
			_, err = r.seed(ctx, a, 10)
			require.NoError(t, err)
			require.NoError(t, a.checkBooks(ctx))
			require.NoError(t, a.exec(ctx, "UPDATE ledger SET transfer = NULL WHERE id = 1"))
			require.ErrorContains(t, a.checkBooks(ctx), "10 ledger rows with 10 references and 9 transfers")
		})
	}

	t.Run("every step calls the provider once, in parallel or not", func(t *testing.T) {
		require.NoError(t, r.compareSteps(ctx, 2*bulkPool, time.Millisecond))
		assert.Contains(t, out.String(), "| StepOnce, in parallel | ")
	})

	t.Run("a flood within the budget is served, and so is its bystander", func(t *testing.T) {
		defer func(round time.Duration) { r.round = round }(r.round)
		r.round = 20 * time.Millisecond
		for _, o := range []overload{waitingDuplicates(), compressedBodies()} {
			s, err := o.measure(ctx, r, o.body(), 3, 1)
			require.NoError(t, err)
			assert.GreaterOrEqual(t, s.served, int64(3))
			assert.Positive(t, s.flooded.runs)
		}
	})

	t.Run("a search for due records reads only the unfinished ones", func(t *testing.T) {
		read, err := r.compareSearches(ctx, 1000, 10_000)
		require.NoError(t, err)
		assert.InEpsilonSlice(t, []float64{unfinishedRecords, unfinishedRecords}, read[:], 0.1)
	})

	t.Run("every page of the console answers as expected, and its reads are counted", func(t *testing.T) {
		// These are the fewest that give each list a second page.
		const records, backlog = 90, 26
		s, err := r.newSite(ctx, records, backlog)
		require.NoError(t, err)
		for _, page := range consolePages(records) {
			target, err := s.follow(ctx, page)
			require.NoError(t, err, page)
			_, err = s.get(ctx, target)
			assert.NoError(t, err, page)
		}
		_, err = s.get(ctx, consolePage{address: "records?scope=none", shows: someRows})
		require.ErrorContains(t, err, "does not show")

		defer func(round time.Duration) { r.round = round }(r.round)
		r.round = 0
		c, err := r.measurePage(ctx, [2]*site{s, s}, consolePage{address: "payout?id=" + paidPayout})
		require.NoError(t, err)
		if !strings.HasPrefix(r.admin.PgConn().ParameterStatus("server_version"), "14.") { // it counts no blocks
			assert.Positive(t, c.blocks[0])
			assert.Equal(t, c.blocks[0], c.blocks[1])
		}
		require.NoError(t, r.comparePages(ctx, [2]*site{s, s}, []consolePage{{address: "icon.svg"}}))
		assert.Contains(t, out.String(), "| `/icon.svg` | ")
	})

	t.Run("an API that is not idempotent is caught", func(t *testing.T) {
		impostor := *apis["gin"]
		impostor.forgetful = false
		answered, err := r.seed(ctx, &impostor, 1)
		require.NoError(t, err)
		_, err = r.measure(ctx, &impostor, 1, time.Minute, each(&impostor, answered, 1))
		require.ErrorContains(t, err, "want 201")
	})

	t.Run("a wrong count of handler runs is caught", func(t *testing.T) {
		a := apis["fiber"]
		answered, err := r.seed(ctx, a, 1)
		require.NoError(t, err)
		_, err = r.measure(ctx, a, 1, time.Minute, each(a, []payout{{key: answered[0].key}}, 1))
		require.ErrorContains(t, err, "ran 0 times, and should have run 1")
	})

	t.Run("a comparison measures every entrant in every round", func(t *testing.T) {
		var order []string
		var entrants []*entrant
		for _, name := range []string{"textbook", "payonce"} {
			entrants = append(entrants, &entrant{api: apis[name], work: newKeys(apis[name]), before: func() error {
				order = append(order, name)
				return nil
			}})
		}
		require.NoError(t, r.compare(ctx, 2, time.Millisecond, entrants...))
		assert.Equal(t, []string{"textbook", "payonce", "textbook", "payonce", "payonce", "textbook"}, order)
		assert.Len(t, entrants[0].rounds, 2, "the warm-up does not count")
		assert.Contains(t, out.String(), "| payonce with Redis | ")
	})
}

func TestARoundTripIsCountedOnceHoweverManyWritesItTakes(t *testing.T) {
	t.Parallel()
	var w wire
	conn, err := w.dial(t.Context(), "tcp", echoServer(t))
	require.NoError(t, err)
	defer conn.Close()
	w.postgres = true
	for range 3 {
		// A Bind whose content looks like an Execute, two Executes and a Sync.
		writes := []string{"B\x00\x00\x00\x09E\x00\x00\x00\x04E\x00\x00\x00\x04", "E\x00\x00\x00\x04S\x00\x00\x00\x04"}
		for _, data := range writes {
			_, err := io.WriteString(conn, data)
			require.NoError(t, err)
		}
		_, err := io.ReadFull(conn, make([]byte, len(strings.Join(writes, ""))))
		require.NoError(t, err)
	}
	assert.EqualValues(t, 3, w.trips.Load())
	assert.EqualValues(t, 6, w.statements.Load())
}

func echoServer(t *testing.T) string {
	listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		if conn, err := listener.Accept(); err == nil {
			defer conn.Close()
			_, _ = io.Copy(conn, conn)
		}
	}()
	return listener.Addr().String()
}

func TestOnlyTheRightReplyPassesTheCheck(t *testing.T) {
	t.Parallel()
	payouts := []payout{newPayout()}
	s := each(&api{}, payouts, 1)(0)
	require.Equal(t, 2, bytes.Count(s.next(), payouts[0].key[:]))
	right := strings.Replace(replyBody, blankKey, string(payouts[0].key[:]), 1)
	for _, wrong := range []string{"", replyBody, right + " ", strings.Replace(right, "1250", "1251", 1)} {
		_, err := s.check(http.StatusCreated, []byte(wrong))
		assert.Error(t, err, wrong)
	}
	_, err := s.check(http.StatusOK, []byte(right))
	require.Error(t, err)
	runs, err := s.check(http.StatusCreated, []byte(right))
	require.NoError(t, err)
	assert.Equal(t, 1, runs)
}

func TestBadFlagsAreExplained(t *testing.T) {
	t.Parallel()
	for arg, want := range map[string]string{
		"-scenarios=new,nwe": `no scenario "nwe"`, "-only=echo": `no contender "echo"`, "-rounds=0": "at least 1",
		"-round=0s": "at least 10ms", "-set=fsync": "name=value", "soak": "-scenarios",
	} {
		var out strings.Builder
		_, err := parseOptions([]string{arg}, &out)
		assert.Error(t, err, arg)
		assert.Contains(t, out.String(), want)
	}
}
