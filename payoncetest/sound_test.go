package payoncetest_test

import (
	"context"
	"crypto/rand"
	"errors"
	"flag"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/payonce/payonce/attempt"
	"github.com/payonce/payonce/httpguard"
	"github.com/payonce/payonce/payoncetest"
)

// These handlers are safe, each in a way that could be taken for a mistake. The kit must pass them all.

var soundFull = flag.Bool("sound.full", false, "try every fault on the sound handlers, and not only the telling ones")

func TestParallelStepsPass(t *testing.T) {
	t.Parallel()
	soundCheck(t, soundCase{effects: 2, telling: []string{"freeze"}, steps: func(ctx context.Context, s soundService) (string, error) {
		ctx = attempt.Parallel(ctx)
		var both sync.WaitGroup
		var transfers [2]string
		var errs [2]error
		for i, name := range []string{"seller", "courier"} {
			both.Go(func() { transfers[i], errs[i] = s.send(ctx, name, name) })
		}
		both.Wait()
		return fmt.Sprintf(`[%q,%q]`, transfers[0], transfers[1]), errors.Join(errs[:]...)
	}})
}

func TestStepNamesFromAnEarlierStepsIDPass(t *testing.T) {
	t.Parallel()
	soundCheck(t, soundCase{effects: 1, telling: []string{"lost"}, steps: func(ctx context.Context, s soundService) (string, error) {
		id, err := soundReserve(ctx, "id")
		if err != nil {
			return "", err
		}
		return s.send(ctx, "send:"+id, id)
	}})
}

func TestStepOncePasses(t *testing.T) {
	t.Parallel()
	for name, searches := range map[string]bool{"with Find": true, "without Find": false} {
		t.Run(name, func(t *testing.T) {
			steps := func(ctx context.Context, s soundService) (string, error) {
				once := attempt.Once[string]{Do: func(ctx context.Context, key string) (string, error) {
					transfer, _, err := s.call(ctx, http.MethodPost, key, "order")
					return transfer, err
				}}
				if searches {
					once.Find = func(ctx context.Context, key string) (string, bool, error) {
						transfer, _, err := s.call(ctx, http.MethodGet, key, "")
						return transfer, transfer != "", err
					}
				}
				return attempt.StepOnce(ctx, "send", once)
			}
			soundCheck(t, soundCase{effects: 1, telling: []string{"lost", "resumed"}, keys: payoncetest.IgnoresKeys, steps: steps})
		})
	}
}

// A search that lags lacks the latest call only, and still knows what earlier steps have made.
func TestLookingUpAnEarlierStepsWorkPasses(t *testing.T) {
	t.Parallel()
	steps := func(ctx context.Context, s soundService) (string, error) {
		recipient, err := attempt.Step(ctx, "register", func(ctx context.Context, key string) (string, error) {
			_, _, err := s.call(ctx, http.MethodPost, key, "recipient")
			return key, err
		})
		if err != nil {
			return "", err
		}
		return attempt.Step(ctx, "send", func(ctx context.Context, key string) (string, error) {
			if known, _, err := s.call(ctx, http.MethodGet, recipient, ""); err != nil || known == "" {
				return `{"refusal":"no such recipient"}`, err
			}
			transfer, _, err := s.call(ctx, http.MethodPost, key, "order")
			return transfer, err
		})
	}
	soundCheck(t, soundCase{effects: 2, telling: []string{"lost"}, steps: steps})
}

func TestRouteWithoutRerunPasses(t *testing.T) {
	t.Parallel()
	steps := func(ctx context.Context, s soundService) (string, error) {
		id := rand.Text()
		if _, err := s.process.Pool.Exec(ctx, `INSERT INTO payouts (id) VALUES ($1)`, id); err != nil {
			return "", err
		}
		transfer, _, err := s.call(ctx, http.MethodPost, "", id)
		return transfer, err
	}
	soundCheck(t, soundCase{effects: 1, telling: []string{"crash"}, keys: payoncetest.IgnoresKeys, noRerun: true, steps: steps})
}

// A transaction that is rolled back uses up its number, so the retry sends another than a clean run does.
func TestSerialIDsSentToTheProviderPass(t *testing.T) {
	t.Parallel()
	soundCheck(t, soundCase{effects: 1, telling: []string{"crash"}, steps: func(ctx context.Context, s soundService) (string, error) {
		number, err := soundReserve(ctx, "number")
		if err != nil {
			return "", err
		}
		return s.send(ctx, "send", number)
	}})
}

// http.TimeoutHandler moves the handler to a goroutine of its own.
func TestTimeoutHandlerInsideTheGuardPasses(t *testing.T) {
	t.Parallel()
	wrap := func(h http.Handler) http.Handler { return http.TimeoutHandler(h, time.Minute, "too slow") }
	soundCheck(t, soundCase{effects: 1, telling: []string{"freeze"}, wrap: wrap, steps: soundPayout})
}

