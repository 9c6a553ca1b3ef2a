// Package prune paces the deletion of expired rows, so that it keeps up with new ones and does not
// crowd out payments.
package prune

import (
	"cmp"
	"context"
	"log/slog"
	"time"

	"github.com/payonce/payonce/internal/tasks"
)

const (
	// Rows is the most that one pass should delete.
	Rows = 500

	defaultInterval = time.Minute
	passTimeout     = 30 * time.Second
)

// Pass deletes up to Rows expired rows. It must skip locked rows, so that any number of
// processes can prune at once.
type Pass func(ctx context.Context) (deleted int, err error)

// Start clears the backlog about once per interval until the group closes. An interval of
// zero means a minute, and a negative one means never.
func Start(group *tasks.Group, interval time.Duration, logger *slog.Logger, table string, pass Pass) {
	if interval < 0 {
		return
	}
	interval = cmp.Or(interval, defaultInterval)
	group.Go(func(ctx context.Context) {
		var behind time.Duration
		for tasks.Sleep(ctx, tasks.Backoff(0, interval, interval)) {
			var err error
			behind, err = drain(ctx, pass, behind)
			if err != nil && ctx.Err() == nil {
				logger.Warn("payonce: pruning failed, and will be tried again", "table", table, "error", err)
			}
		}
	})
}

// drain repeats pass until one deletes less than a full batch. It takes and returns how long pruning has
// been behind, so that after a failed pass it goes on at the pace that it had reached.
func drain(ctx context.Context, pass Pass, behind time.Duration) (time.Duration, error) {
	for {
		start := time.Now()
		passCtx, cancel := context.WithTimeout(ctx, passTimeout)
		deleted, err := pass(passCtx)
		cancel()
		switch {
		case err != nil:
			return behind, err
		case deleted < Rows:
			return 0, nil
		}
		took := time.Since(start)
		if !tasks.Sleep(ctx, rest(took, behind+took)) {
			return behind, ctx.Err()
		}
		behind += time.Since(start)
	}
}
