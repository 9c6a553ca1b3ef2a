package payoncetest

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/jackc/pgx/v5"

	"github.com/payonce/payonce/payoncetest/internal/wire"
)

// maxConflicts bounds the statements of one step at which a serialization failure is tried.
const maxConflicts = 12

var (
	beginSQL   = regexp.MustCompile(`(?i)^\s*(begin|start\s+transaction)\b`)
	commitSQL  = regexp.MustCompile(`(?i)^\s*(commit|end)\s*$`)
	controlSQL = regexp.MustCompile(`(?i)^\s*(savepoint|release|rollback)\b`)
)

// tracer shows the watch each round trip on a process's connections, whichever library sends it.
type tracer struct{ process *Process }

type afterKey struct{}

func (t tracer) start(ctx context.Context, conn *pgx.Conn, statements ...string) context.Context {
	after := func() {}
	if w := t.process.watch.Load(); w != nil && len(statements) > 0 {
		after = w.statements(ctx, conn, statements)
	}
	return context.WithValue(ctx, afterKey{}, sync.OnceFunc(after))
}

func (tracer) end(ctx context.Context) {
	if after, ok := ctx.Value(afterKey{}).(func()); ok {
		after()
	}
}

func (t tracer) TraceQueryStart(ctx context.Context, conn *pgx.Conn, data pgx.TraceQueryStartData) context.Context {
	return t.start(ctx, conn, data.SQL)
}

func (t tracer) TraceBatchStart(ctx context.Context, conn *pgx.Conn, data pgx.TraceBatchStartData) context.Context {
	statements := make([]string, data.Batch.Len())
	for i, queued := range data.Batch.QueuedQueries {
		statements[i] = queued.SQL
	}
	return t.start(ctx, conn, statements...)
}

func (t tracer) TraceCopyFromStart(ctx context.Context, conn *pgx.Conn, data pgx.TraceCopyFromStartData) context.Context {
	return t.start(ctx, conn, "COPY "+data.TableName.Sanitize())
}

func (tracer) TraceBatchQuery(context.Context, *pgx.Conn, pgx.TraceBatchQueryData) {}

func (t tracer) TraceQueryEnd(ctx context.Context, _ *pgx.Conn, _ pgx.TraceQueryEndData) { t.end(ctx) }
func (t tracer) TraceBatchEnd(ctx context.Context, _ *pgx.Conn, _ pgx.TraceBatchEndData) { t.end(ctx) }

func (t tracer) TraceCopyFromEnd(ctx context.Context, _ *pgx.Conn, _ pgx.TraceCopyFromEndData) {
	t.end(ctx)
}

// statements is called before a round trip, and its result after it.
func (w *watch) statements(ctx context.Context, conn *pgx.Conn, statements []string) (after func()) {
	w.provokeConflict(ctx, conn, statements[0])
	write, committing := noteWrites(conn, statements)
	if !committing || !w.owns(ctx) {
		return func() {}
	}
	at := point{action: commits, step: w.stepOf(ctx)}
	label, ours := w.ownCommit(strings.Join(statements, ";"), at.step)
	if !ours {
		label = "a write outside any step commits"
		if at.step != nil {
			label = "a write beside step " + at.step.label + " commits"
		}
		at.strayWrite, at.detail = true, fmt.Sprintf("%.80s", strings.Join(strings.Fields(write), " "))
	}
	strikes, after := w.pass(label, at)
	if strikes == losesReply {
		wire.LoseReply(conn.PgConn())
	}
	return after
}

// noteWrites reports whether the statements commit a write, and gives their transaction's first one. It keeps
// that with the connection until then.
func noteWrites(conn *pgx.Conn, statements []string) (write string, committing bool) {
	const key = "payoncetest.write"
	notes, idle := conn.PgConn().CustomData(), conn.PgConn().TxStatus() == 'I'
	if !idle {
		write, _ = notes[key].(string)
	}
	if i := slices.IndexFunc(statements, mayWrite); write == "" && i >= 0 {
		write = statements[i]
	}
	notes[key] = write
	onItsOwn := idle && !beginSQL.MatchString(statements[0])
	return write, write != "" && (onItsOwn || endsInCommit(statements[len(statements)-1]))
}

// mayWrite looks for a verb anywhere in sql. A regular expression would take a seventh of a test's time.
func mayWrite(sql string) bool {
	separates := func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	for word := range strings.FieldsFuncSeq(strings.ToLower(sql), separates) {
		switch word {
		case "insert", "update", "delete", "merge", "copy", "call", "truncate":
			return true
		}
	}
	return false
}

func endsInCommit(sql string) bool {
	sql = strings.TrimRight(sql, "; \t\r\n")
	return commitSQL.MatchString(sql[strings.LastIndexByte(sql, ';')+1:])
}

// ownCommit names a commit that payonce makes for the request.
func (w *watch) ownCommit(sql string, in *step) (label string, ours bool) {
	seen, storesStep := w.trace(), strings.Contains(sql, "INSERT INTO payonce.idempotency_steps")
	switch {
	case !strings.Contains(sql, "payonce.idempotency_"):
		return "", false
	case !seen.started:
		return "the claim commits", true
	case seen.ended:
		return "the response is stored", true
	case in == nil:
		return "a mark commits", true
	case !in.outside:
		return "step " + in.label + " commits", true
	case storesStep:
		return "step " + in.label + " is stored", true
	}
	return "step " + in.label + " is marked", true
}

// transaction counts the tries of a StepTx's function, and the statements of the present one.
type transaction struct {
	conn              *pgx.Conn // while the function runs
	tries, statements int
}

// TxLent implements [life.Probe]. It follows only the step that is to meet conflicts.
func (w *watch) TxLent(ctx context.Context, tx pgx.Tx) func() {
	in := w.stepOf(ctx)
	if w.fault.kind != conflicts || in == nil || in.label != w.fault.at.step.label {
		return func() {}
	}
	conn := tx.Conn() // This sends BEGIN, which is traced, so it goes before the lock.
	w.mu.Lock()
	defer w.mu.Unlock()
	w.conflicted.conn, w.conflicted.statements = conn, 0
	w.conflicted.tries++
	return func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.conflicted.conn = nil
	}
}

// provokeConflict fails the first statement of the first try, the second of the second, and so on, since the
// handler may wrap the error of each in another way.
func (w *watch) provokeConflict(ctx context.Context, conn *pgx.Conn, sql string) {
	w.mu.Lock()
	tx := &w.conflicted
	due := false
	if tx.conn == conn && !controlSQL.MatchString(sql) {
		tx.statements++
		due = tx.statements == tx.tries && tx.tries <= maxConflicts
	}
	w.mu.Unlock()
	if !due || !wire.Conflict(ctx, conn.PgConn()) {
		return
	}
	w.process.run.story.add("%s, at %.80s", w.fault, strings.Join(strings.Fields(sql), " "))
	w.mu.Lock()
	defer w.mu.Unlock()
	w.seen.struck = true
}
