// Package throwaway makes things that a test leaves no trace of: a database with a random name, and
// a directory for a server that goes when this process does. It also finds the servers' programs.
//
// Users' tests link it through payoncetest, so it needs no module but pgx. [Dir] is for Unix only.
package throwaway
