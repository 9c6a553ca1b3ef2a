package series

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/payonce/payonce/e2e/chaos"
	"github.com/payonce/payonce/e2e/chaos/faults"
)

// Sum is a series so far.
type Sum struct {
	Total chaos.Report
	// Missing are the seeds that are still to be run.
	Missing []uint64

	commits  map[string][]uint64
	void     []string
	failures []error
}

// Add adds up the runs of a series that should have these seeds. It refuses a seed that counts twice.
func Add(runs []Run, seeds []uint64) (Sum, error) {
	sum, counted := Sum{commits: map[string][]uint64{}}, map[uint64]bool{}
	for _, run := range runs {
		if run.Void != "" && len(run.Report.Violations) == 0 {
			sum.void = append(sum.void, fmt.Sprintf("A run of seed %d does not count: %s", run.Seed, run.Void))
			continue
		}
		if counted[run.Seed] {
			return Sum{}, fmt.Errorf("seed %d has more than one report", run.Seed)
		}
		counted[run.Seed] = true
		sum.Total.Add(run.Report)
		sum.commits[run.Commit] = append(sum.commits[run.Commit], run.Seed)
		if err := errors.Join(run.Report.Err(), run.checkSize()); err != nil {
			sum.failures = append(sum.failures, fmt.Errorf("seed %d: %w", run.Seed, err))
		}
	}
	sum.Missing = slices.DeleteFunc(slices.Clone(seeds), func(seed uint64) bool { return counted[seed] })
	return sum, nil
}

func (r Run) checkSize() error {
	if bit := faults.Total(r.Report.Faults).Bit; r.Report.Operations < r.Size.Operations || bit < r.Size.Faults {
		return fmt.Errorf("it fell short of its size, with %d operations and %d faults that bit", r.Report.Operations, bit)
	}
	return nil
}

// Err is nil if every seed has been run, and has passed.
func (s Sum) Err() error {
	failed := errors.Join(s.failures...)
	if len(s.Missing) > 0 {
		return errors.Join(failed, fmt.Errorf("seeds %v are missing", s.Missing))
	}
	return failed
}

// String gives the total, the commits on which it was run, and the runs that do not count.
func (s Sum) String() string {
	lines := []string{s.Total.String(), ""}
	for _, commit := range slices.Sorted(maps.Keys(s.commits)) {
		lines = append(lines, fmt.Sprintf("Commit %s: seeds %v", commit, s.commits[commit]))
	}
	return strings.Join(append(lines, s.void...), "\n")
}
