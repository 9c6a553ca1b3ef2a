package broken

import (
	"regexp"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// mistake is a broken handler, and what its author must be told.
type mistake struct {
	name string
	app  app
	// at is the subtest that fails, or "" if the test stops at its first clean run.
	at string
	// byChance says that a run shows the mistake seven times in eight.
	byChance bool
	// rule is one that the report names. but is a part of what differed under it, and advice a part of the cure.
	rule, but, advice string
	// cure follows that advice, and must pass at the same point.
	cure cure
}

type cure struct {
	name string
	app  app
}

var theSoundHandler = cure{"Sound", sound}

const (
	afterTheCall = "crash/after_step_send_calls"
	lostReply    = "lost/reply_when_step_send_calls"

	sameEffects = "the provider sees the same effects as in a clean run"
	sameBytes   = "a key is never sent with other parameters"
	sameKey     = "each repeat of a call has the same key"
	sameRows    = "the same rows are written as in a clean run"
	sameAnswer  = "the final answer is that of a clean run"
	noFalseNo   = "no refusal is final after the provider has moved money"
	noSecrets   = "no step's result holds a card number or a credential"
	ends        = "the request ends"

	paidTwice = "effects: 2, where a clean run has 1"
	heldUp    = "refused with 400, which payonce keeps from being final"

	thisPackage = "github.com/payonce/payonce/payoncetest/broken"
)

func mistakes() []mistake {
	return slices.Concat(donts(), wrongSteps(), misreadReplies(), outsideSteps(), deploys(), seenByCheck())
}

// cures gathers, for each cure, the points at which the handlers that it mends fail.
func cures() (passes []pass) {
	for _, m := range mistakes() {
		i := slices.IndexFunc(passes, func(p pass) bool { return p.name == m.cure.name })
		if i < 0 {
			i, passes = len(passes), append(passes, pass{name: m.cure.name, app: m.cure.app})
		}
		if m.at == "" {
			m.at = "clean"
		}
		passes[i].at = append(passes[i].at, m.at)
	}
	return passes
}

func TestEachMistakeFailsForItsReason(t *testing.T) {
	t.Parallel()
	server := newServerURL(t)
	for _, m := range mistakes() {
		t.Run(m.name, func(t *testing.T) {
			t.Parallel()
			name := subtest(m.name, m.at)
			output, passed := runChild(t, server, "", "-test.run", exactly(name)+"/^$")
			for tries := 1; passed && m.byChance && tries < 10; tries++ {
				output, passed = runChild(t, server, "", "-test.run", exactly(name)+"/^$")
			}
			t.Log(output)
			require.False(t, passed)
			require.Contains(t, output, "--- FAIL: "+name+" (")

			reports := readReports(output)
			require.Len(t, reports, 1)
			got := reports[0]
			require.Contains(t, got.broken, m.rule)
			require.Contains(t, got.broken[m.rule], m.but)
			require.Contains(t, got.cure, m.advice)
			if m.at != "" {
				require.Equal(t, "go test -run '"+exactly(name)+"' "+thisPackage, got.repeat)
			}
			requireFaultNames(t, got.fault, m.at)
			for _, secret := range []string{cardNumber, apiKey, token} {
				require.NotContains(t, output, secret)
			}
		})
	}
}

// requireFaultNames checks that the report's first line says in words what the subtest's name does.
func requireFaultNames(t *testing.T, fault, at string) {
	t.Helper()
	levels := strings.Split(strings.Replace(at, "/twice", "", 1), "/")
	if at == "" || levels[0] == "clean" {
		require.Equal(t, "none", fault)
		return
	}
	words := regexp.MustCompile(`[^\w-]+`).ReplaceAllString(strings.Replace(fault, " that never arrives", "", 1), "_")
	for _, level := range levels[1:] {
		require.Contains(t, words, strings.TrimPrefix(level, "again_"))
	}
}

func TestEachCurePassesWhereItsMistakeFails(t *testing.T) {
	t.Parallel()
	requirePasses(t, cures())
}

func TestBlindSpotsGoUnseen(t *testing.T) {
	t.Parallel()
	requirePasses(t, blindSpots())
}

func TestWhatIsHarmlessPasses(t *testing.T) {
	t.Parallel()
	requirePasses(t, harmless())
}

// requirePasses looks for each point's own PASS, since a pattern that matches nothing passes too.
func requirePasses(t *testing.T, passes []pass) {
	server := newServerURL(t)
	for _, p := range passes {
		t.Run(p.name, func(t *testing.T) {
			t.Parallel()
			var patterns []string
			// Go takes the first pattern that matches, so the deepest must come first.
			for _, at := range slices.Backward(slices.Sorted(slices.Values(p.at))) {
				patterns = append(patterns, exactly(subtest(p.name, at))+"/^$")
			}
			output, passed := runChild(t, server, "", "-test.v", "-test.run", strings.Join(patterns, "|"))
			require.True(t, passed, output)
			for _, at := range p.at {
				require.Contains(t, output, "--- PASS: "+subtest(p.name, at)+" (")
			}
		})
	}
}

func TestThePrintedCommandRepeatsOneFailureAlone(t *testing.T) {
	t.Parallel()
	server := newServerURL(t)
	output, _ := runChild(t, server, "", "-test.run", "^TestBalanceCheckBeforeReserve$")
	reports := readReports(output)
	require.Greater(t, len(reports), 1, output)
	require.Contains(t, output, "stopped after")
	require.NotContains(t, output, "/twice/", "one crash is enough, and is easier to read")

	// With this binary's own setting, the packages are compiled already.
	flags := " -v"
	if info, _ := debug.ReadBuildInfo(); slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		flags += " -race"
	}
	output, passed := runChild(t, server, "sh", "-c", "exec "+reports[0].repeat+flags)
	require.False(t, passed, output)
	again := readReports(output)
	require.Len(t, again, 1, output)
	require.Equal(t, reports[0].fault, again[0].fault)
	require.Equal(t, reports[0].cure, again[0].cure)
	require.Contains(t, output, "payoncetest: runs with faults: 1\n")
}
