package payouts

import (
	"context"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/payonce/payonce/e2e/chaos"
	"github.com/payonce/payonce/e2e/chaos/checker"
	"github.com/payonce/payonce/e2e/chaos/cluster"
)

const lease = 500 * time.Millisecond

func TestMain(m *testing.M) {
	chaos.Main(Workload(), Unguarded(), unencrypted())
	os.Exit(m.Run())
}

func bounded(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	t.Cleanup(cancel)
	return ctx
}

func TestPayoutsSurviveEveryKindOfFault(t *testing.T) {
	t.Parallel()
	report, err := chaos.Run(bounded(t), Workload(), chaos.Config{
		Config: cluster.Config{Lease: lease, Hurry: true}, Seed: 1, Operations: 400, Faults: 16, Clients: 36,
	})
	require.NoError(t, err)
	t.Log("\n", report)
	require.NoError(t, report.Err())
	require.Len(t, report.Faults, 16)
	require.GreaterOrEqual(t, report.Counts[settledFinished], report.Counts[leftListed])
}

func TestTheCheckerSeesAnUnguardedRoutePayTwice(t *testing.T) {
	t.Parallel()
	report, err := chaos.Run(bounded(t), Unguarded(), chaos.Config{
		Config: cluster.Config{Lease: lease}, Seed: 1, Operations: 30, Faults: 1, Clients: 3, Kinds: []string{"answer-lost"},
	})
	require.NoError(t, err)
	require.ErrorIs(t, report.Err(), chaos.ErrViolated)
	for _, rule := range []checker.Rule{checker.PaidOnce, checker.OneAnswer, checker.LedgerBalances} {
		require.Contains(t, strings.Join(report.Violations, "\n"), string(rule))
	}
	require.Greater(t, report.Counts["transfers"], report.Operations)
}
