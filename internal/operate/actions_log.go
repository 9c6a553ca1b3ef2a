package operate

import (
	"context"
	"fmt"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/payonce/payonce/internal/db"
)

// Action is an entry of the log of what operators have done.
type Action struct {
	ID         string
	Kind       ActionKind
	By, Reason string
	StartedAt  time.Time
	// Silent says that its process has logged nothing for so long that it must have died.
	Silent bool
	// Total counts its targets, Pending those without a result, and Done those that were changed.
	Total, Pending, Done int
}

// Running reports whether results are still to come.
func (a Action) Running() bool { return a.Pending > 0 && !a.Silent }

// Item is one target of an action.
type Item struct {
	Subject, Source string
	Result          Result
	Detail          string
	// Finished says that the target is a record which has its answer now.
	Finished bool
}

// Trace is what one action did to one subject.
type Trace struct {
	Action
	Result Result
}

const (
	actionColumns = `a.id::text, a.kind, a.done_by, a.reason, a.started_at, a.updated_at < now() - $1::bigint * interval '1 microsecond', n.*`
	actionCounts  = ` LATERAL (SELECT count(*), count(*) FILTER (WHERE result = ''), count(*) FILTER (WHERE result = 'done')
		FROM payonce.action_items WHERE action_id = a.id) n`

	actionSQL  = `SELECT ` + actionColumns + ` FROM payonce.actions a,` + actionCounts + ` WHERE a.id = $2::uuid`
	actionsSQL = `SELECT ` + actionColumns + ` FROM (
	SELECT * FROM payonce.actions WHERE (started_at, id) < (coalesce($2::timestamptz, 'infinity'), $3::uuid)
	ORDER BY started_at DESC, id DESC LIMIT $4) a,` + actionCounts + ` ORDER BY a.started_at DESC, a.id DESC`

	tracesSQL = `SELECT ` + actionColumns + `, a.result FROM (
	SELECT a.*, i.result FROM payonce.action_items i JOIN payonce.actions a ON a.id = i.action_id
	WHERE i.subject = $2 AND i.source = $3 AND a.started_at >= $4 ORDER BY a.started_at DESC LIMIT $5) a,` + actionCounts + `
ORDER BY a.started_at`

	itemsSQL = `
SELECT subject, source, result, detail, CASE WHEN source = '' AND subject ~ '^[0-9a-f]{64}$' THEN EXISTS (
	SELECT FROM payonce.idempotency_records WHERE key_hash = decode(subject, 'hex') AND state = 'finished' OFFSET 0) ELSE false END
FROM payonce.action_items WHERE action_id = $1::uuid ORDER BY position`
)

// readLog runs one of the statements that start with actionColumns.
func readLog[T any](ctx context.Context, s *Service, sql string, args ...any) (rows []T, err error) {
	args = append([]any{(2 * itemTimeout).Microseconds()}, args...)
	err = db.Read(ctx, s.pool, func(b *pgx.Batch) { b.Queue(sql, args...).Query(db.Collect(&rows, pgx.RowToStructByPos[T])) })
	if err != nil {
		return nil, fmt.Errorf("read the log of actions: %w", err)
	}
	return rows, nil
}

// FindAction reads one action, and reports false if none has the id.
func (s *Service) FindAction(ctx context.Context, id uuid.UUID) (Action, bool, error) {
	found, err := readLog[Action](ctx, s, actionSQL, id.String())
	if len(found) == 0 {
		return Action{}, false, err
	}
	return found[0], true, nil
}

// Items reads an action's targets, in the order in which they are tried.
func (s *Service) Items(ctx context.Context, id uuid.UUID) (items []Item, err error) {
	err = db.Read(ctx, s.pool, func(b *pgx.Batch) {
		b.Queue(itemsSQL, id.String()).Query(db.Collect(&items, pgx.RowToStructByPos[Item]))
	})
	return items, err
}

// BrowseActions lists actions, newest first.
func (s *Service) BrowseActions(ctx context.Context, cursor string) (Window[Action], error) {
	fetch := func(after position, size int) ([]Action, error) {
		id, _ := uuid.Parse(after.Key[0]) // zero at the start
		return readLog[Action](ctx, s, actionsSQL, timeOrNull(after.At), id.String(), size)
	}
	return browse(cursor, listed(fetch, func(a Action) position { return position{At: a.StartedAt, Key: [2]string{a.ID}} }))
}

// Traces reads the latest actions on one subject, oldest first. since leaves out those on an earlier
// row of the same name, which has been pruned.
func (s *Service) Traces(ctx context.Context, target Target, since time.Time) ([]Trace, error) {
	return readLog[Trace](ctx, s, tracesSQL, db.Text(target.Subject), db.Text(target.Source), since, WindowSize)
}
