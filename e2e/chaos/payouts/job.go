// Package payouts is the workload of payouts. They go in turn to each [checker.Route], and half their
// clients never retry, so the processes must finish them by resuming and reconciling.
package payouts

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"sync"

	"github.com/payonce/payonce/e2e/chaos"
	"github.com/payonce/payonce/e2e/chaos/checker"
	"github.com/payonce/payonce/e2e/chaos/cluster"
	"github.com/payonce/payonce/e2e/chaos/faults"
	"github.com/payonce/payonce/e2e/chaos/phone"
	"github.com/payonce/payonce/records"
)

const (
	triesUnderFaults = 6
	triesAfterFaults = 40
	// Of the payouts that are retried, one in doubleTapEvery is sent to two processes at once.
	doubleTapEvery = 10
	// One payout in floatEvery has an app that may spell its amount as 1250.0. That is the same
	// request to the middleware, and a 400 from the handler's binding.
	floatEvery = 5
)

// Workload is the payouts.
func Workload() chaos.Workload { return workload("payouts", routes...) }

// Unguarded sends payouts to the default route's handler without the middleware. It must fail.
func Unguarded() chaos.Workload { return workload("unguarded", unguarded) }

// Unresumed is the payouts without a resumer. It must fail, by leaving records unfinished.
func Unresumed() chaos.Workload {
	w := workload("unresumed", routes...)
	w.Serve = func(_ context.Context, env cluster.Env) (http.Handler, error) { return newAPI(env).router() }
	return w
}

func workload(name string, routes ...checker.Route) chaos.Workload {
	return chaos.Workload{Name: name, Serve: Serve, Start: func(ctx context.Context, c *cluster.Cluster, seed uint64) (chaos.Job, error) {
		return start(ctx, c, seed, name, routes)
	}}
}

type job struct {
	cluster  *cluster.Cluster
	seed     uint64
	routes   []checker.Route
	store    *records.Store // the operator's
	network  *phone.Network
	provider *provider
	server   *httptest.Server

	mu      sync.Mutex
	payouts map[int]*checker.Payout
	counts  map[string]int
	// earlier is the checker's verdict from before any client came back.
	earlier []checker.Violation
	// operating says that the operator has begun, after which no record may stay listed.
	operating bool
}

func start(ctx context.Context, c *cluster.Cluster, seed uint64, app string, routes []checker.Route) (*job, error) {
	if _, err := c.Pool.Exec(ctx, ledgerSQL); err != nil {
		return nil, err
	}
	store, err := records.Open(ctx, c.Pool, records.Config{PruneInterval: -1})
	if err != nil {
		return nil, err
	}
	j := &job{
		cluster: c, seed: seed, routes: routes, store: store, network: phone.NewNetwork(c), provider: newProvider(seed, lagLeases*c.Lease),
		payouts: map[int]*checker.Payout{}, counts: map[string]int{},
	}
	j.server = httptest.NewServer(j.provider)
	if err := c.Launch(ctx, app, map[string]string{providerSetting: j.server.URL}); err != nil {
		j.Close()
		return nil, err
	}
	return j, nil
}

func (j *job) Close() {
	j.store.Close()
	j.network.Close()
	j.server.CloseClientConnections()
	j.server.Close()
}

func (j *job) Faults() []faults.Kind {
	return append(j.network.Faults(), j.provider.timeOut.Kind("provider-time-out", j.cluster.Lease))
}

// payout makes the ith payout from the seed.
func (j *job) payout(i int) (checker.Payout, phone.Request, *rand.Rand) {
	rng := rand.New(rand.NewPCG(j.seed, uint64(i)+1))
	route := j.routes[i%len(j.routes)]
	p := checker.Payout{Key: fmt.Sprintf("%s.%d.%d", route, j.seed, i), Amount: 1 + rng.Int64N(100_000), Route: route}
	bodies := []string{
		fmt.Sprintf(`{"reference":%q,"amount":%d}`, p.Key, p.Amount),
		fmt.Sprintf(`{"amount": %d, "reference": %q}`, p.Amount, p.Key),
	}
	if i%floatEvery == floatEvery-1 {
		bodies = append(bodies, fmt.Sprintf(`{"reference":%q,"amount":%d.0}`, p.Key, p.Amount))
	}
	header := http.Header{"Idempotency-Key": {p.Key}, "Content-Type": {"application/json"}, customerHeader: {scope}}
	return p, phone.Request{Path: path(p.Route), Header: header, Bodies: bodies}, rng
}

// neverRetries is true for half the payouts of each route.
func (j *job) neverRetries(i int) bool { return i/len(j.routes)%2 == 1 }

func (j *job) Do(ctx context.Context, i, node int) {
	p, req, rng := j.payout(i)
	if j.neverRetries(i) {
		req.NoResend = true
		j.note(i, p, j.network.Ask(ctx, rng, node, req, 1, phone.Answer.Final), true)
		return
	}
	ask := func(rng *rand.Rand, node int) {
		doubts := 0 // a user who is told twice that nobody knows puts the phone away
		answers := j.network.Ask(ctx, rng, node, req, triesUnderFaults, func(a phone.Answer) bool {
			if !rerun(p.Route) && doubtful(a) {
				doubts++
			}
			return a.Final() || doubts == 2
		})
		j.note(i, p, answers, true)
	}
	var taps sync.WaitGroup
	if rng.IntN(doubleTapEvery) == 0 {
		second := rand.New(rand.NewPCG(rng.Uint64(), 0))
		taps.Go(func() { ask(second, node+1) })
	}
	ask(rng, node)
	taps.Wait()
}

// Settle asks about every key again, finished or not, so that a forgotten answer shows.
func (j *job) Settle(ctx context.Context, i, node int) {
	p, req, rng := j.payout(i)
	j.note(i, p, j.network.Ask(ctx, rng, node, req, triesAfterFaults, func(a phone.Answer) bool {
		busy := a.Status == http.StatusTooManyRequests
		return a.Final() || (!rerun(p.Route) && (doubtful(a) || busy))
	}), false)
}

func rerun(route checker.Route) bool { return route != checker.Default && route != unguarded }

func doubtful(a phone.Answer) bool {
	return a.Status == http.StatusInternalServerError || a.Status == http.StatusBadGateway
}

func (j *job) note(i int, p checker.Payout, answers []phone.Answer, underFaults bool) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.payouts[i] == nil {
		j.payouts[i] = &p
	}
	for _, a := range answers {
		replayed := a.Header.Get("Idempotent-Replayed") == "true"
		if !a.Final() {
			j.counts[fmt.Sprint("told to retry: ", a.Status)]++
			continue
		}
		if replayed && underFaults {
			j.counts[replays]++
		}
		var body receipt
		_ = json.Unmarshal([]byte(a.Body), &body) // a success that names no transfer breaks a rule
		j.payouts[i].Answers = append(j.payouts[i].Answers, checker.Answer{
			Status: a.Status, Body: a.Body, Transfer: body.Transfer, Run: a.Header.Get(runHeader),
			Stored: a.Header.Get("Idempotency-Key-Expires") != "", Replayed: replayed,
		})
	}
}
