package main

import (
	"context"
	"encoding/base64"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/require"

	"github.com/payonce/payonce/examples/tutorial/bank"
	"github.com/payonce/payonce/internal/testsupport/launch"
	"github.com/payonce/payonce/payoncetest"
)

// The earlier stages are tested here too, which saves linking a test binary for each.
func TestEachStageDoesWhatTheTutorialSays(t *testing.T) {
	t.Parallel()
	programs := buildStages(t)

	t.Run("the plain handler pays again on a retry", func(t *testing.T) {
		s := startStage(t, filepath.Join(programs, "plain"))
		s.hangUp()
		s.requireAnswer(http.StatusCreated, "tr_")
		require.EqualValues(t, 2, s.transfers.Load())
	})
	t.Run("the guarded one pays once", func(t *testing.T) {
		s := startStage(t, filepath.Join(programs, "guarded"))
		s.hangUp()
		require.Equal(t, "true", s.requireAnswer(http.StatusCreated, "tr_").Get("Idempotent-Replayed"))
		require.EqualValues(t, 1, s.transfers.Load())
	})
	t.Run("a crash leaves the guarded one unknown", func(t *testing.T) {
		s := startStage(t, filepath.Join(programs, "guarded"))
		s.crash()
		s.requireAnswer(http.StatusInternalServerError, "idempotency_outcome_unknown")
		require.EqualValues(t, 1, s.transfers.Load())
	})
	t.Run("the resumable one finishes without its client", func(t *testing.T) {
		s := startStage(t, filepath.Join(programs, "resumable"))
		s.crash()
		require.Eventually(t, func() (settled bool) {
			err := s.pool.QueryRow(t.Context(), `SELECT count(*) = 1 AND count(transfer) = 1 FROM payouts`).Scan(&settled)
			return err == nil && settled
		}, time.Minute, 20*time.Millisecond)
		require.Equal(t, "true", s.requireAnswer(http.StatusCreated, "tr_").Get("Idempotent-Replayed"))
		require.EqualValues(t, 1, s.transfers.Load())
	})
}

// The tutorial shows this file once.
func TestGuardingLeavesTheHandlerAsItWas(t *testing.T) {
	plain, err := os.ReadFile("../plain/payout.go")
	require.NoError(t, err)
	guarded, err := os.ReadFile("../guarded/payout.go")
	require.NoError(t, err)
	require.Equal(t, string(plain), string(guarded))
}

// buildStages follows the test's own -race, so that the compiled packages are shared.
func buildStages(t *testing.T) (dir string) {
	dir = t.TempDir()
	args := []string{"build", "-buildvcs=false", "-ldflags=-s -w", "-o", dir}
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		args = append(args, "-race")
	}
	out, err := exec.Command("go", append(args, "../plain", "../guarded", ".")...).CombinedOutput()
	require.NoError(t, err, "%s", out)
	return dir
}

// stage is one of the programs, with a bank that holds back its first answer until answer is closed.
type stage struct {
	t                       *testing.T
	program, addr, bankAddr string
	process                 *launch.Process
	pool                    *pgxpool.Pool
	transfers               atomic.Int64
	paid, answer            chan struct{}
}

func startStage(t *testing.T, program string) *stage {
	t.Parallel()
	s := &stage{t: t, program: program, pool: payoncetest.Database(t), paid: make(chan struct{}), answer: make(chan struct{})}
	server := httptest.NewServer(bank.Handler(func(string, int64) {
		if s.transfers.Add(1) == 1 {
			close(s.paid)
			select {
			case <-s.answer:
			case <-t.Context().Done():
			}
		}
	}))
	t.Cleanup(server.Close)
	s.bankAddr = server.Listener.Addr().String()
	s.start()
	return s
}

func (s *stage) start() {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(s.t, err)
	s.addr = free.Addr().String()
	require.NoError(s.t, free.Close())

	s.process, err = launch.Start(s.t.Context(), launch.Config{Program: s.program, Stderr: s.t.Output(), Env: []string{
		"ADDR=" + s.addr, "BANK_ADDR=" + s.bankAddr, "DATABASE_URL=" + s.pool.Config().ConnString(),
		"PAYONCE_ENCRYPTION_KEYS=" + base64.StdEncoding.EncodeToString([]byte(strings.Repeat("k", 32))),
	}})
	require.NoError(s.t, err)
	s.t.Cleanup(s.process.Kill)
	require.NoError(s.t, s.process.Await(s.t.Context(), func() error {
		conn, err := net.Dial("tcp", s.addr)
		if err != nil {
			return err
		}
		return conn.Close()
	}))
}

func (s *stage) post(ctx context.Context) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://"+s.addr+"/v1/payouts", strings.NewReader(`{"amount":1250}`))
	require.NoError(s.t, err)
	request.Header.Set("Idempotency-Key", "key-1")
	return http.DefaultClient.Do(request)
}

// leaveOncePaid sends the payout, and hangs up when the bank has paid it.
func (s *stage) leaveOncePaid() {
	ctx, cancel := context.WithTimeout(s.t.Context(), time.Minute)
	defer cancel()
	go func() {
		select {
		case <-s.paid:
			cancel()
		case <-ctx.Done():
		}
	}()
	_, err := s.post(ctx) //nolint:bodyclose // there is no response
	require.ErrorIs(s.t, err, context.Canceled)
}

func (s *stage) hangUp() {
	s.leaveOncePaid()
	close(s.answer)
}

// crash kills the program during the bank's call, and starts it again with the lease already over.
func (s *stage) crash() {
	s.leaveOncePaid()
	s.process.Kill()
	_, err := s.pool.Exec(s.t.Context(), `UPDATE payonce.idempotency_records SET lease_until = now(); DELETE FROM payonce.idempotency_leases`)
	require.NoError(s.t, err)
	s.start()
}

func (s *stage) requireAnswer(status int, text string) http.Header {
	response, err := s.post(s.t.Context())
	require.NoError(s.t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(s.t, err)
	require.Equal(s.t, status, response.StatusCode, "%s", body)
	require.Contains(s.t, string(body), text)
	return response.Header
}
