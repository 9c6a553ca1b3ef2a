package demo

import (
	"cmp"
	"context"
	"net"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payonce/payonce/internal/testsupport/launch"
	"github.com/payonce/payonce/internal/testsupport/testenv"
)

// TestMain lets the test binary stand in for the program, so that -race covers its children too.
func TestMain(m *testing.M) {
	if len(os.Args) > 1 && !strings.HasPrefix(os.Args[1], "-") {
		os.Exit(Run(os.Args[1:]))
	}
	testenv.Main(m)
}

func program(t *testing.T, env []string, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	t.Cleanup(cancel)
	self, err := os.Executable()
	require.NoError(t, err)
	cmd := exec.CommandContext(ctx, self, args...)
	cmd.Env = append(append(os.Environ(), "ADDR=", "GORACE=atexit_sleep_ms=0"), env...)
	return cmd
}

// start runs the program until it has printed marker, and returns what it printed.
func start(t *testing.T, marker string, args ...string) (*launch.Process, string) {
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	t.Cleanup(cancel)
	var out strings.Builder
	running, err := launch.Start(ctx, launch.Config{
		Args: args, Stderr: t.Output(),
		Env: []string{"ADDR=", "GORACE=atexit_sleep_ms=0", "DATABASE_URL=", "REDIS_URL="},
		IsReady: func(line string) bool {
			out.WriteString(line + "\n")
			return strings.Contains(line, marker)
		},
	})
	require.NoError(t, err)
	t.Cleanup(running.Kill)
	if _, err := running.Ready(ctx); err != nil {
		running.Kill() // so that it writes no more to out
		t.Fatalf("it never printed %q: %v\n%s", marker, err, &out)
	}
	return running, out.String()
}

// listening returns those of the program's own addresses, as it printed them, that are still up.
func listening(t *testing.T, out string) (up []string) {
	addrs := regexp.MustCompile(`(?m), at \S*(127\.0\.0\.1:\d+)`).FindAllStringSubmatch(out, -1)
	require.GreaterOrEqual(t, len(addrs), 6, out)
	for _, addr := range addrs {
		if conn, err := net.Dial("tcp", addr[1]); err == nil {
			conn.Close()
			up = append(up, addr[1])
		}
	}
	return up
}

func TestDemoPlaysEverySceneAndLeavesGivenServersAsTheyWere(t *testing.T) {
	t.Parallel()
	url, redis := testenv.OwnDatabaseURL(t), testenv.OwnRedis(t)
	pool, rdb := testenv.Pool(t, url), redis.Client()
	defer rdb.Close()
	_, err := pool.Exec(t.Context(), `CREATE TABLE mine AS SELECT 1 AS n`)
	require.NoError(t, err)
	require.NoError(t, rdb.Set(t.Context(), "mine", "kept", 0).Err())

	out, err := program(t, []string{"DATABASE_URL=" + url, "REDIS_URL=" + redis.URL()}, "demo").CombinedOutput()
	require.NoError(t, err, "%s", out)
	require.NotContains(t, string(out), "DATA RACE")
	for _, sc := range scenes() {
		require.Contains(t, string(out), "["+sc.name+"]")
	}
	require.Regexp(t, `transfers( +15){3}\n.*paid out( +17650){3}\n.*captured( +3750){3}\n.*refunded( +1200){3}\n.*books agree`, string(out))

	var rows, leftovers int
	made := regexp.MustCompile(`a new database, (\w+),`).FindSubmatch(out)
	require.NoError(t, pool.QueryRow(t.Context(), `SELECT (SELECT count(*) FROM mine),
		(SELECT count(*) FROM pg_database WHERE datname = $1) +
		(SELECT count(*) FROM pg_namespace WHERE nspname IN ('payonce', 'ledger', 'app'))`, string(made[1])).Scan(&rows, &leftovers))
	require.Equal(t, 1, rows)
	require.Zero(t, leftovers)
	require.Equal(t, "kept", rdb.Get(t.Context(), "mine").Val())
}

