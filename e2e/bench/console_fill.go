package main

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/payonce/payonce/hashing"
	"github.com/payonce/payonce/outbox"
)

// knownKey is the key of one finished record, for a search.
const knownKey = "order-1"

// historyFillSQL makes what has finished, which grows with the database. Ten rows share each time, as
// those of a batch do. Payments' ids are in order of age, and payouts' are random, so that a walk by id
// jumps about their table.
const historyFillSQL = `
INSERT INTO payonce.idempotency_records (created_at, updated_at, expires_at, retention, response_status,
	key_hash, request_hash, owner, state, scope, route, resource_id, response)
SELECT ended, ended, ended + retention, retention, response_status, sha256(int8send(n)), request_hash, owner,
	CASE WHEN n % 101 = 0 THEN 'released' ELSE 'finished' END, 'shop-' || n % 1000, route, 'pay-' || lpad(n::text, 9, '0'), response
FROM model, generate_series(1, {records}::bigint * 101 / 100) n, LATERAL (SELECT now() - ({records} * 101 / 100 - n) / 10 * interval '1 s') age(ended);

INSERT INTO payonce.idempotency_steps (key_hash, name, attempt, result)
SELECT sha256(int8send(n)), 'send', 1, '\x0131' FROM generate_series(1, {records}::bigint, 10) n;

INSERT INTO payonce.idempotency_resource_ids (record_created_at, sweep_after, key_hash, resource_id)
SELECT created_at, expires_at, key_hash, 'also-' || resource_id FROM payonce.idempotency_records WHERE resource_id LIKE '%1';

INSERT INTO payonce.processed_events (received_at, finished_at, expires_at, attempts, source, event_id, event_type, status, payload_hash, payload)
SELECT ended, ended, ended + interval '30 days', 1, 'provider-' || n % 3, 'event-' || lpad(n::text, 9, '0'), 'type-' || n % 100, 'done', '\x01', '\x017b7d'
FROM generate_series(1, {others}) n, LATERAL (SELECT now() - ({others} - n) / 10 * interval '1 s') age(ended);

INSERT INTO payonce.event_history (source, event_id, kind, outcome)
SELECT 'provider-' || n % 3, 'event-' || lpad(n::text, 9, '0'), 'delivery', 'duplicate' FROM generate_series(1, {others}, 10) n;

INSERT INTO payonce.payments (amount, captured, version, id, state, currency)
SELECT 1000, 1000, 2, 'pay-' || lpad(n::text, 9, '0'), 'succeeded', 'EUR' FROM generate_series(1, {others}) n;

INSERT INTO payonce.payouts (amount, paid, version, id, state, currency)
SELECT 1000, 1000, 2, 'po-' || left(md5(n::text), 16), 'paid', 'EUR' FROM generate_series(1, {others}) n;`

// backlogFillSQL makes {backlog} of each kind of unfinished work, whatever the size of the database.
// The ids of its payments and payouts sort before the finished ones.
const backlogFillSQL = `
INSERT INTO payonce.idempotency_records (created_at, updated_at, lease_until, rerun_until, retention, effect,
	key_hash, request_hash, owner, state, scope, route, resource_id)
SELECT began, began, lease, rerun, retention, k.state <> 'running', sha256((k.state || n)::bytea), request_hash, owner,
	k.state, 'troubled', route, 'late-' || n
FROM model, generate_series(1, {backlog}) n, LATERAL (SELECT now() - n * interval '1 min') age(began),
	(VALUES ('unknown', NULL, NULL), ('released', NULL, now() + interval '1 day'), ('running', now() + interval '1 day', NULL)) k(state, lease, rerun);

INSERT INTO payonce.idempotency_marks (record_created_at, deadline, attempt, in_doubt, key_hash, kind, name, call)
SELECT created_at, now(), 1, true, key_hash, 'step', 'send', 'keyed' FROM payonce.idempotency_records WHERE expires_at IS NULL;

INSERT INTO payonce.idempotency_resumes (record_created_at, key_hash, request)
SELECT created_at, key_hash, '\x02' FROM payonce.idempotency_records WHERE expires_at IS NULL AND state = 'released';

INSERT INTO payonce.processed_events (received_at, lease_until, attempts, source, event_id, event_type, status, payload_hash, payload)
SELECT now() - interval '1 hour' - n * interval '1 s', CASE status WHEN 'running' THEN now() + interval '1 day' END, 1,
	'provider-1', status || '-' || n, 'troubled', status, '\x01', '\x017b7d'
FROM generate_series(1, {backlog}) n, unnest('{failed, pending, running}'::text[]) status;

INSERT INTO payonce.river_job (state, finalized_at, max_attempts, kind, args)
SELECT state::payonce.river_job_state, died, 1, 'payonce_message', jsonb_build_object('id', state || '-' || n, 'topic', 'receipts', 'payload', 'AXt9')
FROM generate_series(1, {backlog}) n, (VALUES ('discarded', now()), ('available', NULL)) k(state, died) ORDER BY state, n;

INSERT INTO payonce.payments (stuck_at, amount, captured, version, conflicted, id, state, currency)
SELECT stuck, amount, captured, version, name = 'conflict', name || '-' || n, state, currency FROM generate_series(1, {backlog}) n, (VALUES
	('late', now(), 1000, 0, 3, 'capturing', 'EUR'),
	('conflict', NULL, 1000, 900, 3, 'captured', 'EUR'),
	('early', NULL, 0, 0, 1, '', '')) k(name, stuck, amount, captured, version, state, currency);

INSERT INTO payonce.payouts (stuck_at, amount, held, paid, version, conflicted, id, state, currency)
SELECT stuck, held + paid, held, paid, version, name = 'conflict', name || '-' || n, state, currency FROM generate_series(1, {backlog}) n, (VALUES
	('late', now(), 1000, 0, 1, 'pending', 'EUR'),
	('conflict', NULL, 0, 1000, 2, 'paid', 'EUR'),
	('early', NULL, 0, 0, 1, '', '')) k(name, stuck, held, paid, version, state, currency);

INSERT INTO payonce.actions (started_at, id, kind, done_by, reason)
SELECT now() + n * interval '1 ms', lpad(n::text, 32, '0')::uuid, 'resume', 'operator', 'the provider is back' FROM generate_series(1, 5) n;

INSERT INTO payonce.action_items (action_id, position, subject, source, result)
SELECT id, n, encode(sha256(('released' || n)::bytea), 'hex'), '', 'done' FROM payonce.actions, generate_series(1, {backlog}) n;`

