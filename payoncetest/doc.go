// Package payoncetest proves in go test that a handler is safe to rerun. Production code needs no hooks.
//
// [Crash] runs one request cleanly to learn its points: before and after every step, commit and outside
// call. It then runs the request once more for each point, on a fresh database, with a fault there. It
// retries as a client would, and compares the end with the clean run's.
//
//	bank := payoncetest.Provider{Name: "bank", Fake: newFakeBank}
//	payoncetest.Crash(t, payoncetest.Test{
//		Setup: migrateAndSeed,
//		App: func(p *payoncetest.Process) (http.Handler, error) {
//			return newAPI(p.Store, p.URL(bank))
//		},
//		Request: httptest.NewRequest("POST", "/v1/payouts", strings.NewReader(`{"amount":1250}`)),
//	})
//
// A [Process] is one start of the application. A crash cuts off all that it was given, so nothing that it
// does afterwards reaches the database or a [Provider]. The retry goes to a new one.
//
// For ordinary tests, [Database] gives a migrated private database, and [Context] lets steps run without one.
//
// Databases are made on the server at DATABASE_URL, or else on a throwaway server from the installed
// Postgres programs. Redis is not needed.
package payoncetest
