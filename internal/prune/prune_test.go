package prune

import (
	"context"
	"errors"
	"log/slog"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/payonce/payonce/internal/tasks"
)

const ms = time.Millisecond

func TestRestsShrinkWhileTheBacklogLasts(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ took, behind, want time.Duration }{
		{8 * ms, 0, 72 * ms},
		{8 * ms, 5 * time.Second, 36 * ms},
		{8 * ms, 15 * time.Second, 9 * ms},
		{8 * ms, 20 * time.Second, 8 * ms},
		{8 * ms, 1000 * time.Hour, 8 * ms},
		{time.Second, 0, 9 * time.Second},
		{time.Second, time.Minute, 25 * ms},
	} {
		assert.Equal(t, c.want, rest(c.took, c.behind), "took %v, behind %v", c.took, c.behind)
	}
}

// table is a simulation, in which rows expire at a steady rate and every pass takes the same time.
type table struct {
	perSecond, atFirst int
	pass               time.Duration
}

// simulate prunes the table for half an hour of a fake clock. It returns the largest backlog in the second
// half, as the time that those rows took to expire, and the share of all the time that went on passes.
func (tb table) simulate(t *testing.T) (backlog time.Duration, share float64) {
	const length = 30 * time.Minute
	synctest.Test(t, func(*testing.T) {
		began, deleted, passes := time.Now(), -tb.atFirst, 0
		group := tasks.NewGroup()
		Start(group, 0, slog.New(slog.DiscardHandler), "table", func(context.Context) (int, error) {
			time.Sleep(tb.pass)
			expired := int(time.Since(began).Seconds()*float64(tb.perSecond)) - deleted
			if time.Since(began) > length/2 {
				backlog = max(backlog, time.Duration(expired)*time.Second/time.Duration(tb.perSecond))
			}
			passes++
			deleted += min(expired, Rows)
			return min(expired, Rows), nil
		})
		time.Sleep(length)
		group.Close()
		share = float64(passes) * float64(tb.pass) / float64(length)
	})
	return backlog, share
}

func TestPruningKeepsUpAndTakesNoMoreTimeThanThatNeeds(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		table
		maxShare float64
	}{
		"a quiet service":            {table{perSecond: 100, pass: 5 * ms}, 0.002},
		"full load":                  {table{perSecond: 6_100, pass: 13 * ms}, 0.16},
		"three times that":           {table{perSecond: 18_000, pass: 13 * ms}, 0.47},
		"passes that queue":          {table{perSecond: 3_000, pass: 130 * ms}, 0.79},
		"an hour's backlog at first": {table{perSecond: 2_000, pass: 13 * ms, atFirst: 2_000 * 3600}, 0.16},
	} {
		t.Run(name, func(t *testing.T) {
			backlog, share := c.simulate(t)
			assert.Less(t, backlog, defaultInterval+20*time.Second)
			assert.Less(t, share, c.maxShare)
		})
	}
}

func TestAnEndlessBacklogGetsHalfOfOneConnection(t *testing.T) {
	t.Parallel()
	_, share := table{perSecond: 1_000_000, pass: 20 * ms}.simulate(t)
	assert.InDelta(t, 0.48, share, 0.02)
}

func TestAFailedPassKeepsThePaceAndAClearedBacklogResetsIt(t *testing.T) {
	t.Parallel()
	failure := errors.New("a lock timed out")
	behind, err := drain(t.Context(), func(context.Context) (int, error) { return 0, failure }, time.Minute)
	assert.ErrorIs(t, err, failure)
	assert.Equal(t, time.Minute, behind)

	behind, err = drain(t.Context(), func(context.Context) (int, error) { return Rows - 1, nil }, time.Minute)
	assert.NoError(t, err)
	assert.Zero(t, behind)
}