// soundCase is a guarded route with a table of payouts and a bank.
type soundCase struct {
	// steps is the handler, and returns the body of its answer.
	steps func(context.Context, soundService) (string, error)
	// started is called as each process starts.
	started func(soundService) error
	wrap    func(http.Handler) http.Handler
	noRerun bool

	keys payoncetest.Keys
	// byURL reaches the bank through a socket.
	byURL bool
	// effects is how many transfers the bank has made by the final answer.
	effects int
	// telling are the families of faults in which the case is most likely to go wrong.
	telling []string
}

func soundCheck(t *testing.T, c soundCase) {
	t.Helper()
	test := c.test()
	if *soundFull {
		test.Skip = nil
	}
	payoncetest.Crash(t, test)
}

// test has the telling families only.
func (c soundCase) test() payoncetest.Test {
	families := []string{"crash", "lost", "conflict", "freeze", "resumed", "respelled"}
	return payoncetest.Test{
		Setup: func(ctx context.Context, pool *pgxpool.Pool) error {
			_, err := pool.Exec(ctx, `CREATE TABLE payouts (id text PRIMARY KEY, number serial)`)
			return err
		},
		App:     c.app,
		Request: httptest.NewRequest(http.MethodPost, "/payouts", strings.NewReader(`{"amount":1250}`)),
		Skip:    slices.DeleteFunc(families, func(name string) bool { return slices.Contains(c.telling, name) }),
		Check: func(_ context.Context, end payoncetest.End) error {
			if got := end.Provider("bank").Effects(); got != c.effects {
				return fmt.Errorf("the bank has made %d transfers, not %d", got, c.effects)
			}
			return nil
		},
	}
}

func (c soundCase) app(p *payoncetest.Process) (http.Handler, error) {
	s := soundConnect(p, payoncetest.Provider{Name: "bank", Fake: soundNewBank, Keys: c.keys}, c.byURL)
	if c.started != nil {
		if err := c.started(s); err != nil {
			return nil, err
		}
	}
	var handler http.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := c.steps(r.Context(), s)
		if err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		w.WriteHeader(http.StatusCreated)
		_, _ = io.WriteString(w, body)
	})
	if c.wrap != nil {
		handler = c.wrap(handler)
	}
	// The long lease keeps a frozen attempt from giving up by itself on a slow machine.
	guard, err := httpguard.New(httpguard.Config{
		Store: p.Store, Scope: httpguard.SingleTenant, Rerun: !c.noRerun, Resume: !c.noRerun, Lease: time.Minute,
	})
	if err != nil {
		return nil, err
	}
	return guard(handler), nil
}

// soundService is what a handler has to work with.
type soundService struct {
	process *payoncetest.Process
	bank    payoncetest.Provider
	client  *http.Client
	url     string
}

func soundConnect(p *payoncetest.Process, bank payoncetest.Provider, byURL bool) soundService {
	if !byURL {
		return soundService{p, bank, p.Client(bank), "http://bank.invalid"}
	}
	// On a connection that it has used before, net/http would repeat a keyed call by itself.
	return soundService{p, bank, &http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: time.Minute}, p.URL(bank)}
}

func (s soundService) call(ctx context.Context, method, key, body string) (transfer string, replayed bool, _ error) {
	request, err := http.NewRequestWithContext(ctx, method, s.url+"/transfers?reference="+url.QueryEscape(key), strings.NewReader(body))
	if err != nil {
		return "", false, err
	}
	request.Header.Set("Idempotency-Key", key)
	request.GetBody = nil // or net/http could repeat the call
	reply, err := s.client.Do(request)
	if err != nil {
		return "", false, err
	}
	defer reply.Body.Close()
	if reply.StatusCode != http.StatusOK {
		return "", false, fmt.Errorf("%w: the bank answered %d", attempt.ErrInDoubt, reply.StatusCode)
	}
	got, err := io.ReadAll(reply.Body)
	return string(got), reply.Header.Get("Idempotent-Replayed") == "true", err
}

func (s soundService) send(ctx context.Context, step, order string) (string, error) {
	return attempt.Step(ctx, step, func(ctx context.Context, key string) (string, error) {
		transfer, _, err := s.call(ctx, http.MethodPost, key, order)
		return transfer, err
	})
}

// soundReserve adds a payout, and returns one of its columns.
func soundReserve(ctx context.Context, column string) (string, error) {
	return attempt.StepTx(ctx, "reserve", pgx.TxOptions{}, func(ctx context.Context, tx pgx.Tx) (value string, err error) {
		err = tx.QueryRow(ctx, `INSERT INTO payouts (id) VALUES ($1) RETURNING `+column+`::text`, rand.Text()).Scan(&value)
		return value, err
	})
}

func soundPayout(ctx context.Context, s soundService) (string, error) {
	id, err := soundReserve(ctx, "id")
	if err != nil {
		return "", err
	}
	return s.send(ctx, "send", id)
}

// soundNewBank makes a transfer for each POST, and finds it by its reference.
func soundNewBank() http.Handler {
	transfers := map[string]string{}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		reference := r.URL.Query().Get("reference")
		if r.Method == http.MethodPost {
			transfers[reference] = "tr_" + rand.Text()
		}
		_, _ = io.WriteString(w, transfers[reference])
	})
}
