package payoncetest

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/payonce/payonce/internal/settings"
)

// App builds the application on what p holds, as its main function would, and returns the router. It is
// called for each run and after each crash, for several processes at once, so it must share no state
// between its calls.
type App func(p *Process) (http.Handler, error)

// Test describes a crash test. App and Request are required.
type Test struct {
	// Setup creates the application's tables and the rows that the request needs. It is called once, after
	// payonce's own migrations, and each run gets a copy of the database.
	//
	// Seed no more funds than the request needs. A balance check that fails on the rerun then shows.
	Setup func(ctx context.Context, pool *pgxpool.Pool) error
	App   App
	// Request is sent in process, and so is each retry. If it has no idempotency key it gets one, and a JSON
	// body without a Content-Type gets that.
	Request *http.Request
	// Status is what a clean run answers. Default: any 2xx, so that a request which is refused at the door
	// cannot pass for a safe one. Set it to test a decline.
	Status int

	// Previous is the version that App replaces. With it, a request is also begun by one version and finished
	// by the other, in both directions.
	Previous App

	// Check is the application's own test of how a run has ended, such as that the books balance. It is
	// called after each run whose request got a final answer, the clean ones included.
	Check func(ctx context.Context, end End) error

	// Ignore names what a retry may rightly change: a table ("audit_log"), a column ("wallets.version"), a
	// field of the answer ("response.body.attempt") or of an effect ("effects.body.sent_at"). Ids and times
	// that differ between clean runs need not be listed.
	Ignore []string
	// Skip leaves out subtests, by their names below this test's: "respelled", or "freeze/before_step_send_calls".
	// An entry that names no subtest fails the test.
	Skip []string
}

// End is how one run has ended.
type End struct {
	// Pool leads to the run's database.
	Pool *pgxpool.Pool
	// Status and Body are those of the client's final answer.
	Status int
	Body   []byte

	providers *providers
}

// Provider returns the run's stand-in for the named provider, or nil if the App has none by that name.
func (e End) Provider(name string) *StandIn { return e.providers.find(name) }

// Crash runs the request with a fault at each of its points, each in a subtest, and fails those that do not
// end as a clean run does. A failure names the point, the rule, what differed and the usual cure, and gives
// the -run flag that repeats it alone. It stops starting runs after three failures.
//
// A request may rightly end by waiting for an operator: on a route without Rerun, or in a StepOnce without
// Find. That is logged, and passes if the providers have seen no more effects than in a clean run.
//
// Crash may be called from parallel tests.
func Crash(t *testing.T, test Test) {
	t.Helper()
	if !testing.Testing() {
		panic("payoncetest: Crash may only be called from go test")
	}
	if err := test.validate(); err != nil {
		t.Fatal(err)
	}
	e, err := newExplorer(t, test)
	if err != nil {
		t.Fatalf("payoncetest: %v", err)
	}
	e.explore(t)
}

func (test Test) validate() error {
	unknown := slices.ContainsFunc(test.Skip, func(name string) bool {
		family, _, _ := strings.Cut(name, "/")
		return !slices.Contains(familyNames(), family)
	})
	return settings.Check("payoncetest", []settings.Rule{
		{OK: test.App != nil, Mistake: "App is nil; pass a function that builds the application's router"},
		{OK: test.Request != nil, Mistake: "Request is nil; pass one from httptest.NewRequest"},
		{OK: test.Status == 0 || (test.Status >= 200 && test.Status < 500), Mistake: "Status must be that of a final answer, from 200 to 499"},
		{OK: !unknown, Mistake: "Skip has an entry that starts with none of " + strings.Join(familyNames(), ", ")},
	})
}

// ignores reports whether Ignore covers a table or a field, with or without the default schema.
func (test Test) ignores(name string) bool {
	return slices.ContainsFunc(test.Ignore, func(entry string) bool { return covers(entry, name) })
}

func covers(entry, name string) bool {
	rest, ok := strings.CutPrefix(strings.TrimPrefix(name, "public."), strings.TrimPrefix(entry, "public."))
	return ok && (rest == "" || rest[0] == '.' || rest[0] == '[')
}
