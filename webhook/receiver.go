package webhook

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/payonce/payonce/internal/budget"
	"github.com/payonce/payonce/internal/db"
	"github.com/payonce/payonce/internal/prune"
	"github.com/payonce/payonce/internal/tasks"
)

const (
	maxIDBytes   = 1024
	maxTypeBytes = 255
	openTimeout  = 30 * time.Second
)

var (
	errClosed = errors.New("the receiver is closed")
	errNoID   = errors.New("a verified event has no id, or one that is not text of up to 1,024 bytes")
)

// Receiver is the http.Handler of one source's webhooks. Any number of processes may run one
// for the same source.
type Receiver struct {
	cfg    Config
	inbox  *Inbox
	spare  *pgxpool.Pool // for renewals
	gate   *db.Gate      // Config.Pool, for new work
	tasks  *tasks.Group
	closed atomic.Bool
	budget *budget.Budget
	copies int64 // see payloadCopies
	// txSlots bounds the transactions of queued HandleTx calls, and is nil in other modes.
	txSlots chan struct{}

	// These keep the events of busy accounts from using up the pool.
	accounts  accountQueues
	permits   permits
	busySlots chan struct{}
}

// NewReceiver checks the configuration and the schema, and starts pruning and looking for
// replays. With an Outbox it also names that outbox's handler for the source.
func NewReceiver(cfg Config) (*Receiver, error) {
	cfg = cfg.withDefaults()
	if err := cfg.check(); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(context.Background(), openTimeout)
	defer cancel()
	inbox, err := OpenInbox(ctx, cfg.Pool, cfg.Keyring)
	if err != nil {
		return nil, err
	}
	if err := cfg.checkAccountLock(ctx); err != nil {
		return nil, fmt.Errorf("webhook: %w", err)
	}
	spare, err := db.Spare(ctx, cfg.Pool)
	if err != nil {
		return nil, fmt.Errorf("webhook: make the pool for renewals: %w", err)
	}
	r := &Receiver{cfg: cfg, inbox: inbox, spare: spare, tasks: tasks.NewGroup()}
	r.gate = db.NewGate(r.tasks, cfg.Pool, r.sparePool())
	r.budget, r.copies = budget.New(cfg.MaxHeldBytes), payloadCopies(cfg.Pool)
	r.accounts.byName = map[string]*accountQueue{}
	r.permits = newPermits(cfg.Pool)
	r.busySlots = make(chan struct{}, max(cfg.Pool.Stat().MaxConns()/8, 1))
	if cfg.Outbox != nil {
		if cfg.HandleTx != nil {
			r.txSlots = make(chan struct{}, max(cfg.Pool.Stat().MaxConns()/2, 1))
		}
		cfg.Outbox.Handle(r.topic(), r.handleQueued)
	}
	if cfg.ReplayInterval > 0 {
		r.tasks.Go(r.watchReplays)
	}
	prune.Start(r.tasks, cfg.PruneInterval, cfg.Logger, "processed_events", inbox.Prune)
	return r, nil
}

// sparePool returns the receiver's own connections, and falls back on the application's if Postgres
// allows no more.
func (r *Receiver) sparePool() db.Pool { return db.Fallback{r.spare, r.cfg.Pool} }

// Close stops all background work and waits for it. Later deliveries get 503. Call it after
// the HTTP server and the outbox have shut down, and before closing the pool.
func (r *Receiver) Close() {
	r.closed.Store(true)
	r.tasks.Close()
	r.spare.Close()
}

// ServeHTTP answers 200 only if every event of the request is done or durably queued.
func (r *Receiver) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	if req.Method != http.MethodPost {
		w.Header().Set("Allow", http.MethodPost)
		http.Error(w, "webhooks are posted", http.StatusMethodNotAllowed)
		return
	}
	// The work goes on after the provider hangs up. Otherwise a handler that is slower than the
	// provider's time-out would never finish.
	ctx, started := context.WithoutCancel(req.Context()), time.Now()
	hold := r.budget.Hold(senderParty(req))
	defer hold.Release()
	events, refusal := r.verify(w, req, &hold)
	if refusal.err == nil {
		refusal = r.restoreFormerIDs(ctx, events)
	}
	if refusal.err == nil {
		refusal = r.addVariants(ctx, events)
	}
	if refusal.err != nil {
		r.report(ctx, KindDelivery, "", started, refusal)
		r.answer(w, refusal.outcome)
		return
	}
	// A request with several events gets the highest status among them, so that the provider sends
	// it again if any is unfinished.
	worst := OutcomeDuplicate
	for _, event := range events {
		j := r.newJob(event, &hold)
		res := r.deliver(ctx, j)
		r.report(ctx, KindDelivery, j.ID, j.started, res)
		status, _ := res.outcome.answer()
		worstStatus, _ := worst.answer()
		if status > worstStatus || worst == OutcomeDuplicate {
			worst = res.outcome
		}
		if res.outcome == OutcomeUnavailable {
			break // the rest of a batch would each wait for the same time-out
		}
	}
	r.answer(w, worst)
}

// verify returns the request's events, or a refusal with an error.
func (r *Receiver) verify(w http.ResponseWriter, req *http.Request, hold *budget.Hold) ([]Event, result) {
	if r.closed.Load() {
		return nil, internalFailure(errClosed)
	}
	body, err := r.readBody(w, req, hold)
	if errors.Is(err, budget.ErrFull) {
		return nil, internalFailure(errNoRoom)
	}
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return nil, result{outcome: OutcomeTooLarge, err: err}
	}
	if err != nil {
		return nil, result{outcome: OutcomeInvalid, err: err}
	}
	delivery, err := r.cfg.Provider.Verify(req, body)
	switch {
	case errors.Is(err, ErrUnavailable):
		return nil, internalFailure(err)
	case err != nil:
		return nil, result{outcome: OutcomeBadSignature, err: err}
	case !delivery.ValidUntil.IsZero() && time.Now().After(delivery.ValidUntil):
		return nil, result{outcome: OutcomeBadSignature, err: errTimestamp}
	case len(delivery.Events) == 0:
		return nil, result{outcome: OutcomeInvalid, err: errNoID}
	}
	events := make([]Event, len(delivery.Events))
	for i, e := range delivery.Events {
		if !isName(e.ID, maxIDBytes) {
			return nil, result{outcome: OutcomeInvalid, err: errNoID}
		}
		events[i] = Event{Source: r.cfg.Source, ID: e.ID, Type: db.Text(e.Type[:min(len(e.Type), maxTypeBytes)]), Payload: e.Payload}
	}
	if !r.holdCopies(hold, body, events[0]) {
		return nil, internalFailure(errNoRoom)
	}
	return events, result{}
}

func (r *Receiver) answer(w http.ResponseWriter, outcome Outcome) {
	status, text := outcome.answer()
	switch status {
	case http.StatusOK:
		text = cmp.Or(r.cfg.Provider.Ack, text)
	case http.StatusConflict, http.StatusServiceUnavailable:
		w.Header().Set("Retry-After", "5")
	}
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	w.WriteHeader(status)
	_, _ = io.WriteString(w, text) // a provider that hung up will deliver again
}