func TestPickedSceneRunsOnMiniredisWhenThereIsNoRedisServer(t *testing.T) {
	t.Parallel()
	env := []string{"DATABASE_URL=" + testenv.OwnDatabaseURL(t), "REDIS_URL=", "PATH=" + t.TempDir()}
	out, err := program(t, env, "demo", "crash").CombinedOutput()
	require.NoError(t, err, "%s", out)
	require.Contains(t, string(out), "embedded miniredis")
	require.Regexp(t, `transfers( +1){3}\n`, string(out))
}

func TestUnknownSceneFailsAndListsTheScenes(t *testing.T) {
	t.Parallel()
	out, err := program(t, nil, "demo", "crsh").CombinedOutput()
	require.EqualError(t, err, "exit status 1")
	require.Regexp(t, `^payouts: there is no scene "crsh"\n(?s:.*)\n  crash `, string(out))
}

func TestCtrlCInASceneLeavesNothingRunning(t *testing.T) {
	t.Parallel()
	running, out := start(t, "takes over", "demo", "crash", "crash", "crash")
	require.NoError(t, running.Signal(syscall.SIGINT))
	require.EqualError(t, running.Wait(), "exit status 130")
	require.Empty(t, listening(t, out))
}

func TestServePrintsCurlLinesThatWorkAndAConsoleWithIncidents(t *testing.T) {
	t.Parallel()
	running, out := start(t, "/open?", "serve")
	require.Len(t, listening(t, out), 6)
	lines := regexp.MustCompile(`(?m)^curl .*`).FindAllString(out, -1)
	require.Len(t, lines, 14)
	const ownTransfer = `"tr_7"` // the incidents have had six
	var payment string           // the newest id that was printed, as a reader would copy it
	for _, try := range []struct{ line, want string }{
		{lines[0], `201 Created(?s:.*)"transfer_id":` + ownTransfer},
		{lines[0], `Idempotent-Replayed: true(?s:.*)"transfer_id":` + ownTransfer},
		{lines[1], `idempotency_key_reused`},
		{lines[2], `payout_declined`},
		{lines[3], `"amount":998750`},
		{lines[4], `\{"id":` + ownTransfer + `[^{]*\}\]`},
		{lines[5], `201 Created(?s:.*)"amount":1250`},
		{lines[3], `"amount":1000000`},
		{lines[6], `"state":"authorized"`},
		{lines[7], `202 Accepted`},
		{lines[9], `"state":"captured"`},
		{lines[8], `"refunding":400`},
		{lines[9], `"refunded":400`},
		{lines[10], `"state":"finished".*tr_7`},
		{lines[11], `"state":"canceled"`},
		{lines[12], `201 Created(?s:.*)"status":"paid"`},
		{lines[13], `(?s)payonce_outbox_\w+_total\{.*payonce_requests_total\{.*payonce_webhook_\w+_total\{`},
	} {
		// Repeated, since workers and webhooks take a moment.
		require.EventuallyWithT(t, func(c *assert.CollectT) {
			curl := exec.Command("sh", "-c", try.line)
			curl.Env = append(os.Environ(), "no_proxy=127.0.0.1", "PAYMENT="+payment)
			got, err := curl.CombinedOutput()
			require.NoError(c, err, "%s", got)
			require.Regexp(c, try.want, string(got))
			payment = cmp.Or(string(regexp.MustCompile(`pay_[a-z2-7]{16}`).Find(got)), payment)
		}, 40*time.Second, 100*time.Millisecond)
	}
	findIncidents(t, out)

	logPath := regexp.MustCompile(`Its log +(.*)`).FindStringSubmatch(out)[1]
	log, err := os.ReadFile(logPath)
	require.NoError(t, err)
	require.Contains(t, string(log), "provider: status 503", "the retries are logged there, and not on the terminal")
	require.NoError(t, running.Signal(syscall.SIGINT))
	require.NoError(t, running.Wait())
	require.NoFileExists(t, logPath)
	require.Empty(t, listening(t, out))
}
