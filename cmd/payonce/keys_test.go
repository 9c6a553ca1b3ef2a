package main

import (
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/payonce/payonce/internal/visible"
	"github.com/payonce/payonce/records"
)

const resolve = "keys resolve --attempt 1 --by on-call --reason checked "

func TestARecordIsFoundInEveryWayAndItsKeyIsNeverPrinted(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	hash := d.crash("raw-secret", 0)
	d.finish("other", "k1", "{}")
	d.finish("other", "k2", "{}")
	record := d.record("raw-secret")

	for _, by := range []string{hash, "--scope shop --key raw-secret", `--scope shop --key "raw-secret"`, "--scope shop --key -", "--resource-id po_shop"} {
		o := d.typing("raw-secret\r\n", 0, "keys show --step send --step reserve "+by)
		require.Regexp(t, `reserve +`+record.DownstreamKey("reserve")+` +1 `, o.out)
		require.Regexp(t, `send +`+record.DownstreamKey("send")+` +- `, o.out)
		require.NotContains(t, o.out+o.err, "raw-secret")
	}
	for by, code := range map[string]exitCode{
		"raw-secret": exitUsage, "--key raw-secret": exitUsage, "--scope shop --key - raw-secret raw-secret": exitUsage,
		"--scope shop --key -raw-secret": exitUsage, "--scope shop --key -": exitUsage, "--scope other --key raw-secret": exitNotFound,
		"--resource-id po_other": exitRefused, "--resource-id po_none": exitNotFound,
	} {
		require.NotContains(t, d.run(code, "keys show "+by).err, "raw-secret")
	}
	device, err := os.Open(os.DevNull)
	require.NoError(t, err)
	defer device.Close()
	require.Contains(t, d.from(device, exitUsage, "keys", "show", "--scope=shop", "--key=-").err, "needs a pipe")

	for filter, n := range map[string]int{"": 1, "--state all": 3, "--scope other": 2, "--scope other --state unknown": 0} {
		require.Len(t, decode[listing[recordView]](t, d.run(0, "keys list --json "+filter)).Items, n, filter)
	}
	require.Contains(t, d.run(0, "keys list --state all --limit 2").out, "raise --limit")
}

func TestStoredTextIsEscapedAndBodiesAreShownOnRequest(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	hash := d.finish(hostile, "k", "private body \x1b]0;\xff")
	for _, line := range []string{"keys list --state all", "keys show " + hash, "keys show --json " + hash} {
		o := d.run(0, line)
		require.NotContains(t, o.out, "private")
		require.False(t, strings.ContainsAny(o.out, "\x1b\u202e\u009b"))
	}
	require.Contains(t, d.run(0, "keys list --state all").out, hostileEscaped)
	require.Contains(t, d.run(exitRefused, "keys erase --scope", hostile).err, hostileEscaped)
	require.Equal(t, hostile, decode[recordView](t, d.run(0, "keys show --json", hash)).Scope)

	o := d.run(0, "keys show --bodies", hash)
	require.Contains(t, o.out, `| private body \x1b]0;\xff`)
	require.Contains(t, o.out, `| "private step"`)
	require.Contains(t, d.run(0, "keys show --bodies --json", hash).out, `"base64": "cHJpdmF0ZSBib2R5IBtdMDv/"`)

	delete(d.env, "PAYONCE_ENCRYPTION_KEYS")
	d.run(0, "keys show", hash)
	require.Contains(t, d.run(exitFailed, "keys show --bodies", hash).err, "PAYONCE_ENCRYPTION_KEYS")
}

func TestResolveStoresAResponseOnlyWhenAllIsInOrder(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	hash := d.crash("k", 0)
	d.finish("shop", "earlier", "{}")
	for _, flags := range []string{
		"", "--release --status 201", "--body {}", "--status 99", "--status 204 --body {}", "--status 201 --body {", "--status 201 --by=",
		"--status 201 --header nocolon", "--status 201 --header content-length:9", "--status 201 --body-file " + t.TempDir(),
	} {
		d.run(exitUsage, resolve+hash+" --yes "+flags)
	}
	d.run(exitRefused, resolve+hash+" --status 201")
	d.typing("n\n", exitRefused, resolve+hash+" --status 201")
	d.run(exitRefused, resolve+hash+" --status 201 --yes --attempt 2")
	require.Contains(t, d.run(0, resolve+hash+" --status 500 --yes --dry-run").err, "final")
	for _, keys := range []string{"", encryptionKey(2)} {
		d.env["PAYONCE_ENCRYPTION_KEYS"] = keys
		d.run(exitRefused, resolve+hash+" --status 201 --yes")
	}
	require.Equal(t, records.Unknown, d.record("k").State)
	d.env["PAYONCE_ENCRYPTION_KEYS"] = encryptionKey(2) + "," + encryptionKey(1)
	require.Contains(t, d.run(0, resolve+hash+" --status 201 --dry-run").err, "not encrypted as this one will be")

	d.env["PAYONCE_ENCRYPTION_KEYS"] = encryptionKey(1)
	file := filepath.Join(t.TempDir(), "body.json")
	require.NoError(t, os.WriteFile(file, []byte(`{"id":"po_1"}`), 0o600))
	o := d.typing("k\nyes\n", 0, resolve+"--scope shop --key - --status 201 --body-file", file, "--header", "Link: <a>, <b>")
	require.NotContains(t, o.err, "Warning")
	record := d.record("k")
	response, err := d.store.Response(t.Context(), record.KeyHash)
	require.NoError(t, err)
	require.Equal(t, &records.Response{Status: 201, Body: []byte(`{"id":"po_1"}`), Header: http.Header{
		"Content-Type": {"application/json; charset=utf-8"}, "Link": {"<a>, <b>"},
	}}, response)
	require.Regexp(t, record.Decisions[0].At.UTC().Format(time.RFC3339)+` +1 +finished +on-call +checked`, d.run(0, "keys show", hash).out)
	d.run(exitRefused, resolve+hash+" --release --yes")
}

