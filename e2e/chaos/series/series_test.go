package series

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/payonce/payonce/e2e/chaos"
	"github.com/payonce/payonce/e2e/chaos/faults"
)

var size = Size{Workload: "payouts", Operations: 100, Faults: 2}

func run(seed uint64, operations, bit int, violations ...string) Run {
	return NewRun(size, seed, "abc", chaos.Report{
		Operations: operations, Faults: map[string]faults.Tally{"kill": {Injected: 3, Bit: bit, Hits: 9}},
		Findings: chaos.Findings{Violations: violations},
	}, nil)
}

func good(seed uint64) Run { return run(seed, 110, 2) }

// sumOfThree saves the runs, and adds them up from their files.
func sumOfThree(t *testing.T, runs ...Run) (Sum, error) {
	dir := t.TempDir()
	for _, run := range runs {
		require.NoError(t, run.Save(dir))
	}
	read, err := Read(dir, size)
	if err != nil {
		return Sum{}, err
	}
	return Add(read, []uint64{1, 2, 3})
}

func TestAWholeSeriesAddsUpAndNamesItsCommitsAndVoidRuns(t *testing.T) {
	t.Parallel()
	later := good(3)
	later.Commit = "def"
	sum, err := sumOfThree(t, NewRun(size, 2, "abc", chaos.Report{}, context.Canceled), good(2), later, good(1))
	require.NoError(t, err)
	require.NoError(t, sum.Err())
	require.Contains(t, sum.String(), "330 operations, 9 faults (6 bit), 0 violations")
	require.Contains(t, sum.String(), "Commit abc: seeds [1 2]\nCommit def: seeds [3]\nA run of seed 2 does not count: context canceled")
}

func TestASeriesWithAFlawFails(t *testing.T) {
	t.Parallel()
	larger, copied := good(3), good(2)
	larger.Size.Operations++
	copied.Ended = copied.Ended.AddDate(0, 0, 1)
	for name, c := range map[string]struct {
		third Run
		want  string
	}{
		"a violation":                   {run(3, 110, 2, "paid twice"), "paid twice"},
		"a violation in a short run":    {run(3, 1, 0, "paid twice"), "paid twice"},
		"a violation in a further seed": {run(4, 110, 2, "paid twice"), "paid twice"},
		"another seed":                  {good(4), "seeds [3] are missing"},
		"too few operations":            {run(3, 99, 2), "seeds [3] are missing"},
		"too few faults that bit":       {run(3, 110, 1), "seeds [3] are missing"},
		"another size":                  {larger, "has another size"},
		"a repeated seed":               {copied, "seed 2 has more than one report"},
	} {
		sum, err := sumOfThree(t, good(1), good(2), c.third)
		if err == nil {
			err = sum.Err()
		}
		require.ErrorContains(t, err, c.want, name)
	}
}

func TestADamagedReportIsRefusedByName(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "cut.json"), []byte(`{"Size":`), 0o600))
	_, err := Read(dir, size)
	require.ErrorContains(t, err, "cut.json")
}
