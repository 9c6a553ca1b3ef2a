// Package incidents runs a small payouts service that can be made to fail, so that the console's tests
// look at rows which real attempts have left, and can count what an operator's action sets off.
package incidents

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/payonce/payonce/encryption"
	"github.com/payonce/payonce/internal/testsupport/apitest"
	"github.com/payonce/payonce/outbox"
	"github.com/payonce/payonce/webhook"
)

// Secret is in every stored response, step result, payload and handler's error, and nowhere else.
const Secret = "private-detail"

// source is that of every event, and topic that of every message.
const source, topic = "bank", "merchant.webhooks"

// Service is one process of the payouts service, with what lies outside it.
type Service struct {
	*apitest.World
	Keyring *encryption.Keyring
	Bank    Bank
	// Mended makes the handlers of events and messages succeed. Until then, only ids that start with "ok" do.
	Mended atomic.Bool

	api      *apitest.API
	receiver *webhook.Receiver
	outbox   *outbox.Outbox
	workers  sync.Once
	handled  tally
}

// New returns a service on an empty database, and makes the test parallel.
func New(t *testing.T) *Service {
	t.Helper()
	s := &Service{World: apitest.New(t)}
	var err error
	s.Keyring, err = encryption.NewKeyring([]byte("a key for the console's tests..."))
	require.NoError(t, err)
	s.startAPI()
	s.startReceiver()
	return s
}

func (s *Service) handle(id string) error {
	if !s.Mended.Load() && !strings.HasPrefix(id, "ok") {
		return errors.New("no such wallet")
	}
	s.handled.add(id)
	return nil
}

// Handled counts how often the handler of an event or message has succeeded.
func (s *Service) Handled(id string) int { return s.handled.of(id) }

func (s *Service) startReceiver() {
	var err error
	s.receiver, err = webhook.NewReceiver(webhook.Config{
		Pool: s.Pool, Source: source, Keyring: s.Keyring, ReplayInterval: 50 * time.Millisecond, PruneInterval: -1, Logger: slog.New(slog.DiscardHandler),
		Provider: webhook.Provider{Horizon: time.Hour, Verify: func(r *http.Request, body []byte) (webhook.Delivery, error) {
			return webhook.Delivery{Events: []webhook.Event{{ID: r.FormValue("id"), Type: r.FormValue("type"), Payload: body}}}, nil
		}},
		Handle: func(_ context.Context, event webhook.Event) error {
			if err := s.handle(event.ID); err != nil {
				return fmt.Errorf("%w: %s", err, Secret)
			}
			return nil
		},
	})
	require.NoError(s.T, err)
	s.T.Cleanup(s.receiver.Close)
}

// Deliver sends the service a webhook, and returns the status of its answer.
func (s *Service) Deliver(id, kind string) int {
	reply, target := httptest.NewRecorder(), "/?"+url.Values{"id": {id}, "type": {kind}}.Encode()
	s.receiver.ServeHTTP(reply, httptest.NewRequestWithContext(s.T.Context(), http.MethodPost, target, strings.NewReader(payloadOf(id))))
	return reply.Code
}

func payloadOf(id string) string { return fmt.Sprintf(`{"id": "%s", "note": "%s"}`, id, Secret) }

// Outbox installs the outbox and starts its workers, the first time that it is called.
func (s *Service) Outbox() *outbox.Outbox {
	s.workers.Do(func() {
		t := s.T
		require.NoError(t, outbox.Migrate(t.Context(), s.Pool))
		var err error
		s.outbox, err = outbox.Open(t.Context(), s.Pool, outbox.Config{Keyring: s.Keyring, PollInterval: 100 * time.Millisecond, Logger: slog.New(slog.DiscardHandler)})
		require.NoError(t, err)
		s.outbox.Handle(topic, func(_ context.Context, d outbox.Delivery) error {
			if err := s.handle(d.ID); err != nil {
				return outbox.Permanent(fmt.Errorf("%w: %s", err, Secret))
			}
			return nil
		})
		require.NoError(t, s.outbox.Start(t.Context()))
		t.Cleanup(func() { require.NoError(t, s.outbox.Shutdown(context.Background())) })
	})
	return s.outbox
}

// Kill adds messages, and waits until the outbox has given up on them.
func (s *Service) Kill(ids ...string) {
	s.T.Helper()
	for _, id := range ids {
		s.add(outbox.Message{ID: id, Topic: topic, Recipient: "acme", Payload: []byte(payloadOf(id))})
	}
	for _, id := range ids {
		apitest.Eventually(s.T, "a message to die", func() bool {
			dead, err := s.outbox.List(s.T.Context(), outbox.Filter{State: outbox.Dead, ID: id})
			return err == nil && len(dead) > 0
		})
	}
}

func (s *Service) add(m outbox.Message) {
	box := s.Outbox()
	s.inTx(func(ctx context.Context, tx pgx.Tx) error { _, err := box.Add(ctx, tx, m); return err })
}

func (s *Service) inTx(fn func(context.Context, pgx.Tx) error) {
	s.T.Helper()
	ctx := s.T.Context()
	require.NoError(s.T, pgx.BeginFunc(ctx, s.Pool, func(tx pgx.Tx) error { return fn(ctx, tx) }))
}

// tally counts by name. It is safe for concurrent use.
type tally struct {
	mu     sync.Mutex
	counts map[string]int
}

func (t *tally) add(name string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.counts == nil {
		t.counts = map[string]int{}
	}
	t.counts[name]++
}

func (t *tally) of(name string) int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.counts[name]
}
