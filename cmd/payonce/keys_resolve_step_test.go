package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/payonce/payonce/hashing"
	"github.com/payonce/payonce/records"
)

// doubt leaves a half-done record with a saved request, whose StepOnce "send" is in doubt and has an
// hour until its deadline. It returns the record's hash.
func (d *desk) doubt(key string) string {
	d.t.Helper()
	ctx := d.t.Context()
	claim, _, err := d.store.Claim(ctx, records.Request{
		KeyHash: hashing.Key("shop", key), Fingerprint: hashing.Fingerprint{1}, Scope: "shop", Route: "POST /pay",
		Lease: time.Hour, Retention: time.Hour, RerunWindow: time.Hour, TimeLimit: time.Hour,
		Saved: &records.SavedRequest{Scope: "shop", Method: "POST", URI: "/pay?private", Body: []byte("private body")},
	})
	require.NoError(d.t, err)
	require.NoError(d.t, claim.MarkOnce(ctx, "send"))
	require.NoError(d.t, claim.AddResourceID(ctx, hostile))
	_, err = claim.Complete(ctx, records.Ending{State: records.Released, MayHaveEffect: true})
	require.NoError(d.t, err)
	return hashing.Key("shop", key).String()
}

// settle is the start of a command line for the step "send" of the record as it is now.
func (d *desk) settle(key string) string {
	record := d.record(key)
	return "keys resolve-step " + record.KeyHash.String() + " --step send --by on-call --reason checked --seen " + record.Version() + " "
}

func (d *desk) passDeadlines() {
	d.exec(`UPDATE payonce.idempotency_marks SET deadline = now() WHERE kind = 'step'`)
}

