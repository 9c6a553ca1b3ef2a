package main

import (
	"encoding/csv"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/payonce/payonce/hashing"
	"github.com/payonce/payonce/internal/operate"
	"github.com/payonce/payonce/records"
)

const resolveFile = "keys resolve-file --by on-call --reason checked "

// cells are a row's values by column.
type cells map[string]string

func parseCSV(t *testing.T, text string) [][]string {
	t.Helper()
	rows, err := csv.NewReader(strings.NewReader(strings.TrimPrefix(text, "\uFEFF"))).ReadAll()
	require.NoError(t, err)
	return rows
}

// edit fills in an export by hash, and saves it as Excel does in Germany.
func (d *desk) edit(export string, decisions map[string]cells) string {
	d.t.Helper()
	rows := parseCSV(d.t, export)
	for _, row := range rows[1:] {
		for name, value := range decisions[row[0]] {
			row[slices.Index(rows[0], name)] = value
		}
	}
	var text strings.Builder
	out := csv.NewWriter(&text)
	out.Comma, out.UseCRLF = ';', true
	require.NoError(d.t, out.WriteAll(rows))
	return d.file("\uFEFF" + text.String())
}

func (d *desk) export() string { return d.run(0, "keys list --csv").out }

func outcomes(t *testing.T, o output) []operate.LineOutcome {
	t.Helper()
	return views(decode[resolveFileResult](t, o).Lines, func(l lineView) operate.LineOutcome { return l.Outcome })
}

func TestFiveHundredUnknownRecordsAreResolvedWithTwoCommands(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	require.NoError(t, d.claim("shop", "k", 0).MarkStep(t.Context(), "send", true))
	d.exec(`UPDATE payonce.idempotency_records SET lease_until = now()`)
	for _, table := range []string{"payonce.idempotency_records", "payonce.idempotency_marks"} { // copying is quicker than crashing
		d.exec(fmt.Sprintf(`INSERT INTO %[1]s SELECT copied.* FROM %[1]s r, generate_series(1, 499) n,
			jsonb_populate_record(r, jsonb_build_object('key_hash', sha256(n::text::bytea))) copied`, table))
	}

	export := d.export()
	rows, decisions := parseCSV(t, export)[1:], map[string]cells{}
	require.Len(t, rows, 500)
	for n, row := range rows {
		require.Equal(t, "unknown", row[2])
		decisions[row[0]] = cells{"decision": "respond", "status": "201", "body": fmt.Sprintf(`{"id":%d}`, n)}
		if n%5 == 0 {
			decisions[row[0]] = cells{"decision": "release", "reason": "not at the bank"}
		}
	}
	o := d.typing("y\n", 0, resolveFile, d.edit(export, decisions))

	require.Contains(t, o.err, "(release 100, respond 400)?")
	require.Contains(t, o.err, "Warning: 100 lines (2, 7, 12")
	require.Equal(t, 1, strings.Count(o.err, "is in doubt"))
	require.Equal(t, 500, strings.Count(o.out, "  applied  "))
	require.Equal(t, 500, d.count("idempotency_resolutions"))
	require.Equal(t, 100, d.count("idempotency_resolutions WHERE resolved_by = 'on-call' AND reason LIKE 'not at the bank [release, version %'"))
	require.Equal(t, 100, d.count("idempotency_records WHERE state = 'released' AND NOT effect"))
	for n, row := range rows {
		if n%5 != 0 {
			hash, err := hashing.ParseKeyHash(row[0])
			require.NoError(t, err)
			response, err := d.store.Response(t.Context(), hash)
			require.NoError(t, err)
			require.Equal(t, fmt.Sprintf(`201 {"id":%d}`, n), fmt.Sprintf("%d %s", response.Status, response.Body))
		}
	}
	d.run(0, "status")
}

func TestNothingIsAppliedFromAFileWithABadLineAndEveryOneIsNamed(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	release := cells{"decision": "release"}
	decisions := map[string]cells{d.crash("good", 0): release}
	decisions[d.crash("changed", 0)] = release
	decisions[d.crash("gone", 0)] = cells{"decision": "release", "hash": hashing.Key("shop", "other").String()}
	decisions[d.doubt("early release")] = release
	decisions[d.doubt("early step")] = cells{"decision": "never happened"}
	decisions[d.doubt("wrong step")] = cells{"decision": "step result", "step": "sned", "result": "1"}
	last := d.crash("last", 0)
	export, changed := d.export(), d.record("changed").KeyHash
	d.exec(`UPDATE payonce.idempotency_records SET attempts = 2 WHERE key_hash = $1`, changed[:])

	for _, flag := range []string{"--yes", "--dry-run"} {
		require.Regexp(t, `line 3: the record has changed.*\nline 4: no such record.*\nlines? 5(?s:.*)deadline has not passed(?s:.*)line 7: .*"sned"`,
			d.run(exitRefused, resolveFile+flag, d.edit(export, decisions)).err)
	}
	decisions[last] = cells{"decision": "respond", "status": "201", "body": "{“private”:1}"}
	o := d.run(exitUsage, resolveFile+"--yes --json", d.edit(export, decisions))
	require.Regexp(t, `line 8: .*curly quotes.*\n.*nothing was applied.*\(6\)`, o.err)
	require.NotContains(t, o.out+o.err, "private")
	require.Equal(t, []operate.LineOutcome{"ready", "bad", "bad", "bad", "bad", "bad", "bad"}, outcomes(t, o))

	good := d.edit(export, map[string]cells{last: release})
	require.Contains(t, d.run(exitUsage, "keys resolve-file --by on-call --yes", good).err, "line 8: it has no reason")
	require.Contains(t, d.run(exitUsage, resolveFile+"--yes", d.file(export)).err, "none of the file's 7 records has a decision")
	require.Contains(t, d.run(0, resolveFile+"--dry-run --yes", good).out, "Would apply 1 (release 1); skipped 6 with no decision")
	d.run(exitRefused, resolveFile, good)
	d.run(exitUsage, resolveFile+"--yes", good+".missing")
	d.typing("y\n", exitUsage, resolveFile+"-")
	require.Zero(t, d.count("idempotency_resolutions"))
}

