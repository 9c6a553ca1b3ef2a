package resume_test

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/gin-gonic/gin"
	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/payonce/payonce/attempt"
	"github.com/payonce/payonce/encryption"
	"github.com/payonce/payonce/httpguard"
	"github.com/payonce/payonce/internal/private"
	"github.com/payonce/payonce/internal/schedule"
	"github.com/payonce/payonce/internal/testsupport/apitest"
	"github.com/payonce/payonce/middleware"
	"github.com/payonce/payonce/resume"
)

func TestMain(m *testing.M) { apitest.Main(m) }

const (
	route         = "POST /pay"
	savedRequests = `SELECT count(*) FROM payonce.idempotency_resumes WHERE request IS NOT NULL`
)

type request = apitest.Request

// rig is a world with a ledger and a provider that de-duplicates by key.
type rig struct {
	*apitest.World
	onGin   bool
	keyring *encryption.Keyring

	mu        sync.Mutex
	down      bool
	transfers map[string]int // calls, by downstream key
}

func newRig(t *testing.T) *rig {
	keyring, err := encryption.NewKeyring(bytes.Repeat([]byte{7}, 32))
	require.NoError(t, err)
	r := &rig{World: apitest.New(t), keyring: keyring, transfers: map[string]int{}}
	r.Exec(`CREATE TABLE ledger (step text, caller text, body text)`)
	return r
}

func onBothAdapters(t *testing.T, test func(t *testing.T, r *rig)) {
	t.Parallel()
	for name, onGin := range map[string]bool{"Gin": true, "net/http": false} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.onGin = onGin
			test(t, r)
		})
	}
}

func (r *rig) setDown(down bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.down = down
}

// send pays even while the provider is down. Only the reply is lost.
func (r *rig) send(_ context.Context, key string) (string, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.transfers[key]++
	if r.down {
		return "", context.DeadlineExceeded
	}
	return "tr_" + key, nil
}

func (r *rig) paid() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.transfers)
}

func (r *rig) booked(step string) int {
	return r.Int(`SELECT count(*) FROM ledger WHERE step = $1`, step)
}

type callerKey struct{}

func caller(r *http.Request) string {
	name, _ := r.Context().Value(callerKey{}).(string)
	return name
}

// authenticate takes the User header for a credential.
func authenticate(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name, resumed := resume.Caller(r.Context())
		if !resumed {
			name = r.Header.Get("User")
		}
		if name == "" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		next.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), callerKey{}, name)))
	})
}

// payout reserves, sends and settles.
func (r *rig) payout(w http.ResponseWriter, req *http.Request) {
	body, err := io.ReadAll(req.Body)
	book := func(step string) error {
		_, err := attempt.StepTx(req.Context(), step, pgx.TxOptions{}, func(ctx context.Context, tx pgx.Tx) (bool, error) {
			_, err := tx.Exec(ctx, `INSERT INTO ledger VALUES ($1, $2, $3)`, step, caller(req), string(body))
			return true, err
		})
		return err
	}
	var transfer string
	if err == nil {
		err = book("reserve")
	}
	if err == nil {
		transfer, err = attempt.Step(req.Context(), "send", r.send)
	}
	if err == nil {
		err = book("settle")
	}
	if err != nil {
		w.WriteHeader(http.StatusServiceUnavailable)
		return
	}
	w.Header().Set("Location", "/transfers/"+transfer)
	w.WriteHeader(http.StatusCreated)
	_, _ = fmt.Fprint(w, transfer)
}

// setup describes one instance. The zero value resumes payouts on /pay and /refund.
type setup struct {
	apitest.Options
	guard   func(*httpguard.Config)
	handler http.HandlerFunc
	// outer replaces authenticate.
	outer func(http.Handler) http.Handler
}

type instance struct {
	*apitest.API
	router http.Handler
	tries  chan resume.Observation
}

