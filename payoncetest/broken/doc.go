// Package broken tests the crash test itself. It has a handler for each mistake in docs/rerun.md, and holds
// [payoncetest.Crash] to failing each at the right point, by the right rule and with the right cure. It also
// pins the mistakes that a crash test cannot see.
//
// The handlers' own tests fail by design, so they run in a child process. To read one's report:
//
//	PAYONCE_BROKEN_HANDLERS=1 go test -run '^TestBalanceCheckBeforeReserve$' ./payoncetest/broken
package broken
