package broken

import (
	"bytes"
	"context"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/payonce/payonce/internal/testdb"
	"github.com/payonce/payonce/internal/testsupport/launch"
	"github.com/payonce/payonce/payoncetest"
)

// childVariable swaps this package's tests for the handlers' own. Most of those fail, so setting it by accident
// cannot go unnoticed.
const childVariable = "PAYONCE_BROKEN_HANDLERS"

func TestMain(m *testing.M) {
	if os.Getenv(childVariable) != "" {
		testing.Main(regexp.MatchString, handlersTests(), nil, nil) // exits
	}
	os.Exit(m.Run())
}

// handlersTests are the crash tests as each handler's author would write them.
func handlersTests() (tests []testing.InternalTest) {
	apps := map[string]app{}
	for _, m := range mistakes() {
		apps[m.name] = m.app
	}
	for _, p := range slices.Concat(cures(), blindSpots(), harmless()) {
		apps[p.name] = p.app
	}
	for _, name := range slices.Sorted(maps.Keys(apps)) {
		tests = append(tests, testing.InternalTest{Name: "Test" + name, F: func(t *testing.T) { payoncetest.Crash(t, apps[name].crashTest()) }})
	}
	return tests
}

// children keeps the connections of all children within what a server allows by default.
var children = make(chan struct{}, 3)

// runChild returns what a program has printed, and whether it succeeded. The default is this binary.
func runChild(t *testing.T, serverURL, program string, args ...string) (output string, passed bool) {
	t.Helper()
	children <- struct{}{}
	defer func() { <-children }()
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	defer cancel()
	var out bytes.Buffer
	child, err := launch.Start(ctx, launch.Config{
		Program: program, Args: args, Stdout: &out, Stderr: &out,
		// The race detector would otherwise sleep for a second at each exit.
		Env: []string{childVariable + "=1", "DATABASE_URL=" + serverURL, "GORACE=atexit_sleep_ms=0"},
	})
	require.NoError(t, err)
	err = child.Wait()
	require.NoError(t, ctx.Err(), out.String())
	require.NotContains(t, out.String(), "DATA RACE")
	return out.String(), err == nil
}

// newServerURL leads to this process's server, so that no child has to start one.
func newServerURL(t *testing.T) string {
	t.Helper()
	database, err := testdb.Create(t.Context())
	require.NoError(t, err)
	t.Cleanup(func() {
		ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
		defer cancel()
		require.NoError(t, database.Drop(ctx))
	})
	return database.Config().ConnString()
}

// subtest returns the full name of a handler's subtest.
func subtest(handler, at string) string { return strings.TrimSuffix("Test"+handler+"/"+at, "/") }

// exactly returns the -run pattern for a subtest, with those below it.
func exactly(name string) string { return "^" + strings.ReplaceAll(name, "/", "$/^") + "$" }

// reportLine is a label and its text, or more of the last label's text.
var reportLine = regexp.MustCompile(`^\s*(?:(fault|rule|but|cure|story|repeat): +)?(.*)$`)

// report is one failure as a user reads it.
type report struct {
	fault, cure, repeat string
	// broken has what differed, by rule.
	broken map[string]string
}

func readReports(output string) (reports []report) {
	var label, rule string
	for _, line := range strings.Split(output, "\n") {
		match := reportLine.FindStringSubmatch(line)
		if match[1] != "" {
			label = match[1]
		}
		if match[1] == "fault" {
			reports = append(reports, report{fault: match[2], broken: map[string]string{}})
		}
		if len(reports) == 0 {
			continue
		}
		last := &reports[len(reports)-1]
		switch {
		case label == "but":
			last.broken[rule] += match[2] + "\n"
		case label == "cure":
			last.cure += match[2] + " "
		case match[1] == "rule":
			rule = match[2]
		case match[1] == "repeat":
			last.repeat = match[2]
		}
	}
	return reports
}
