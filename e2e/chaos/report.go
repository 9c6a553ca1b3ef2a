package chaos

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/payonce/payonce/e2e/chaos/faults"
)

const maxViolationsShown = 10

// The two ways in which a run fails.
var (
	ErrViolated = errors.New("invariants were violated")
	ErrHarmless = errors.New("the faults did not bite, so the run proves nothing")
)

// Report is the outcome of one run, or the sum of several.
type Report struct {
	Findings
	Operations int
	Faults     map[string]faults.Tally
	Took       time.Duration
	// Phases says where that time went.
	Phases map[string]time.Duration
}

// Err is nil if no invariant was violated, every kind of fault hit something, and no required
// count is zero.
func (r Report) Err() error {
	var errs []error
	if n := len(r.Violations); n > 0 {
		errs = append(errs, fmt.Errorf("%w (%d):\n%s", ErrViolated, n, strings.Join(r.Violations[:min(n, maxViolationsShown)], "\n")))
	}
	if len(r.Faults) == 0 {
		errs = append(errs, fmt.Errorf("%w: none was injected", ErrHarmless))
	}
	for _, kind := range slices.Sorted(maps.Keys(r.Faults)) {
		if r.Faults[kind].Bit == 0 {
			errs = append(errs, fmt.Errorf("%w: %s hit nothing", ErrHarmless, kind))
		}
	}
	for _, name := range r.Required {
		if r.Counts[name] == 0 {
			errs = append(errs, fmt.Errorf("%w: no %s", ErrHarmless, name))
		}
	}
	return errors.Join(errs...)
}

// Add adds another run's figures and violations.
func (r *Report) Add(other Report) {
	if r.Counts == nil {
		r.Counts = map[string]int{}
	}
	if r.Faults == nil {
		r.Faults = map[string]faults.Tally{}
	}
	if r.Phases == nil {
		r.Phases = map[string]time.Duration{}
	}
	for phase, took := range other.Phases {
		r.Phases[phase] += took
	}
	r.Operations += other.Operations
	r.Took += other.Took
	r.Violations = append(r.Violations, other.Violations...)
	for name, n := range other.Counts {
		r.Counts[name] += n
	}
	for kind, tally := range other.Faults {
		r.Faults[kind] = r.Faults[kind].Add(tally)
	}
}

// Summary is the report in one line.
func (r Report) Summary() string {
	all := faults.Total(r.Faults)
	return fmt.Sprintf("%d operations, %d faults (%d bit), %d violations, %v",
		r.Operations, all.Injected, all.Bit, len(r.Violations), r.Took.Round(time.Second))
}

// String is the whole report, as tables.
func (r Report) String() string {
	var out strings.Builder
	table := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "fault\tinjected\tbit\thits\ttime")
	for _, kind := range slices.Sorted(maps.Keys(r.Faults)) {
		tally := r.Faults[kind]
		fmt.Fprintf(table, "%s\t%d\t%d\t%d\t%v\n", kind, tally.Injected, tally.Bit, tally.Hits, tally.Took.Round(time.Second/10))
	}
	fmt.Fprintln(table, "\nphase\ttime")
	for _, phase := range slices.Sorted(maps.Keys(r.Phases)) {
		fmt.Fprintf(table, "%s\t%v\n", phase, r.Phases[phase].Round(time.Second/10))
	}
	fmt.Fprintln(table)
	for _, name := range slices.Sorted(maps.Keys(r.Counts)) {
		fmt.Fprintf(table, "%s\t%d\n", name, r.Counts[name])
	}
	_ = table.Flush() // a Builder takes everything
	return out.String() + "\n" + r.Summary()
}
