package records

import (
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/payonce/payonce/internal/db"
)

// history is what a claim read about its record's earlier attempts, when it took the record over.
type history struct {
	progress
	unmarkedAt pgtype.Timestamptz // when the first release's last attempt was fenced out
	// Ages are worked out from the database's clock, and then carried on by this process's. readAt is
	// after the reply, so they are never overstated.
	databaseNow, readAt time.Time
}

func scanHistory(row pgx.CollectableRow) (h history, err error) {
	err = row.Scan(&h.Steps, &h.Begun, &h.Unmarked, &h.unmarkedAt, &h.databaseNow)
	h.readAt = time.Now()
	return h, err
}

// Earlier returns how far the record's earlier attempts had come when this claim took it over.
// They are fenced out, so they can add nothing.
func (c privateClaim) Earlier() progress { return c.earlier.progress }

// EarlierOnce reports whether an earlier attempt left the step unfinished after a call that must not
// be repeated.
func (c privateClaim) EarlierOnce(name string) bool {
	name = db.Text(name)
	return slices.ContainsFunc(c.earlier.Begun, func(step BegunStep) bool { return step.Name == name && step.Once })
}

// EarlierCall reports whether an earlier attempt's call for an unfinished step may have taken effect,
// and if so how long ago the last one began. The age is zero until that call's deadline has passed.
func (c privateClaim) EarlierCall(name string) (age time.Duration, begun bool) {
	h, name := c.earlier, db.Text(name)
	now, last := h.databaseNow.Add(time.Since(h.readAt)), h.unmarkedAt.Time
	i := slices.IndexFunc(h.Begun, func(step BegunStep) bool { return step.Name == name })
	switch {
	case i < 0: // the first release would have left no mark
		return now.Sub(last), h.Unmarked
	case h.Begun[i].NotSent:
		return 0, false
	case h.Begun[i].Deadline.After(now):
		return 0, true
	}
	return min(now.Sub(last), now.Sub(h.Begun[i].BegunAt)), true
}
