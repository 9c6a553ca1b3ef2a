package payoncetest

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/payonce/payonce/internal/testdb"
)

const (
	// patience bounds each wait. Nothing that passes comes near it, so a busy machine fails no test.
	patience = time.Minute
	// maxRetries leaves room for a search that lags, an operator, and a retry after each.
	maxRetries = 4
)

var errHangs = errors.New("the request got no answer within " + patience.String())

// scenario is the plan of one run.
type scenario struct {
	// first begins the request, and second takes over after a crash or a freeze.
	first, second *version
	fault         fault
	// again is a second crash, in the first retry.
	again fault
	// resumed has the resumer finish the request. The client then only fetches the answer.
	resumed bool
	// searchLags keeps the call whose reply is lost out of the provider's searches, until after the first retry.
	searchLags bool
	// waitsForClock holds the retry back until the next second, so that a time in seconds changes too.
	waitsForClock bool
	// skipNumbers is taken from every sequence first. A rollback uses up numbers too, so whatever comes from a
	// sequence must be seen to vary between clean runs.
	skipNumbers int
}

// run plays a scenario on a database and providers of its own.
type run struct {
	scenario
	explorer  *explorer
	database  *testdb.Database
	providers providers
	story     story

	processes []*Process // the last one takes the next request
	exchanges []*exchange
	// answers are those that reached the client.
	answers []answer
	// resumerFailed says that the resumer has used up its tries, so a client that never returns would be left waiting.
	resumerFailed bool
}

func (r *run) process() *Process { return r.processes[len(r.processes)-1] }

// play sends the request, and carries on until it has a final answer or the retries are used up.
func (r *run) play(ctx context.Context) (err error) {
	if r.database, err = r.explorer.template.Clone(ctx); err != nil {
		return err
	}
	if err := r.start(ctx, r.first, holdResumersSQL+holdWorkersSQL); err != nil {
		return err
	}
	// An application that migrates as it starts has had no outbox until now.
	if _, err := r.process().Pool.Exec(ctx, holdWorkersSQL); err != nil {
		return fmt.Errorf("hold back the outbox's workers: %w", err)
	}
	if err := skipNumbers(ctx, r.process().Pool, r.skipNumbers); err != nil {
		return err
	}
	first, err := r.send(ctx, "the client sends", r.first.request.build(), r.fault)
	if err != nil || r.fault.kind == noFault {
		return err
	}
	switch struck := first.trace().struck; {
	case struck && r.fault.kind == freezes:
		err = r.takeOverAndThaw(ctx, first)
	case struck && r.again.kind == crashes:
		err = r.retry(ctx, r.again)
	case struck && r.resumed:
		err = r.resumeUntilDone(ctx)
	}
	if err != nil {
		return err
	}
	return r.retryUntilFinal(ctx)
}

// start adds a process. sql is run before its application is built.
func (r *run) start(ctx context.Context, v *version, sql string) error {
	p, err := openProcess(ctx, r)
	r.processes = append(r.processes, p)
	if err == nil {
		_, err = p.Pool.Exec(ctx, sql)
	}
	if err != nil {
		return fmt.Errorf("start a process: %w", err)
	}
	return p.build(v.app)
}

// send returns when the request has its answer, or when its process has been replaced.
func (r *run) send(ctx context.Context, what string, request *http.Request, f fault) (*exchange, error) {
	r.story.add("%s", what)
	r.providers.timePasses()
	x := r.process().send(request, f)
	r.exchanges = append(r.exchanges, x)
	select {
	case <-x.stopped:
	case <-x.done:
	case <-time.After(patience):
		return nil, errHangs
	}
	// A crashed attempt may be done too, even before stopped is closed, but its answer reaches nobody.
	if x.trace().struck && (f.kind == crashes || f.kind == freezes) {
		<-x.stopped
		return x, r.replace(ctx, f)
	}
	r.hear(x)
	return x, nil
}

func (r *run) hear(x *exchange) {
	r.story.add("the answer is %s", x.answer)
	if x.fromClient {
		r.answers = append(r.answers, x.answer)
	}
}

// replace starts the successor of a process that has crashed or frozen, as if its leases had run out.
func (r *run) replace(ctx context.Context, f fault) error {
	if f.kind == crashes {
		r.explorer.background.Go(r.process().stop)
	}
	if r.waitsForClock {
		time.Sleep(time.Until(time.Now().Truncate(time.Second).Add(time.Second)))
	}
	return r.start(ctx, r.second, lapseSQL)
}

func (r *run) retry(ctx context.Context, f fault) error {
	_, err := r.send(ctx, "the client retries", r.second.request.build(), f)
	if err == nil {
		r.providers.catchUp()
	}
	return err
}

// takeOverAndThaw wakes the frozen attempt once its successor has done all that it can.
func (r *run) takeOverAndThaw(ctx context.Context, frozen *exchange) error {
	if err := r.retry(ctx, fault{}); err != nil {
		return err
	}
	r.story.add("the frozen process wakes")
	frozen.process.network.Thaw()
	select {
	case <-frozen.done:
		r.hear(frozen)
		return nil
	case <-time.After(patience):
		return errHangs
	}
}

func (r *run) retryUntilFinal(ctx context.Context) error {
	for retries := 0; retries < maxRetries && !r.resumerFailed && !slices.ContainsFunc(r.answers, answer.final); retries++ {
		if retries > 0 {
			if err := r.playOperator(ctx); err != nil {
				return err
			}
		}
		if err := r.retry(ctx, fault{}); err != nil {
			return err
		}
	}
	return nil
}

// abandon gives up on processes of which one hangs, so that close does not wait for them.
func (r *run) abandon() {
	for _, p := range r.processes {
		if !p.network.IsCut() {
			p.crash()
			go p.stop()
		}
	}
}

// close ends the run's processes and drops its database. The crashed ones are being stopped already.
func (r *run) close() error {
	var stopping sync.WaitGroup
	for _, p := range r.processes {
		if !p.network.IsCut() {
			stopping.Go(p.stop)
		}
	}
	stopped := waitFor(&stopping)
	for _, p := range r.processes {
		p.crash()
	}
	for _, s := range r.providers.list() {
		closeFake(s.fake)
	}
	var err error
	if r.database != nil {
		ctx, cancel := context.WithTimeout(context.Background(), patience)
		defer cancel()
		err = r.database.Drop(ctx)
	}
	if !stopped {
		err = errors.Join(err, errNotStopped)
	}
	return err
}

var errNotStopped = errors.New("a process did not stop within " + patience.String() +
	"; its handler or a Cleanup hangs, or it has kept a connection of the pool")

// waitFor reports whether the group was done in time.
func waitFor(group *sync.WaitGroup) bool {
	done := make(chan struct{})
	go func() {
		group.Wait()
		close(done)
	}()
	select {
	case <-done:
		return true
	case <-time.After(patience):
		return false
	}
}

// story is what happened in a run, for the report of a failure.
type story struct {
	mu    sync.Mutex
	lines []string
}

func (s *story) add(format string, args ...any) {
	const maxLines = 40
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.lines) < maxLines {
		s.lines = append(s.lines, fmt.Sprintf(format, args...))
	}
}

func (s *story) read() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.lines)
}