func TestADecisionIsNotAppliedToARecordThatWasPastedIntoAnotherOnesRow(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	d.claim("a", "k", 0).Abandon()
	d.claim("b", "k", 0).Abandon()
	d.exec(`UPDATE payonce.idempotency_records SET lease_until = now()`)
	d.doubt("first")
	d.doubt("second")
	d.passDeadlines()
	export, decisions := d.export(), map[string]cells{}
	rows := parseCSV(t, export)[1:]
	for n, row := range rows {
		other := rows[n^1]
		decisions[row[0]] = cells{"decision": "release", "hash": other[0], "version": other[1]}
	}
	o := d.run(exitUsage, resolveFile+"--yes", d.edit(export, decisions))
	require.Regexp(t, `lines 2, 3: the resource_id is not.*\nlines 4, 5: the downstream_key is not`, o.err)
	require.Zero(t, d.count("idempotency_resolutions"))
}

func TestAnInterruptedFileIsFinishedByRunningItAgain(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	decisions := map[string]cells{d.crash("released", 0): {"decision": "release"}}
	decisions[d.crash("answered", 0)] = cells{"decision": "respond", "status": "201", "body": "{}", "headers": "Location: /1"}
	decisions[d.doubt("sent")] = cells{"decision": "step result", "result": `{"ID": "tr_1"}`}
	decisions[d.doubt("lost")] = cells{"decision": "never happened"}
	decisions[d.crash("failing", 0)] = cells{"decision": "release", "reason": "fails"}
	decisions[d.crash("left", 0)] = cells{"decision": "release"}
	d.passDeadlines()
	export := d.export()
	file := d.edit(export, decisions)
	d.exec(`ALTER TABLE payonce.idempotency_resolutions ADD CONSTRAINT outage CHECK (reason NOT LIKE 'fails%')`)
	require.Equal(t, []operate.LineOutcome{"applied", "applied", "applied", "applied", "failed", "ready"},
		outcomes(t, d.run(exitFailed, resolveFile+"--yes --json", file)))
	d.exec(`ALTER TABLE payonce.idempotency_resolutions DROP CONSTRAINT outage`)
	require.Equal(t, `{"ID":"tr_1"}`, d.sent("sent"))
	require.True(t, d.record("lost").Begun[0].NotSent)

	// Its client retried, and that attempt's outcome is unknown too.
	released := d.record("released").KeyHash
	d.exec(`UPDATE payonce.idempotency_records SET state = 'unknown', attempts = 2, effect = true, expires_at = NULL WHERE key_hash = $1`, released[:])
	o := d.run(0, "keys resolve-file --by relief --reason other --yes --json", file)
	const before = operate.LineAlreadyApplied
	require.Equal(t, []operate.LineOutcome{before, before, before, before, "applied", "applied"}, outcomes(t, o))
	require.Contains(t, o.err, "Warning: line 2: an earlier run applied this line, and a later attempt")
	require.Equal(t, records.Unknown, d.record("released").State, "the old finding says nothing about the new attempt")
	require.Contains(t, d.run(0, resolveFile, file).out, "Applied 0; skipped 0 with no decision and 6 already applied")

	for key, edited := range map[string]cells{
		"released": {"decision": "respond", "status": "201"},
		"answered": {"decision": "respond", "status": "201", "body": "[]", "headers": "Location: /1"},
		"sent":     {"decision": "step result", "result": `{"ID": "tr_2"}`},
		"lost":     {"decision": "release"},
	} {
		d.run(exitRefused, resolveFile+"--yes", d.edit(export, map[string]cells{d.record(key).KeyHash.String(): edited}))
	}
	require.Equal(t, 6, d.count("idempotency_resolutions"))
}

func TestARecordThatChangesAfterTheChecksIsLeftAloneAndTheRestAreApplied(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	decisions := map[string]cells{d.crash("retried", 0): {"decision": "release"}, d.crash("still", 0): {"decision": "release"}}
	hash := d.record("retried").KeyHash
	retry := agreeAfter(func() {
		d.exec(`UPDATE payonce.idempotency_records SET attempts = attempts + 1 WHERE key_hash = $1`, hash[:])
	})
	apply := func(code exitCode) output {
		return d.from(retry, code, append(strings.Fields(resolveFile+"--json"), d.edit(d.export(), decisions))...)
	}
	require.Equal(t, []operate.LineOutcome{"refused", "applied"}, outcomes(t, apply(exitPartly)))
	require.Equal(t, []operate.LineOutcome{"refused"}, outcomes(t, apply(exitRefused)))
	require.Equal(t, 1, d.count("idempotency_resolutions"))

	line := fmt.Sprintf(`{"hash":%q,"version":%q,"decision":"respond","status":402,"bdy":{}}`, hash, d.record("retried").Version())
	o := d.typing(line, 0, resolveFile+"--yes -")
	require.Regexp(t, `not read: \["bdy"\](?s:.*)line 1: the response has no body`, o.err)
	require.Equal(t, 402, d.record("retried").Status)
}
