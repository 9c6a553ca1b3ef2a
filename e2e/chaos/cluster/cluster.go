// Package cluster runs three API processes on a private Redis, and a private Postgres with a
// synchronous standby. Each process reaches each server through a fault proxy of its own, and
// everything is on loopback.
//
// The processes are copies of the running program, which must call [Main] first.
package cluster

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/payonce/payonce/internal/testsupport/servers"
	"github.com/payonce/payonce/migrations"
)

// Size is the number of API processes.
const Size = 3

// Config configures [Start].
type Config struct {
	// Lease is the library's lease, and the unit of every other time in the harness.
	Lease time.Duration
	// Verbose sends the library's log to standard error.
	Verbose bool
	// Hurry lets a workload age records in the database, in place of a wait of minutes that the
	// library has no setting for.
	Hurry bool
}

// Cluster is the stores and the API processes.
type Cluster struct {
	Config
	Postgres *servers.Replicated
	Redis    *servers.Redis
	// Pool bypasses the proxies.
	Pool  *pgxpool.Pool
	Nodes []*Node

	mu      sync.Mutex
	counts  map[string]int
	crashes []error
}

// Start starts and migrates the stores. The processes wait for [Cluster.Launch].
func Start(ctx context.Context, cfg Config) (*Cluster, error) {
	c := &Cluster{Config: cfg, counts: map[string]int{}}
	if err := c.start(ctx); err != nil {
		c.Close()
		return nil, fmt.Errorf("start the cluster: %w", err)
	}
	return c, nil
}

func (c *Cluster) start(ctx context.Context) (err error) {
	// A commit is answered once its log record is with the kernel, which outlives every fault here.
	if c.Postgres, err = servers.StartReplicated(ctx); err != nil {
		return err
	}
	if c.Redis, err = servers.StartRedis(ctx); err != nil {
		return err
	}
	if c.Pool, err = pgxpool.New(ctx, servers.WritableURL(c.Postgres.Addrs())); err != nil {
		return err
	}
	for i := range Size {
		node := &Node{cluster: c, name: fmt.Sprint("api-", i)}
		c.Nodes = append(c.Nodes, node)
		if err := node.wire(ctx); err != nil {
			return err
		}
	}
	return migrations.Up(ctx, c.Pool)
}

// Launch runs the named [App] in every process, and waits until all serve.
func (c *Cluster) Launch(ctx context.Context, app string, settings map[string]string) error {
	for _, node := range c.Nodes {
		node.spec = spec{
			Config: c.Config, App: app, Node: node.name, Settings: settings,
			Postgres: node.Postgres.Addrs(), Redis: node.Redis.Addr(),
		}
		if err := node.Start(); err != nil {
			return err
		}
	}
	return c.AwaitReady(ctx)
}

// AwaitReady waits until every process serves, for up to two minutes each.
func (c *Cluster) AwaitReady(ctx context.Context) error {
	for _, node := range c.Nodes {
		if _, err := node.process.Ready(ctx); err != nil {
			return errors.Join(fmt.Errorf("%s: %w", node.name, err), c.Err())
		}
	}
	return nil
}

func (c *Cluster) count(name string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.counts[name]++
}

// Counts adds up the processes' calls of [Env.Count], those of killed ones included.
func (c *Cluster) Counts() map[string]int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return maps.Clone(c.counts)
}

func (c *Cluster) noteCrash(node string, state *os.ProcessState) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.crashes = append(c.crashes, fmt.Errorf("%s ended by itself: %s", node, state))
}

// Err reports the processes that ended without being killed: a panic, or a data race.
func (c *Cluster) Err() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return errors.Join(c.crashes...)
}

// Close ends every process and deletes the stores' data.
func (c *Cluster) Close() {
	for _, node := range c.Nodes {
		node.close()
	}
	if c.Pool != nil {
		c.Pool.Close()
	}
	if c.Redis != nil {
		c.Redis.Stop()
	}
	if c.Postgres != nil {
		c.Postgres.Stop()
	}
}