// logsFillSQL gives each payment and payout the log that its id's first word stands for.
const logsFillSQL = `
INSERT INTO payonce.payment_log (recorded_at, deadline, provider_sequence, amount, position, payment_id, kind, reference, operation, currency, note)
SELECT now(), CASE kind WHEN 'capture' THEN now() END, 0, e.amount, position, id, kind, reference, operation, 'EUR', ''
FROM payonce.payments JOIN (VALUES
	('pay', 1, 'create', 1000, '', ''), ('pay', 2, 'succeeded', 1000, 'sale', ''),
	('late', 1, 'create', 1000, '', ''), ('late', 2, 'authorized', 1000, 'hold', ''), ('late', 3, 'capture', 1000, '', 'all'),
	('conflict', 1, 'create', 1000, '', ''), ('conflict', 2, 'captured', 1000, 'sale', ''), ('conflict', 3, 'captured', 900, 'sale', ''),
	('early', 1, 'captured', 1000, 'sale', '')) e(name, position, kind, amount, reference, operation) ON name = split_part(id, '-', 1);

INSERT INTO payonce.payout_log (recorded_at, deadline, provider_sequence, amount, position, payout_id, kind, reference, transfer, currency, note)
SELECT now(), now(), 0, e.amount, position, id, kind, reference, '', 'EUR', ''
FROM payonce.payouts JOIN (VALUES
	('po', 1, 'create', 1000, ''), ('po', 2, 'paid', 1000, 'transfer'),
	('late', 1, 'create', 1000, ''),
	('conflict', 1, 'create', 1000, ''), ('conflict', 2, 'paid', 1100, 'transfer'),
	('early', 1, 'paid', 1000, 'transfer')) e(name, position, kind, amount, reference) ON name = split_part(id, '-', 1);`

// consoleFillSQL copies one record that the API wrote. As a replica, the session checks no foreign key,
// which would take longer than all the rest.
const consoleFillSQL = `
SET session_replication_role = replica;
UPDATE payonce.idempotency_records SET key_hash = '\x{known}';
CREATE TEMPORARY TABLE model AS SELECT * FROM payonce.idempotency_records;
ANALYZE model;` + historyFillSQL + backlogFillSQL + logsFillSQL

// othersFor is the number of done events, of payments and of payouts. At the default sizes, it is more
// than a page may scan.
func othersFor(records int) int { return records * 3 / 5 }

// fillForConsole returns the URL of a new database, with fresh statistics.
func (r *rig) fillForConsole(ctx context.Context, records, backlog int) (string, error) {
	a, err := r.start(ctx, "payonce", r.postgres.Addr())
	if err != nil {
		return "", err
	}
	if _, err := r.seed(ctx, a, 1); err != nil {
		return "", err
	}
	a.stop()
	pool, err := pgxpool.New(ctx, a.databaseURL)
	if err != nil {
		return "", err
	}
	defer pool.Close()
	if err := outbox.Migrate(ctx, pool); err != nil {
		return "", err
	}
	values := strings.NewReplacer("{records}", strconv.Itoa(records), "{others}", strconv.Itoa(othersFor(records)),
		"{backlog}", strconv.Itoa(backlog), "{known}", hashing.Key(scope, knownKey).String())
	if err := a.exec(ctx, values.Replace(consoleFillSQL)); err != nil {
		return "", fmt.Errorf("fill the tables: %w", err)
	}
	var tables string
	if err := a.query(ctx, `SELECT string_agg('payonce.' || tablename, ', ') FROM pg_tables WHERE schemaname = 'payonce'`, &tables); err != nil {
		return "", err
	}
	return a.databaseURL, a.exec(ctx, "VACUUM ANALYZE "+tables)
}