func (d *desk) file(content string) string {
	path := filepath.Join(d.t.TempDir(), "my result.json")
	require.NoError(d.t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func (d *desk) sent(key string) string {
	d.t.Helper()
	result, err := d.store.StepResult(d.t.Context(), d.record(key).KeyHash, "send")
	require.NoError(d.t, err)
	return string(result)
}

func TestAStepIsSettledOnlyWhenAllIsInOrder(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	hash := d.doubt("k")
	settle := d.settle("k")
	for flags, code := range map[string]exitCode{
		"": exitUsage, "--result=": exitUsage, "--result 1 --never-happened": exitUsage, "--result 1 --result-file x": exitUsage,
		"--result 1 --by=": exitUsage, "--result 1 --seen=": exitUsage, "--result 1 --step=": exitUsage, "--result-file " + t.TempDir(): exitUsage,
		"--result 1 --seen 0123456789ab": exitRefused, "--result 1 --step sned": exitNotFound, "--result 1 --dry-run": 0,
	} {
		d.run(code, settle+"--yes "+flags)
	}
	d.typing("n\n", exitRefused, settle+"--result 1")
	for _, keys := range []string{"", encryptionKey(2)} { // no response is stored yet, so the saved request tells
		d.env["PAYONCE_ENCRYPTION_KEYS"] = keys
		require.Contains(t, d.run(exitRefused, settle+"--result 1 --yes").err, "PAYONCE_ENCRYPTION_KEYS")
	}
	d.env["PAYONCE_ENCRYPTION_KEYS"] = encryptionKey(1)
	resumed := agreeAfter(func() { d.exec(`UPDATE payonce.idempotency_records SET attempts = 2`) })
	require.Contains(t, d.from(resumed, exitRefused, strings.Fields(settle+"--result 1")...).err, "changed meanwhile")
	require.Zero(t, d.count("idempotency_resolutions")+d.count("idempotency_steps"))

	o := d.typing("y\n", 0, d.settle("k")+`--json --result "private"`)
	require.Subset(t, decode[map[string]any](t, o), map[string]any{"dry_run": false, "hash": hash, "step": "send", "next": "resume"})
	require.NotContains(t, o.out+o.err, "private")
	require.Equal(t, `"private"`, d.sent("k"))
	require.Contains(t, d.run(0, "keys show", hash).out, `step "send" was given its result: checked`)
	require.Contains(t, d.run(exitRefused, d.settle("k")+"--result 2 --yes").err, "has finished")
}

func TestAResultFileIsStoredAsCleanJSONOrRefusedWithItsCause(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	d.doubt("k")
	settle := d.settle("k") + "--yes "
	for content, cause := range map[string]string{
		"": "empty", "\uFEFF\r\n": "empty", "\"Ren\xe9e\"": "Windows-1252", "\xff\xfe{\x00}\x00": "UTF-16", "{\x00}\x00": "UTF-16",
		"{\r\n\"private\": 1,\r\n}": "line 3", "{“private”: 1}": "curly", "{\u00a0}": "non-breaking", "{}\n{}": "one value",
		"private": "double quotes", `{"private":`: "not valid JSON", `"` + strings.Repeat("x", 1<<20) + `"`: "over 1 MiB",
	} {
		refusal := d.run(exitUsage, settle+"--result-file", d.file(content)).err
		require.Contains(t, refusal, cause)
		require.NotContains(t, refusal, "private")
	}
	require.Contains(t, d.run(exitUsage, settle+"--result", "\"Ren\xe9e\"").err, "UTF-8")

	d.run(0, settle+"--result-file", d.file("\uFEFF{\r\n\t\"to\": \"Renée <a b>\",\r\n\t\"id\": 9007199254740993\r\n}\r\n\r\n"))
	require.Equal(t, `{"to":"Renée <a b>","id":9007199254740993}`, d.sent("k"))
}

func TestAResultIsComparedWithOneThatTheHandlerStored(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	d.doubt("k")
	warnings := func(result string) string { return d.run(0, d.settle("k")+"--dry-run --result", result).err }
	require.Contains(t, warnings("null"), "empty result")
	require.Contains(t, warnings("{}"), "no recent result")

	earlier := d.claim("shop", "earlier", 0)
	require.NoError(t, earlier.SaveStep(t.Context(), "send", []byte(`{"ID":"private","Fee":{"Cents":1},"Decline":null}`)))
	_, err := earlier.Complete(t.Context(), records.Ending{State: records.Finished, Response: &records.Response{Status: 201}})
	require.NoError(t, err)
	require.Empty(t, warnings(`{"Decline":"no funds","Fee":{"Cents":0},"ID":""}`))
	for cents, warned := range map[string]bool{"1250.0": true, "1.25e3": true, "12.5": false} {
		require.Equal(t, warned, strings.Contains(warnings(`{"ID":"1.0","Decline":null,"Fee":{"Cents":`+cents+`}}`), "whole number"), cents)
	}
	for _, result := range []string{`"tr_1"`, `{"transfer_id":"tr_1"}`, `{"ID":"tr_1","Fee":{"Cents":"1"},"Decline":null}`} {
		require.Contains(t, warnings(result), d.record("earlier").KeyHash.String())
		require.NotContains(t, warnings(result), "private")
	}
}

func TestACallNeverHappenedOnlyOnceItsDeadlineHasPassed(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	hash := d.doubt("k")
	deadline := d.record("k").Begun[0].Deadline.UTC().Format(time.RFC3339)
	for _, flag := range []string{"--yes", "--dry-run"} {
		require.Contains(t, d.run(exitRefused, d.settle("k")+"--never-happened "+flag).err, deadline)
	}
	d.passDeadlines()
	delete(d.env, "PAYONCE_ENCRYPTION_KEYS") // nothing is encrypted
	o := d.run(0, d.settle("k")+"--never-happened --yes")
	require.Contains(t, o.err, d.record("k").DownstreamKey("send"))
	require.Contains(t, o.out, "will resume")
	require.Regexp(t, `send .* no +not sent`, d.run(0, "keys show", hash).out)
}

func TestAStepOfTheFirstReleaseIsSettledByNameAfterItsAttemptsDeadline(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	d.crash("k", time.Hour)
	d.exec(`UPDATE payonce.idempotency_records SET owner = substring(owner FOR 16)`)
	require.Contains(t, d.run(exitRefused, d.settle("k")+"--never-happened --yes").err, "deadline has not passed")
	d.exec(`UPDATE payonce.idempotency_records SET updated_at = now() - interval '3 minutes'`)
	o := d.run(0, d.settle("k")+"--never-happened --yes")
	require.Contains(t, o.err, "does not list this step")
	require.Contains(t, o.out, "its client's retry")
}

func TestSettlingAStepSaysWhenNoHandlerWillRun(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	require.NoError(t, d.claim("shop", "k", 0).MarkStep(t.Context(), "send", true))
	require.Contains(t, d.run(exitRefused, d.settle("k")+"--result 1 --yes").err, "is running")
	d.exec(`UPDATE payonce.idempotency_records SET lease_until = now()`)
	o := d.run(0, d.settle("k")+"--result 1 --yes")
	require.Contains(t, o.err, "stays unknown")
	require.Contains(t, o.out, "no handler will run")
	require.Equal(t, records.Unknown, d.record("k").State)
}

func TestARecordThatWillBeResumedIsShownWithoutItsRequest(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	hash := d.doubt("private key")
	d.exec(`UPDATE payonce.idempotency_resumes SET tries = 7`)
	show := d.run(0, "keys show --bodies --resource-id", hostile).out
	require.Regexp(t, `Request saved +yes\nTries +7\nNext +resume(?s:.*)send .* yes +once +20\d\d-`, show)
	require.Contains(t, show, hostileEscaped)
	list, status := d.run(0, "keys list").out, d.run(0, "status --quick").out
	require.Regexp(t, hash+` +half-done +1 +7 +resume .* \(\+1\)\n`, list)
	require.Contains(t, status, "half_done 1, resuming 1")
	asJSON := d.run(0, "keys show --bodies --json", hash)
	require.Equal(t, []string{hostile}, decode[recordView](t, asJSON).MoreIDs)
	require.NotContains(t, show+list+status+asJSON.out, "private")
	require.Contains(t, d.run(exitRefused, resolve+hash+" --release --dry-run").err, "deadline has not passed")
	d.passDeadlines()
	require.Contains(t, d.run(0, resolve+hash+" --release --dry-run").err, "erases the saved request")

	d.exec(`UPDATE payonce.idempotency_marks SET deadline = now()`)
	require.Regexp(t, `window open +no\nRequest saved +yes\n.*\nNext +decision`, d.run(0, "keys show", hash).out)
	require.Contains(t, d.run(exitAttention, "status").out, "unknown 1, half_done 0, resuming 0")
	require.Contains(t, d.run(0, d.settle("private key")+"--result 1 --yes").out, "will resume", "the window opens again")
}

func TestACanceledKeyIsShownAsOneThatNeverRan(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	d.finish("shop", "paid", "{}")
	hash := hashing.Key("shop", "k")
	_, err := d.store.Cancel(t.Context(), records.Request{KeyHash: hash, Scope: "shop", Route: "DELETE /requests", Retention: time.Hour})
	require.NoError(t, err)

	require.Regexp(t, `^HASH.*\n`+hash.String()+` +canceled .*\n$`, d.run(0, "keys list --state canceled").out)
	require.Contains(t, d.run(0, "status").out, "finished 2, canceled 1")
	require.NotContains(t, d.run(0, "keys show --bodies", hash.String()).out, "erased")
	require.Subset(t, decode[map[string]any](t, d.run(0, "keys show --json", hash.String())),
		map[string]any{"state": "finished", "canceled": true, "may_have_effect": false, "next": "nothing", "more_resource_ids": []any{}})
}

func TestPruneClearsARequestThatTheFirstReleaseLeftThoughNothingHasExpired(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	d.doubt("k")
	d.exec(`UPDATE payonce.idempotency_records SET state = 'finished', response_status = 201, expires_at = now() + retention`)
	d.run(0, "prune --dry-run")
	require.Equal(t, 1, d.count("idempotency_resumes"))
	d.run(0, "prune")
	require.Zero(t, d.count("idempotency_resumes")+d.count("idempotency_marks"))
	require.Equal(t, 1, d.count("idempotency_records"))
}
