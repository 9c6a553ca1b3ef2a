package cluster

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"log"
	"log/slog"
	"net"
	"net/http"
	"os"
	"runtime/debug"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"

	"github.com/payonce/payonce/encryption"
	"github.com/payonce/payonce/internal/testsupport/launch"
	"github.com/payonce/payonce/internal/testsupport/servers"
	"github.com/payonce/payonce/lock"
	"github.com/payonce/payonce/records"
)

const (
	specVariable = "PAYONCE_CHAOS_NODE"
	readyLine    = "ready"
	socketFD     = 3 // the first of launch.Config.Files
	// bootTimeout outlasts a string of Postgres faults on a busy machine.
	bootTimeout = 10 * time.Minute
)

// spec is what the harness tells a process.
type spec struct {
	Config
	App, Node, Redis string
	Postgres         []string
	Settings         map[string]string
}

// App builds what an API process serves. Postgres may fail at any moment, so an App that
// returns an error is called again.
type App func(ctx context.Context, env Env) (http.Handler, error)

// Env is an API process's surroundings.
type Env struct {
	Node     string
	Lease    time.Duration
	Settings map[string]string
	Pool     *pgxpool.Pool
	// Store has a keyring, the same in every process, so routes may be resumed.
	Store  *records.Store
	Locker *lock.Redis
}

// Count adds one to a count in [Cluster.Counts]. It is unbuffered, so a kill loses none.
func (Env) Count(name string) { fmt.Println(name) }

// Main returns at once in the harness. In an API process it serves, and never returns.
func Main(apps map[string]App) {
	encoded, isNode := os.LookupEnv(specVariable)
	if !isNode {
		return
	}
	go func() {
		launch.AwaitParent()
		os.Exit(0)
	}()
	err := serve(context.Background(), encoded, apps)
	fmt.Fprintln(os.Stderr, "API process:", err)
	os.Exit(1)
}

func serve(ctx context.Context, encoded string, apps map[string]App) error {
	var s spec
	if err := json.Unmarshal([]byte(encoded), &s); err != nil {
		return err
	}
	app, ok := apps[s.App]
	if !ok {
		return fmt.Errorf("no app is named %q", s.App)
	}
	logging.Disable()
	log.SetPrefix(s.Node + " ")
	if !s.Verbose {
		slog.SetDefault(slog.New(slog.DiscardHandler))
	}
	pool, err := pgxpool.New(ctx, servers.WritableURL(s.Postgres)+"&pool_max_conns=8")
	if err != nil {
		return err
	}
	env := Env{
		Node: s.Node, Lease: s.Lease, Settings: s.Settings, Pool: pool,
		Locker: lock.NewRedis(redis.NewClient(&redis.Options{Addr: s.Redis}), lock.Config{}),
	}
	handler, err := boot(ctx, app, env)
	if err != nil {
		return err
	}
	listener, err := net.FileListener(os.NewFile(socketFD, "listener"))
	if err != nil {
		return err
	}
	fmt.Println(readyLine)
	return http.Serve(listener, ExitOnPanic(handler))
}

func boot(ctx context.Context, app App, env Env) (handler http.Handler, err error) {
	keyring, err := encryption.NewKeyring(bytes.Repeat([]byte{1}, 32))
	if err != nil {
		return nil, err
	}
	for deadline := time.Now().Add(bootTimeout); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		if env.Store == nil {
			if env.Store, err = records.Open(ctx, env.Pool, records.Config{Keyring: keyring}); err != nil {
				continue
			}
		}
		if handler, err = app(ctx, env); err == nil {
			break
		}
	}
	return handler, err
}

// ExitOnPanic fails the run. net/http would make a panic look like one more broken connection, and
// a resumer like one more failed try. What an [App] returns is wrapped in it already.
func ExitOnPanic(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		defer func() {
			if cause := recover(); cause != nil {
				fmt.Fprintf(os.Stderr, "panic: %v\n%s", cause, debug.Stack())
				os.Exit(2)
			}
		}()
		next.ServeHTTP(w, r)
	})
}
