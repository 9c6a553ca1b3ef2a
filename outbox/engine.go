package outbox

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"

	"github.com/payonce/payonce/internal/tasks"
)

const (
	// fetchCooldown caps a topic at Workers messages per cooldown. River's default of 100 ms
	// would allow 500 a second.
	fetchCooldown = 2 * time.Millisecond
	keepDelivered = time.Minute
	keepForever   = -1
)

// engine is what runs between Start and Shutdown.
type engine struct {
	client *river.Client[pgx.Tx]
	pool   *pgxpool.Pool
	tasks  *tasks.Group
	once   sync.Once
}

func startEngine(ctx context.Context, o *Outbox) (*engine, error) {
	pool, err := newWorkerPool(ctx, o.pool, o.cfg.Logger)
	if err != nil {
		return nil, err
	}
	queues := map[string]river.QueueConfig{}
	for topic := range o.handlers {
		queues[queueName(topic)] = river.QueueConfig{MaxWorkers: o.cfg.Workers}
	}
	workers, pauser := river.NewWorkers(), newPauser()
	river.AddWorker(workers, &worker{cfg: o.cfg, handlers: o.handlers, pauser: pauser})
	client, err := river.NewClient(riverpgxv5.New(pool), &river.Config{
		Schema:  schema,
		Queues:  queues,
		Workers: workers,
		Logger:  slog.New(warningsOnly{o.cfg.Logger.Handler()}),

		// LISTEN does not work through PgBouncer, and NOTIFY would serialize callers' commits.
		PollOnly:          true,
		FetchPollInterval: o.cfg.PollInterval,
		FetchCooldown:     fetchCooldown,

		JobTimeout: o.cfg.HandlerTimeout,
		// River's rescuer is left only the topics that no running process handles. See keepRescuing.
		RescueStuckJobsAfter: o.cfg.RescueAfter + 24*time.Hour,

		CompletedJobRetentionPeriod: keepDelivered,
		CancelledJobRetentionPeriod: keepForever,
		DiscardedJobRetentionPeriod: keepForever,
	})
	if err == nil {
		// River stops when the context that started it ends, and the workers must run until Shutdown.
		err = client.Start(context.WithoutCancel(ctx))
	}
	if err != nil {
		pool.Close()
		return nil, err
	}
	e := &engine{client: client, pool: pool, tasks: tasks.NewGroup()}
	names := slices.Collect(maps.Keys(queues))
	e.tasks.Go(func(ctx context.Context) { keepRescuing(ctx, pool, o.cfg, names) })
	e.tasks.Go(func(ctx context.Context) { pauser.run(ctx, pool, o.cfg.Logger) })
	return e, nil
}

func (e *engine) stop(ctx context.Context) (err error) {
	e.once.Do(func() {
		e.tasks.Close()
		if err = e.client.Stop(ctx); err != nil {
			_ = e.client.StopAndCancel(context.WithoutCancel(ctx)) // fails only if its context ends
		}
		<-e.client.Stopped()
		e.pool.Close()
	})
	return err
}

// warningsOnly drops River's log lines below the warning level, which are routine or repeat ours.
type warningsOnly struct{ slog.Handler }

func (w warningsOnly) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn && w.Handler.Enabled(ctx, level)
}
