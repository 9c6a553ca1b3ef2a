package payoncetest

import (
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/payonce/payonce/payoncetest/internal/outcome"
)

// The answer and the effects are compared as tables too. Real ones have a schema in their names.
const (
	responseTable = "response"
	effectsTable  = "effects"
	outboxTable   = "payonce.outbox"
)

const (
	// tablesSQL leaves out what payonce and River keep about attempts, which a fault is bound to change.
	tablesSQL = `
SELECT nspname || '.' || relname, c.oid::regclass::text FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
WHERE relkind = 'r' AND nspname !~ '^(pg_|information_schema$)'
	AND NOT (nspname = 'payonce' AND relname ~ '^(idempotency_|river_|migrations$)')`

	hasOutboxSQL = `SELECT to_regclass('payonce.river_job') IS NOT NULL`

	// messagesSQL skips the payload's first byte, which marks its format.
	messagesSQL = `SELECT (args - 'payload' || jsonb_build_object('payload', encode(substr(decode(args->>'payload', 'base64'), 2), 'escape')))::text
FROM payonce.river_job`
)

// snapshot reads every row that the application may have written.
func snapshot(ctx context.Context, pool *pgxpool.Pool) (outcome.Tables, error) {
	queries := map[string]string{}
	var hasOutbox bool
	if err := pool.QueryRow(ctx, hasOutboxSQL).Scan(&hasOutbox); err != nil {
		return nil, err
	}
	if hasOutbox {
		queries[outboxTable] = messagesSQL
		if err := runWorkers(ctx, pool); err != nil {
			return nil, err
		}
	}
	var name, quoted string
	rows, _ := pool.Query(ctx, tablesSQL, pgx.QueryExecModeExec)
	_, err := pgx.ForEachRow(rows, []any{&name, &quoted}, func() error {
		queries[name] = `SELECT to_jsonb(t.*)::text FROM ONLY ` + quoted + ` t`
		return nil
	})
	if err != nil {
		return nil, err
	}

	// One statement has one snapshot.
	var names []any
	var parts []string
	for name, query := range queries {
		names = append(names, name)
		parts = append(parts, fmt.Sprintf(`SELECT $%d::text, * FROM (%s) q`, len(names), query))
	}
	tables := outcome.Tables{}
	var row []byte
	rows, _ = pool.Query(ctx, strings.Join(parts, " UNION ALL "), append([]any{pgx.QueryExecModeExec}, names...)...)
	_, err = pgx.ForEachRow(rows, []any{&name, &row}, func() error {
		tables[name] = append(tables[name], outcome.NewRow(row))
		return nil
	})
	return tables, err
}

func skipNumbers(ctx context.Context, pool *pgxpool.Pool, n int) error {
	if n == 0 {
		return nil
	}
	_, err := pool.Exec(ctx, `SELECT count(nextval(seqrelid)) FROM pg_sequence, generate_series(1, $1::integer)`, n)
	return err
}

// responseRow has one header only. Most others are about the attempt, as a request's id is.
func responseRow(a answer) outcome.Row {
	return row(map[string]any{"body": string(a.body), "location": segments(a.header.Get("Location"))})
}

// segments numbers the parts of a path, so that a new id in one does not excuse the others.
func segments(path string) map[string]string {
	parts := map[string]string{}
	for i, part := range strings.Split(path, "/") {
		parts[strconv.Itoa(i)] = part
	}
	return parts
}

func effectRow(c *call) outcome.Row {
	fields := map[string]any{"provider": c.provider, "method": c.method, "path": segments(c.url.Path), "query": c.url.Query(), "body": c.content()}
	if strings.HasPrefix(c.header.Get("Content-Type"), "application/x-www-form-urlencoded") {
		if form, err := url.ParseQuery(string(c.body)); err == nil {
			fields["body"] = form
		}
	}
	return row(fields)
}

func row(fields map[string]any) outcome.Row {
	object, _ := json.Marshal(fields) // strings, and lists and maps of them
	return outcome.NewRow(object)
}
