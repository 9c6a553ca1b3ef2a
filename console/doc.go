// Package console is the operator's web page: what needs a person, what happened to one payout, and
// the actions that settle it. It is an http.Handler that you mount in your own service, behind your
// own sign-in:
//
//	operators, err := console.New(ctx, console.Config{
//		Pool:    pool,
//		Keyring: keyring,
//		Prefix:  "/ops/payonce",
//		Authorize: func(r *http.Request) (string, console.Role) {
//			user := signedIn(r)
//			switch {
//			case user.In("payments-on-call"):
//				return user.Email, console.Act
//			case user.In("support"):
//				return user.Email, console.View
//			}
//			return "", console.NoAccess
//		},
//	})
//	defer operators.Close()
//	mux.Handle("/ops/payonce/", operators)
//
// Pages are rendered on the server, have no script, and load nothing from elsewhere. The console keeps
// its state in Postgres, so every process of a service may mount one. It applies the same rules as the
// payonce command.
package console
