package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"runtime"
	"time"

	"github.com/payonce/payonce/internal/budget"
)

const (
	// manyScopes together may hold nearly all that large bodies get, where one scope may hold half.
	manyScopes = 10
	// bystanderPause keeps the bystander from being a load itself.
	bystanderPause = 5 * time.Millisecond
	// Past this share of all cores, a slow bystander shows the machine's limit and not the library's.
	cpuLimit = 0.8
)

// strain is what one flood did to a new process.
type strain struct {
	overIdle         float64 // MiB
	served, refused  int64
	cpu              float64 // the share of all cores that the load, the API and the servers used
	quiet, flooded   load    // the bystander's
	bystanderRefused int
}

func (o overload) run(r *rig, ctx context.Context) error {
	r.report.text("Each row floods a new process for %v. Its clients start at once, and a refused one tries again after a second or so. "+
		"The bystander sends small requests, %v apart. Memory is the process's peak resident size; the budget is %d MiB.",
		2*r.round, bystanderPause, budget.Default>>20)
	type shape struct{ clients, scopes int }
	shapes := []shape{{o.clients, 1}, {10 * o.clients, 1}}
	if o.scoped {
		shapes = append(shapes, shape{10 * o.clients, manyScopes})
	}
	body := o.body()
	var rows [][]string
	var labels []string
	var strains []strain
	for _, shape := range shapes {
		s, err := o.measure(ctx, r, body, shape.clients, shape.scopes)
		if err != nil {
			return err
		}
		label := fmt.Sprint(shape.clients, " clients")
		if shape.scopes > 1 {
			label += fmt.Sprintf(" in %d scopes", shape.scopes)
		}
		labels, strains = append(labels, label), append(strains, s)
		rows = append(rows, []string{
			label, figure(s.overIdle), fmt.Sprint(s.served), fmt.Sprint(s.refused), figure(100 * s.cpu),
			figure(s.quiet.ms(50)), figure(s.flooded.ms(50)), figure(s.flooded.ms(99)), fmt.Sprint(s.bystanderRefused),
		})
	}
	r.report.table([]string{
		"", "Peak MiB over idle", "Served", "Refused", "CPU %", "Bystander: quiet p50 ms", "p50 ms", "p99 ms", "Refused",
	}, rows)
	for i, s := range strains {
		s.judge(r.report, labels[i])
	}
	return nil
}

func (s strain) judge(report *report, label string) {
	report.atMost(label+", peak memory over idle", s.overIdle, 2*budget.Default>>20, " MiB")
	report.atMost(label+", the bystander's refusals", float64(s.bystanderRefused), 0, "")
	what, slowdown := label+", the bystander's p50 over its quiet figure", s.flooded.ms(50)/s.quiet.ms(50)
	if s.cpu > cpuLimit && slowdown > 3 {
		report.text("%s: %s×, with the CPU as the limit.", what, figure(slowdown))
		return
	}
	report.atMost(what, slowdown, 3, "×")
}

func (l load) ms(percent int) float64 { return milliseconds(percentile(l.latencies, percent)) }

// measure also checks that every handler run had its own fresh answer, so that no refused request ran.
func (o overload) measure(ctx context.Context, r *rig, body []byte, clients, scopes int) (s strain, err error) {
	a, err := o.prepare(ctx, r, body, scopes)
	if err != nil {
		return s, err
	}
	defer a.stop()
	paced := &bystander{head: o.bystanderHead([]byte(requestBody))}
	beside, err := connect(ctx, a.addr, 1, func(int) script { return paced })
	if err != nil {
		return s, err
	}
	defer beside.close()
	if s.quiet, err = beside.drive(ctx, r.round/2); err != nil {
		return s, err
	}
	beside[0].latencies = nil
	var idle, peak float64
	before, err := r.usage(ctx, a)
	if err := errors.Join(err, a.call("API.PeakMemory", none{}, &idle), a.call("API.Hold", true, nil)); err != nil {
		return s, err
	}

	f := &flood{overload: o, addr: a.addr, body: body, stop: make(chan none)}
	wait := f.start(ctx, clients, scopes)
	s.flooded, err = beside.drive(ctx, 2*r.round)
	during, usageErr := r.usage(ctx, a)
	close(f.stop)
	if err := errors.Join(err, usageErr, a.call("API.Hold", false, nil), wait()); err != nil {
		return s, err
	}

	after, err := a.counters()
	if err := errors.Join(err, a.call("API.PeakMemory", none{}, &peak)); err != nil {
		return s, err
	}
	if want := f.fresh.Load() + int64(s.flooded.runs); after.Runs != want {
		return s, fmt.Errorf("handlers ran %d times, for %d fresh answers", after.Runs, want)
	}
	s.overIdle, s.served, s.refused, s.bystanderRefused = peak-idle, f.served.Load(), f.refused.Load(), paced.refused
	s.cpu = (cpuSeconds(during) - cpuSeconds(before)) / s.flooded.elapsed.Seconds() / float64(runtime.NumCPU())
	return s, nil
}

func cpuSeconds(u usage) float64 { return u.CPU.Seconds() + u.postgresCPU + u.redisCPU + u.loadCPU }

// prepare starts the API. Responses to replay are stored by another process, whose memory does not count.
func (o overload) prepare(ctx context.Context, r *rig, body []byte, scopes int) (*api, error) {
	a, err := r.start(ctx, o.contender, r.postgres.Addr())
	if err != nil || o.slowReply == 0 {
		return a, err
	}
	defer a.stop()
	once := &flood{overload: o, addr: a.addr, body: body, stop: make(chan none)}
	close(once.stop)
	if err := once.start(ctx, scopes, scopes)(); err != nil {
		return nil, err
	}
	return r.startOn(ctx, o.contender, a.databaseURL)
}

// bystander sends small requests at a gentle pace, in a scope that no flood has, and counts its refusals.
type bystander struct {
	head    func(scope int) string
	refused int
}

func (b *bystander) next() []byte {
	time.Sleep(bystanderPause)
	return []byte(b.head(manyScopes) + requestBody)
}

func (b *bystander) check(status int, body []byte) (runs int, err error) {
	switch {
	case status == http.StatusServiceUnavailable:
		b.refused++
		return 0, nil
	case status != http.StatusOK || string(body) != eventReply:
		return 0, fmt.Errorf("the bystander got %d %q, want 200 %q", status, body, eventReply)
	}
	return 1, nil
}
