// Package schedule holds what package resume asks of package records, and what it is told: which
// unfinished records are due for a try.
package schedule

import (
	"time"

	"github.com/payonce/payonce/hashing"
)

// Query says which unfinished records are wanted. Package resume fills it in from its Config.
type Query struct {
	// Resume are the routes whose saved requests are wanted, and Reconcile those whose unknown
	// records are wanted once they cannot be resumed.
	Resume, Reconcile []string
	Backoff, Quiet    time.Duration
}

// Due is a record whose time for a try has come.
type Due struct {
	KeyHash hashing.KeyHash
	Route   string
	// Resumable says that its request is saved, and its rerun window open.
	Resumable bool
	// Attempts are the record's so far, and Tries those at resuming or reconciling it.
	Attempts, Tries int
	// UpdatedAt is the record's. A try starts only if it is still the same.
	UpdatedAt time.Time
	// Backoff is the query's. A try stores it, so that operators can be told when the next is due.
	Backoff time.Duration
}
