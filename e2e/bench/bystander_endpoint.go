package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/payonce/payonce/internal/tasks"
	"github.com/payonce/payonce/internal/testsupport/servers"
	"github.com/payonce/payonce/outbox"
	"github.com/payonce/payonce/webhook"
)

const (
	hookTopic = "hooks"
	// healthyEvery does not divide the outbox's poll interval, so messages come at every point of it.
	healthyEvery = 23 * time.Millisecond

	// copyBacklogSQL multiplies the transaction's one message, which is quicker than adding each.
	copyBacklogSQL = `INSERT INTO payonce.river_job (kind, queue, args, max_attempts, scheduled_at)
	SELECT kind, queue, args || jsonb_build_object('id', gen_random_uuid()), max_attempts, scheduled_at
	FROM payonce.river_job, generate_series(2, $1::integer) WHERE args->>'recipient' = 'dead'`
)

// endpointBacklog is the messages that wait for a dead endpoint, and how it treats them.
type endpointBacklog struct {
	messages int
	label    string
	answer   http.HandlerFunc
	rounds   time.Duration // for how many of -round the bystander is timed
}

func neverAnswer(_ http.ResponseWriter, r *http.Request) {
	_, _ = io.Copy(io.Discard, r.Body) // or the server would not notice that the sender has gone
	<-r.Context().Done()
}

func askForAnHour(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Retry-After", "3600")
	w.WriteHeader(http.StatusTooManyRequests)
}

func answerSlowly(http.ResponseWriter, *http.Request) { time.Sleep(200 * time.Millisecond) }

func (r *rig) deadEndpoint(ctx context.Context) error {
	r.report.text("The whole backlog falls due at once, with default settings. Meanwhile a healthy endpoint on the same topic "+
		"gets a message every %v, timed from before its transaction to its arrival; most of that is the outbox's poll interval. "+
		"Refused counts its tries that did not deliver. The last two columns are the dead endpoint's.", healthyEvery)
	var rows [][]string
	var verdicts []func()
	for _, b := range []endpointBacklog{
		{30_000, "never answers", neverAnswer, 10},
		{30_000, "takes 200 ms", answerSlowly, 3},
		{30_000, "answers 429", askForAnHour, 3},
		{300_000, "answers 429", askForAnHour, 10},
	} {
		p, err := r.pileUp(ctx, b, r.round, b.rounds*r.round)
		if err != nil {
			return err
		}
		name := fmt.Sprintf("Beside %s for one that %s, over %v", count(b.messages), b.label, b.rounds*r.round)
		rows = append(rows, append(append([]string{name}, p.healthy.cells()...), count(p.requests), count(p.tries)))
		verdicts = append(verdicts, func() { p.healthy.judge(r.report, name) })
	}
	r.report.table(append(append([]string{""}, bystanderColumns...), "Requests", "Tries and postponements"), rows)
	for _, verdict := range verdicts {
		verdict()
	}
	return nil
}

type pileUp struct {
	healthy         bystanderTimes
	requests, tries int64 // of the dead endpoint
}

// pileUp times a healthy endpoint's messages alone, and then behind a backlog. It checks that none of
// the backlog is lost.
func (r *rig) pileUp(ctx context.Context, b endpointBacklog, quiet, loaded time.Duration) (p pileUp, err error) {
	database, err := servers.CreateDatabase(ctx, r.postgres.URL())
	if err != nil {
		return p, err
	}
	defer database.Close()
	h := &hooks{arrived: make(chan time.Duration, 1+max(quiet, loaded)/healthyEvery)}
	if h.pool, err = pgxpool.New(ctx, database.URL()); err != nil {
		return p, err
	}
	defer h.pool.Close()
	stop, err := h.start(ctx, b.answer)
	if err != nil {
		return p, err
	}
	defer stop()

	if p.healthy.quiet, err = h.timeHealthy(ctx, quiet); err != nil {
		return p, err
	}
	if err := h.add(ctx, "dead", newEvents(0).(*eventScript).body, b.messages); err != nil {
		return p, err
	}
	if p.healthy.loaded, err = h.timeHealthy(ctx, loaded); err != nil {
		return p, err
	}
	p.healthy.refused, p.requests, p.tries = int(h.healthyRefused.Load()), h.deadRequests.Load(), h.deadTries.Load()
	var kept int
	err = h.pool.QueryRow(ctx, `SELECT count(*) FROM payonce.river_job WHERE args->>'recipient' = 'dead' AND state <> 'cancelled'`).Scan(&kept)
	if err == nil && kept != b.messages {
		err = fmt.Errorf("%d of the backlog's %d messages are waiting or delivered", kept, b.messages)
	}
	return p, err
}

