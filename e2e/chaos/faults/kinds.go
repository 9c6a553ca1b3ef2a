package faults

import (
	"context"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/payonce/payonce/e2e/chaos/cluster"
	"github.com/payonce/payonce/internal/db"
	"github.com/payonce/payonce/internal/testsupport/faultproxy"
)

// LongestFreeze is in leases.
const LongestFreeze = 4

// Infrastructure returns the kinds that any workload meets: those of processes, stores and links.
func Infrastructure(c *cluster.Cluster) []Kind {
	lease, w := c.Lease, wrecker{c}
	onLink := func(name, target string, link func(*cluster.Node) *faultproxy.Proxy, damage func(*faultproxy.Proxy, Fault)) Kind {
		return Kind{name, target, true, lease / 2, 3 * lease, func(ctx context.Context, f Fault) (int, error) {
			atWork := w.aim(ctx, c.Nodes[f.Node]) > 0
			proxy := link(c.Nodes[f.Node])
			damage(proxy, f)
			f.wait(ctx)
			proxy.Heal()
			if !atWork { // the connections may all have been idle
				return 0, nil
			}
			return proxy.Hits(), nil
		}}
	}
	return []Kind{
		{"process-kill", "process", true, 0, lease, w.kill},
		{"process-freeze", "process", true, 2 * lease, LongestFreeze * lease, w.freeze},
		{"postgres-crash", "postgres", false, 0, lease, w.crashPostgres},
		// A long stall outlasts the library's time-outs, which makes the waiting commits visible.
		{"standby-stall", "postgres", false, lease, db.Budget + 2*lease, w.stallStandby},
		{"postgres-failover", "postgres", false, lease, db.Budget + 2*lease, w.failOver},
		{"postgres-switchover", "postgres", false, 0, lease, w.switchOver},
		{"redis-flush", "redis", false, 0, lease, w.flushRedis},
		{"redis-restart", "redis", false, 0, 2 * lease, w.restartRedis},
		onLink("postgres-cut", "postgres link", toPostgres, cut),
		onLink("postgres-silent", "postgres link", toPostgres, partition),
		onLink("commit-reply-lost", "postgres link", toPostgres, loseCommitReplies),
		onLink("redis-cut", "redis link", toRedis, cut),
		onLink("redis-silent", "redis link", toRedis, partition),
	}
}

func toPostgres(n *cluster.Node) *faultproxy.Proxy { return n.Postgres }
func toRedis(n *cluster.Node) *faultproxy.Proxy    { return n.Redis }

func cut(p *faultproxy.Proxy, _ Fault)               { p.Cut() }
func partition(p *faultproxy.Proxy, _ Fault)         { p.Partition() }
func loseCommitReplies(p *faultproxy.Proxy, f Fault) { p.LoseCommitReplies(1 + f.Roll%5) }

type wrecker struct{ *cluster.Cluster }

// aim is [awaitWork] for one node. It soon gives up, so that processes also fail while Postgres is down.
func (w wrecker) aim(ctx context.Context, node *cluster.Node) int {
	return awaitWork(ctx, 4*w.Lease, node)
}

// aimAtAll is [awaitWork] for a fault of Postgres, which may have only just come back from the last one.
func (w wrecker) aimAtAll(ctx context.Context) int {
	return awaitWork(ctx, 20*w.Lease, w.Nodes...)
}

func (w wrecker) kill(ctx context.Context, f Fault) (int, error) {
	node := w.Nodes[f.Node]
	hits := w.aim(ctx, node)
	node.Kill()
	f.wait(ctx)
	return hits, node.Start()
}

func (w wrecker) freeze(ctx context.Context, f Fault) (int, error) {
	node := w.Nodes[f.Node]
	hits := w.aim(ctx, node)
	if err := node.Freeze(); err != nil {
		return 0, err
	}
	f.wait(ctx)
	return hits, node.Wake()
}

func (w wrecker) crashPostgres(ctx context.Context, f Fault) (int, error) {
	hits := w.aimAtAll(ctx)
	w.Postgres.Primary().Crash()
	f.wait(ctx)
	defer w.Pool.Reset()
	return hits, w.Postgres.Primary().Restart(ctx)
}

func (w wrecker) stallStandby(ctx context.Context, f Fault) (int, error) {
	hits := w.aimAtAll(ctx)
	w.Postgres.StallStandby()
	f.wait(ctx)
	return hits, w.Postgres.ResumeStandby(ctx)
}

// failOver kills the primary. Every other time the standby has stalled first, so commits are lost.
func (w wrecker) failOver(ctx context.Context, f Fault) (int, error) {
	hits := w.aimAtAll(ctx)
	if f.Roll%2 == 0 {
		w.Postgres.StallStandby()
		f.wait(ctx)
	}
	defer w.Pool.Reset()
	return hits, w.Postgres.Failover(ctx)
}

func (w wrecker) switchOver(ctx context.Context, f Fault) (int, error) {
	defer w.Pool.Reset()
	defer f.wait(ctx)
	return w.aimAtAll(ctx), w.Postgres.Switchover(ctx)
}

// flushRedis flushes twice, so that locks which were retaken vanish again.
func (w wrecker) flushRedis(ctx context.Context, f Fault) (int, error) {
	first, err := w.countLocks(ctx, true)
	if err != nil {
		return 0, err
	}
	f.wait(ctx)
	second, err := w.countLocks(ctx, true)
	return first + second, err
}

func (w wrecker) restartRedis(ctx context.Context, f Fault) (int, error) {
	hits, err := w.countLocks(ctx, false)
	if err != nil {
		return 0, err
	}
	w.Redis.Kill()
	f.wait(ctx)
	return hits, w.Redis.Restart(ctx)
}

// countLocks counts the keys in the cluster's own Redis, and with flush deletes them.
func (w wrecker) countLocks(ctx context.Context, flush bool) (int, error) {
	client := redis.NewClient(&redis.Options{Addr: w.Redis.Addr(), DialTimeout: time.Minute, ReadTimeout: time.Minute})
	defer client.Close()
	var size *redis.IntCmd
	_, err := client.TxPipelined(ctx, func(p redis.Pipeliner) error {
		if size = p.DBSize(ctx); flush {
			p.FlushAll(ctx)
		}
		return nil
	})
	return int(size.Val()), err
}
