package outbox

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/payonce/payonce/internal/private"
)

// Outbox adds, delivers and lists the messages of one database. It is safe for concurrent use.
type Outbox struct {
	outboxPart

	pool *pgxpool.Pool
	cfg  Config

	mu        sync.Mutex
	handlers  map[string]Handler // fixed once started
	handleErr error              // the mistakes in calls to Handle, which Start reports
	started   bool
	engine    *engine
}

// Open checks the schema. It starts nothing, so a process that only adds or lists messages
// needs neither Start nor Shutdown.
func Open(ctx context.Context, pool *pgxpool.Pool, cfg Config) (*Outbox, error) {
	cfg, err := cfg.withDefaults()
	if err != nil {
		return nil, err
	}
	if err := checkSchema(ctx, pool); err != nil {
		return nil, err
	}
	o := &Outbox{pool: pool, cfg: cfg, handlers: map[string]Handler{}}
	o.outboxPart = private.New(privateOutbox{o})
	return o, nil
}

// Handle names the handler of a topic. A process takes only the topics that it handles; other
// messages wait, untouched, for a process that does.
//
// Start reports an invalid or repeated topic and a nil handler. Handle panics after Start.
func (o *Outbox) Handle(topic string, h Handler) {
	o.mu.Lock()
	defer o.mu.Unlock()
	err := checkTopic(topic)
	switch {
	case o.started:
		panic("outbox: Handle was called after Start; name every handler first")
	case err != nil:
	case h == nil:
		err = fmt.Errorf("outbox: the handler of topic %q is nil", topic)
	case o.handlers[topic] != nil:
		err = fmt.Errorf("outbox: topic %q has two handlers; give each its own topic", topic)
	default:
		o.handlers[topic] = h
	}
	o.handleErr = errors.Join(o.handleErr, err)
}

// Start begins delivering, and returns. The workers run until Shutdown, even if ctx ends. They
// fetch messages and record results on up to four connections of their own, so handlers may use
// the whole pool.
func (o *Outbox) Start(ctx context.Context) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.started {
		return errors.New("outbox: Start was called twice; to start again, open another outbox")
	}
	if o.handleErr != nil {
		return o.handleErr
	}
	if len(o.handlers) > 0 {
		engine, err := startEngine(ctx, o)
		if err != nil {
			return fmt.Errorf("outbox: start the workers: %w", err)
		}
		o.engine = engine
	}
	o.started = true
	return nil
}

// Shutdown stops taking messages and waits for running handlers. If ctx ends first, it cancels
// their contexts, waits for them to return, and returns ctx's error; their messages are tried
// again. It leaves no goroutine, and may be called again. Call it before closing the pool.
func (o *Outbox) Shutdown(ctx context.Context) error {
	o.mu.Lock()
	engine := o.engine
	o.mu.Unlock()
	if engine == nil {
		return nil
	}
	return engine.stop(ctx)
}