// hooks is an outbox that sends to the recipients "healthy" and "dead". It runs in this process,
// which has no other load to send.
type hooks struct {
	pool    *pgxpool.Pool
	box     *outbox.Outbox
	arrived chan time.Duration // the healthy endpoint's latencies

	healthyRefused, deadRequests, deadTries atomic.Int64
}

func (h *hooks) start(ctx context.Context, dead http.HandlerFunc) (stop func(), err error) {
	if err := outbox.Migrate(ctx, h.pool); err != nil {
		return nil, err
	}
	if h.box, err = outbox.Open(ctx, h.pool, outbox.Config{Logger: slog.New(slog.DiscardHandler)}); err != nil {
		return nil, err
	}
	mux := http.NewServeMux()
	mux.HandleFunc("/healthy", h.receive)
	mux.HandleFunc("/dead", func(w http.ResponseWriter, r *http.Request) {
		h.deadRequests.Add(1)
		dead(w, r)
	})
	server := httptest.NewServer(mux)
	sender, err := webhook.NewSender(webhook.SenderConfig{
		Allow: []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")},
		Endpoint: func(_ context.Context, d outbox.Delivery) (webhook.Endpoint, error) {
			return webhook.Endpoint{URL: server.URL + "/" + d.Recipient, Secrets: []string{eventSecret}}, nil
		},
	})
	if err == nil {
		h.box.Handle(hookTopic, h.counting(sender.Send))
		err = h.box.Start(ctx)
	}
	if err != nil {
		server.Close()
		return nil, err
	}
	return func() {
		now, cancel := context.WithCancel(ctx)
		cancel()
		_ = h.box.Shutdown(now) // it cancels the requests that hang
		sender.Close()
		server.Close()
	}, nil
}

func (h *hooks) counting(send outbox.Handler) outbox.Handler {
	return func(ctx context.Context, d outbox.Delivery) error {
		err := send(ctx, d)
		if d.Recipient == "dead" {
			h.deadTries.Add(1)
		} else if err != nil {
			h.healthyRefused.Add(1)
		}
		return err
	}
}

// receive is the healthy endpoint. Each of its messages is the time at which it was added.
func (h *hooks) receive(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body) // a body that was cut short is sent again
	added, err := time.Parse(strconv.Quote(time.RFC3339Nano), string(body))
	if err != nil {
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	h.arrived <- time.Since(added)
}

func (h *hooks) add(ctx context.Context, recipient string, payload []byte, copies int) error {
	return pgx.BeginFunc(ctx, h.pool, func(tx pgx.Tx) error {
		_, err := h.box.Add(ctx, tx, outbox.Message{Topic: hookTopic, Recipient: recipient, Payload: payload})
		if err == nil && copies > 1 {
			_, err = tx.Exec(ctx, copyBacklogSQL, copies)
		}
		return err
	})
}

// timeHealthy adds messages for the given time, and waits for all of them to arrive.
func (h *hooks) timeHealthy(ctx context.Context, length time.Duration) (latencies []time.Duration, err error) {
	sent := 0
	for end := time.Now().Add(length); sent == 0 || time.Now().Before(end); sent++ {
		if err := h.add(ctx, "healthy", []byte(strconv.Quote(time.Now().Format(time.RFC3339Nano))), 1); err != nil {
			return nil, err
		}
		tasks.Sleep(ctx, healthyEvery)
	}
	for range sent {
		select {
		case latency := <-h.arrived:
			latencies = append(latencies, latency)
		case <-time.After(2 * replyGrace):
			return nil, errors.New("gave up waiting for a healthy endpoint's message")
		}
	}
	return latencies, nil
}