func (r *rig) start(s setup) *instance {
	in := &instance{tries: make(chan resume.Observation, 10_000)}
	s.Records.Keyring = cmp.Or(s.Records.Keyring, r.keyring)
	if s.handler == nil {
		s.handler = r.payout
	}
	if s.outer == nil {
		s.outer = authenticate
	}
	in.API = r.StartRouter(s.Options, func(cfg httpguard.Config) http.Handler {
		cfg.Scope, cfg.Rerun, cfg.Resume = caller, true, true
		if s.guard != nil {
			s.guard(&cfg)
		}
		in.router = s.outer(r.mount(cfg, func(w http.ResponseWriter, req *http.Request) {
			r.Runs.Add(1)
			s.handler(w, req)
		}))
		return in.router
	})
	return in
}

func (r *rig) mount(cfg httpguard.Config, handler http.HandlerFunc) http.Handler {
	if r.onGin {
		ginCfg := apitest.ForGin(cfg)
		idempotent, err := middleware.New(ginCfg)
		require.NoError(r.T, err)
		status, err := middleware.Status(ginCfg)
		require.NoError(r.T, err)
		router := gin.New()
		router.POST("/pay", idempotent, gin.WrapF(handler))
		router.POST("/refund", idempotent, gin.WrapF(handler))
		router.Any("/requests", status)
		return router
	}
	guard, err := httpguard.New(cfg)
	require.NoError(r.T, err)
	status, err := httpguard.Status(cfg)
	require.NoError(r.T, err)
	mux := http.NewServeMux()
	mux.Handle("POST /pay", guard(handler))
	mux.Handle("POST /refund", guard(handler))
	mux.Handle("/requests", status)
	return mux
}

// resume starts a resumer that is quick, unless cfg says otherwise.
func (in *instance) resume(t *testing.T, cfg resume.Config) *resume.Resumer {
	if cfg.Routes == nil {
		cfg.Routes = []string{route}
	}
	cfg.Interval, cfg.Backoff = cmp.Or(cfg.Interval, 20*time.Millisecond), cmp.Or(cfg.Backoff, 20*time.Millisecond)
	cfg.Logger = in.Logger
	cfg.Observe = func(_ context.Context, seen resume.Observation) { in.tries <- seen }
	resumer, err := resume.Start(in.Store, in.router, cfg)
	require.NoError(t, err)
	t.Cleanup(resumer.Close)
	return resumer
}

// await returns the next try with the given outcome.
func (in *instance) await(t *testing.T, outcome resume.Outcome) resume.Observation {
	t.Helper()
	for range 50 {
		if seen := apitest.Receive(t, in.tries); seen.Outcome == outcome {
			return seen
		}
	}
	t.Fatalf("no try ended as %s:\n%s", outcome, in.Log())
	return resume.Observation{}
}

// abandon leaves payouts half done, as when the provider times out and the clients go away.
func (r *rig) abandon(requests ...request) {
	r.setDown(true)
	in := r.start(setup{})
	for _, req := range requests {
		in.Do(req).RequireFresh(r.T, 503)
	}
	r.setDown(false)
}

// due is what a resumer and a reconciler with these settings would try now.
func (r *rig) due(backoff, quiet time.Duration) []schedule.Due {
	routes := []string{route}
	due, err := private.Of(r.Store).Due(r.T.Context(), schedule.Query{Resume: routes, Reconcile: routes, Backoff: backoff, Quiet: quiet})
	require.NoError(r.T, err)
	return due
}

// age moves every record's past further into the past.
func (r *rig) age(by time.Duration) {
	r.Exec(`UPDATE payonce.idempotency_records SET updated_at = updated_at - $1::bigint * interval '1 ms',
		lease_until = lease_until - $1::bigint * interval '1 ms', rerun_until = rerun_until - $1::bigint * interval '1 ms'`, by.Milliseconds())
	r.Exec(`UPDATE payonce.idempotency_resumes SET tried_at = tried_at - $1::bigint * interval '1 ms',
		held_until = held_until - $1::bigint * interval '1 ms'`, by.Milliseconds())
	r.Exec(`UPDATE payonce.idempotency_leases SET lease_until = lease_until - $1::bigint * interval '1 ms'`, by.Milliseconds())
}
