package app_test

import (
	"flag"
	"slices"
	"testing"
)

var full = flag.Bool("full", false, "try every fault on every route, through both adapters")

// leftForFull returns the families of faults that a crash test leaves out, to keep make test within its time.
// The main route meets all of them, and each other route those that tell most about it.
func leftForFull(t *testing.T) []string {
	if *full || t.Name() == "TestPayoutSurvivesAnyCrash/gin" {
		return nil
	}
	telling, runs := map[string][]string{
		"TestDeclinedPayoutSurvivesAnyCrash/httpguard": {"resumed"},
		"TestWireSurvivesAnyCrash/httpguard":           {"lost"},
		"TestPaymentSurvivesAnyCrash/gin":              {"resumed"},
		"TestCaptureSurvivesAnyCrash/httpguard":        {"freeze", "respelled"},
	}[t.Name()]
	if !runs {
		t.Skip("this route meets this adapter only with -full")
	}
	families := []string{"crash", "lost", "conflict", "freeze", "resumed", "respelled"}
	return slices.DeleteFunc(families, func(family string) bool { return slices.Contains(telling, family) })
}