func TestReleaseWarnsOfARetryAndLosesToOneThatCameWhileItAsked(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	hash := d.crash("k", time.Hour)
	retried := agreeAfter(func() { d.exec(`UPDATE payonce.idempotency_records SET attempts = 2`) })
	o := d.from(retried, exitRefused, strings.Fields(resolve+hash+" --release")...)
	require.Contains(t, o.err, "a retry could still resume")
	require.Zero(t, d.count("idempotency_resolutions"))

	d.run(0, resolve+hash+" --release --yes --attempt 2")
	require.Equal(t, records.Released, d.record("k").State)
}

func TestReleaseWarnsWhenTheProviderMayNotKnowOfAPayment(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	hash := d.crash("k", 0)
	d.exec(`UPDATE payonce.idempotency_steps SET finished_at = now() - interval '3 days'`) // within each lease below
	for age, want := range map[string][]bool{"0": {true, false}, "1 hour": {false, false}, "2 days": {false, true}} {
		d.exec(`UPDATE payonce.idempotency_records SET created_at = now() - $1::text::interval, updated_at = now() - $1::text::interval,
			lease_until = now() - $1::text::interval`, age)
		warned := d.run(0, resolve+hash+" --release --dry-run").err
		require.Equal(t, want, []bool{strings.Contains(warned, "may still reach"), strings.Contains(warned, "forgotten")}, age)
	}
	d.exec(`UPDATE payonce.idempotency_records SET updated_at = now() - interval '1 hour', lease_until = now()`)
	require.Contains(t, d.run(0, resolve+hash+" --release --dry-run").err, "may still reach", "a long attempt that has just died")
}

func TestEraseEmptiesTheFinishedRecordsOfOneScope(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	erased, kept := d.finish("shop", "k", "private body"), d.finish("other", "k", "private body")
	d.crash("open", 0)
	d.run(exitUsage, "keys erase --yes --scope=")
	d.run(exitNotFound, "keys erase --yes --scope shpo")
	d.run(exitRefused, "keys erase --scope shop")
	require.JSONEq(t, `{"dry_run":true,"finished":1,"unfinished":1}`, d.run(0, "keys erase --scope shop --yes --dry-run --json").out)
	require.Contains(t, d.run(0, "keys show --bodies", erased).out, "private body")

	require.Contains(t, d.run(0, "keys erase --scope shop --yes").err, "1 of 1")
	require.NotContains(t, d.run(0, "keys show --bodies", erased).out, "private")
	require.Equal(t, 201, d.record("k").Status)
	require.Contains(t, d.run(0, "keys show --bodies", kept).out, "private body")
}

func TestListsPageAndOnlyAConfirmedPruneDeletes(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	d.crash("k", 0)
	d.exec(`INSERT INTO payonce.idempotency_records (key_hash, request_hash, state, scope, route, retention, response_status, expires_at)
		SELECT sha256(n::text::bytea), '', 'finished', 'old', '', '1h', 200, now() FROM generate_series(1, 1100) n`)
	d.exec(`INSERT INTO payonce.processed_events (source, event_id, event_type, status, payload_hash, payload, expires_at)
		VALUES ('bank', 'old', '', 'done', '', '', now())`)

	listed := decode[listing[recordView]](t, d.run(0, "keys list --json --scope old --limit 1100"))
	distinct := map[string]bool{}
	for _, r := range listed.Items {
		distinct[r.Hash] = true
	}
	require.Len(t, distinct, 1100)
	require.False(t, listed.More)

	d.run(exitRefused, "prune")
	require.JSONEq(t, `{"dry_run":true,"records":1100,"events":1}`, d.run(0, "prune --dry-run --yes --json").out)
	require.Equal(t, 1101, d.count("idempotency_records"))
	o := d.typing("y\n", 0, "prune --json")
	require.JSONEq(t, `{"dry_run":false,"records":1100,"events":1}`, o.out)
	require.Contains(t, o.err, "1101 of 1101")
	require.Equal(t, 1, d.count("idempotency_records"))
	require.Zero(t, d.count("processed_events"))
}

func FuzzEscapingLeavesNothingInvisibleAndKeepsTheMeaningOfJSON(f *testing.F) {
	f.Add(hostile + "\xff\t\u2066\u3164\ufe0f\U000e0041\x7f é\\\"")
	f.Fuzz(func(t *testing.T, text string) {
		encoded, err := json.Marshal(text)
		require.NoError(t, err)
		require.JSONEq(t, string(encoded), escapeJSON(string(encoded)))
		for _, shown := range []string{visible.Text(text), escapeJSON(string(encoded))} {
			require.NotRegexp(t, `[\p{Cc}\p{Cf}\p{Zl}\p{Zp}\x{3164}\x{fe0f}]`, shown)
			require.Equal(t, strings.ToValidUTF8(shown, "?"), shown)
		}
	})
}

func TestShowListsBegunStepsWithTheirDownstreamKeys(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	require.NoError(t, d.claim("shop", "k", 0).MarkStep(t.Context(), "send", true))
	d.exec(`UPDATE payonce.idempotency_records SET lease_until = now()`)
	record := d.record("k")
	hash, key := record.KeyHash.String(), record.DownstreamKey("send")

	o := d.run(0, "keys show --bodies", hash)
	require.Regexp(t, `send +`+key+` +1 +- +\S+ +yes`, o.out)
	require.Empty(t, o.err)
	require.Contains(t, d.run(0, resolve+hash+" --release --dry-run").err, `step "send" is in doubt; the provider must have done nothing under `+key)
}
