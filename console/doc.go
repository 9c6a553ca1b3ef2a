// Package console is the operator's web page: what needs a person, what happened to one payout, and
// the actions that settle it. It is an http.Handler that you mount in your own service, behind your
// own sign-in; see the example of [New].
//
// Pages are rendered on the server, have no script, and load nothing from elsewhere. The console keeps
// its state in Postgres, so every process of a service may mount one. It applies the same rules as the
// payonce command.
package console
