package split

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/require"

	"github.com/payonce/payonce/attempt"
	"github.com/payonce/payonce/encryption"
	"github.com/payonce/payonce/internal/testsupport/apitest"
	"github.com/payonce/payonce/internal/testsupport/servers"
	"github.com/payonce/payonce/internal/testsupport/testenv"
	"github.com/payonce/payonce/lock"
)

func TestMain(m *testing.M) { apitest.Main(m) }

func TestOneDatabaseFailsWhileTheOtherIsServed(t *testing.T) {
	t.Parallel()
	for name, restart := range map[string]bool{"in one process": false, "in a process that starts meanwhile": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			api, stop := w.start()
			for _, user := range []string{"alice", "bob"} {
				awaitServed(t, api, user)
			}

			// Bob's database crashes after the provider has paid, and before the books say so.
			const caught = 3
			var replies []func() apitest.Reply
			for i := range caught {
				replies = append(replies, api.Go(payout("bob", fmt.Sprint("caught-", i), slowAnswer)))
				w.provider.slow.Entered()
			}
			w.westServer.Crash()
			w.provider.slow.Open()
			for _, reply := range replies {
				reply().RequireNotFinal(t)
			}
			if restart {
				stop()
				api, _ = w.start()
				awaitServed(t, api, "alice")
			}

			refused := api.Do(payout("bob", "refused", "")).RequireNotFinal(t)
			require.Equal(t, http.StatusServiceUnavailable, refused.Status)
			api.Do(payout("alice", "meanwhile", "")).RequireFresh(t, http.StatusCreated)
			api.Do(payout("alice", "resumed", lostAnswer)).RequireNotFinal(t)
			requireFinished(t, w.east, "alice", 3)

			require.NoError(t, w.westServer.Restart(t.Context()))
			w.west.Pool.Reset()
			requireFinished(t, w.west, "bob", 1+caught)
			late := api.Do(payout("bob", "caught-0", slowAnswer))
			require.Equal(t, http.StatusCreated, late.Status)
			require.True(t, late.Replayed())

			api.Do(payout("bob", "refused", "")).RequireFresh(t, http.StatusCreated)
			requireFinished(t, w.west, "bob", 2+caught)
			requireFinished(t, w.east, "alice", 3)
			require.Equal(t, 3+2+caught, w.provider.transfers())
		})
	}
}

func payout(user, key, trouble string) apitest.Request {
	return apitest.Request{Key: key, Path: "/v1/payouts?trouble=" + trouble, Header: http.Header{"User": {user}}}
}

// awaitServed makes one payout, as soon as the user's database has been opened.
func awaitServed(t *testing.T, api *apitest.API, user string) {
	t.Helper()
	apitest.Eventually(t, "a first payout", func() bool { return api.Do(payout(user, "first", "")).Status == http.StatusCreated })
}

// requireFinished waits until the database holds that many payouts, all of them the user's and booked once.
func requireFinished(t *testing.T, db *apitest.World, user string, payouts int) {
	t.Helper()
	apitest.Eventually(t, "the payouts to finish", func() bool {
		return db.Int(`SELECT count(*) FROM payonce.idempotency_records WHERE state = 'finished' AND scope = $1`, user) == payouts
	})
	require.Equal(t, payouts, db.Int(`SELECT count(*) FROM payonce.idempotency_records`))
	for _, step := range []string{"reserve", "settle"} {
		require.Equal(t, payouts, db.Int(`SELECT count(*) FROM ledger WHERE step = $1`, step), step)
	}
}

// world has alice in the database east, and bob in west, which is on a server of its own.
type world struct {
	t          *testing.T
	east, west *apitest.World
	westServer *servers.Postgres
	provider   *provider
}

func newWorld(t *testing.T) *world {
	server, err := servers.StartPostgres(t.Context(), servers.PostgresConfig{})
	require.NoError(t, err)
	t.Cleanup(server.Stop)
	w := &world{
		t: t, east: apitest.Serial(t), west: apitest.At(t, server.URL()), westServer: server,
		provider: &provider{slow: apitest.NewGate(t), paid: map[string]int{}},
	}
	for _, db := range []*apitest.World{w.east, w.west} {
		db.Exec(`CREATE TABLE ledger (step text NOT NULL)`)
	}
	return w
}

// start stands for one process.
func (w *world) start() (api *apitest.API, stop func()) {
	t := w.t
	keyring, err := encryption.NewKeyring(bytes.Repeat([]byte{1}, 32))
	require.NoError(t, err)
	locker := lock.NewRedis(testenv.Redis(t), lock.Config{Prefix: rand.Text() + ":", Timeout: apitest.Patient})
	t.Cleanup(locker.Close)
	router := &Router{
		Pools:        map[string]*pgxpool.Pool{"east": testenv.Pool(t, w.east.URL), "west": testenv.Pool(t, w.west.URL)},
		Home:         func(scope string) string { return map[string]string{"alice": "east", "bob": "west"}[scope] },
		Authenticate: func(r *http.Request) string { return r.Header.Get("User") },
		Payouts:      func(*pgxpool.Pool) http.Handler { return http.HandlerFunc(w.pay) },
		Locker:       locker, Keyring: keyring, Lease: 2 * apitest.Lease,
	}
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { router.Run(ctx) })
	server := httptest.NewServer(router)
	stop = func() {
		server.Close()
		cancel()
		running.Wait()
	}
	t.Cleanup(stop)
	return apitest.Remote(t, server.URL), stop
}

func (w *world) pay(res http.ResponseWriter, r *http.Request) {
	book := func(step string) error {
		_, err := attempt.StepTx(r.Context(), step, pgx.TxOptions{}, func(ctx context.Context, tx pgx.Tx) (bool, error) {
			_, err := tx.Exec(ctx, `INSERT INTO ledger VALUES ($1)`, step)
			return true, err
		})
		return err
	}
	err := book("reserve")
	if err == nil {
		_, err = attempt.StepOnce(r.Context(), "send", w.provider.call(r.URL.Query().Get("trouble")))
	}
	if err == nil {
		err = book("settle")
	}
	if err != nil {
		http.Error(res, err.Error(), http.StatusBadGateway)
		return
	}
	res.WriteHeader(http.StatusCreated)
}

// What may go wrong once the provider has paid.
const slowAnswer, lostAnswer = "slow", "lost"

// provider pays whenever it is asked, so a second call would show.
type provider struct {
	slow *apitest.Gate

	mu   sync.Mutex
	paid map[string]int
}

func (p *provider) call(trouble string) attempt.Once[bool] {
	return attempt.Once[bool]{
		Do: func(ctx context.Context, key string) (bool, error) {
			p.mu.Lock()
			p.paid[key]++
			p.mu.Unlock()
			switch trouble {
			case slowAnswer:
				p.slow.Pass(ctx)
			case lostAnswer:
				return false, errors.New("the connection broke")
			}
			return true, nil
		},
		Find: func(_ context.Context, key string) (bool, bool, error) {
			p.mu.Lock()
			defer p.mu.Unlock()
			return true, p.paid[key] > 0, nil
		},
	}
}

func (p *provider) transfers() (n int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, times := range p.paid {
		n += times
	}
	return n
}
