package payoncetest_test

import (
	"testing"

	"go.uber.org/goleak"
)

// The kit must leave nothing behind, since users run goleak too.
func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }
