package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestRecordsAreFilteredByRouteAndTime(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	old, recent, other := d.crash("old", 0), d.crash("recent", 0), d.crash("other", 0)
	d.exec(`UPDATE payonce.idempotency_records SET created_at = '2020-01-02 15:04Z' WHERE encode(key_hash, 'hex') = $1`, old)
	d.exec(`UPDATE payonce.idempotency_records SET route = 'POST /refund' WHERE encode(key_hash, 'hex') = $1`, other)
	resumable := d.doubt("saved")
	for filter, want := range map[string][]string{
		"--route=POST /refund": {other}, "--before=2020-01-03": {old}, "--before=2020-01-02 15:04": {},
		"--since=2020-01-02 15:04": {old, recent, other, resumable}, "--since=2020-01-02 15:04:01": {recent, other, resumable},
		"--state=resumable": {resumable},
	} {
		found := decode[listing[recordView]](t, d.run(0, "keys list --json", filter)).Items
		require.Equal(t, want, views(found, func(r recordView) string { return r.Hash }), filter)
	}
	require.Contains(t, d.run(0, "keys list --route /pay").err, "exactly as the ROUTE column")
}

func TestEveryListIsExportedAndSaysIfItWasCutShort(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	d.troubledPayments(d.openOutbox())
	d.failEvents("=bank", "e1")
	d.crash("one", 0)
	d.crash("two", 0)
	for list, rows := range map[string]int{"keys list": 2, "events list": 1, "payments list": 3, "payouts list": 0, "outbox list": 0} {
		o := d.run(0, list+" --csv")
		require.Len(t, parseCSV(t, o.out), 1+rows, list)
		require.NotContains(t, o.err, "INCOMPLETE")
	}
	require.Equal(t, []string{"'=bank", "e1"}, parseCSV(t, d.run(0, "events list --csv").out)[1][:2])
	for _, list := range []string{"keys list", "payments list"} {
		o := d.run(0, list+" --limit 1 --csv")
		require.Len(t, parseCSV(t, o.out), 2)
		require.Contains(t, o.err, "INCOMPLETE")
	}
}

func TestAWrongValueIsRefusedWithItsCause(t *testing.T) {
	t.Parallel()
	d := &desk{t: t}
	for line, cause := range map[string]string{
		"keys list --since 01/02/2026":                     "ambiguous",
		"events replay --all --since=":                     "empty",
		"keys list --since 2026-01-02 --before 2026-01-02": "start of that day",
		"keys list --limit 1,000":                          "whole number",
		"keys list --limit 0":                              "from 1 to 100000",
		"status --max-lag 15":                              "unit",
		"keys list —csv":                                   "long dash",
		"--json keys list --csv":                           "cannot be used",
		"outbox list --csv --bodies":                       "cannot be used",
	} {
		require.Contains(t, d.run(exitUsage, line).err, cause, line)
	}
	require.Contains(t, d.typing("\xff\xfek\x00\r\x00\n\x00", exitUsage, "keys show --scope shop --key -").err, "UTF-16")
	for url, cause := range map[string]string{
		"DATABASE_URL=postgres://u:private@h/d": "must begin with", "“postgres://u:private@h/d”": "must begin with",
		"postgres://u:private@h\r\n/d": "line break",
	} {
		_, err := parseDatabaseURL(url)
		require.ErrorContains(t, err, cause)
		require.NotContains(t, err.Error(), "private")
	}
	require.Equal(t, "host=h password='a b'", unquote("host=h password='a b'\r\n"))
}

func TestAPastedValueWorksOrItsWrappingIsPointedOut(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	hash := d.crash("k", 0)
	d.finish("shop", "earlier", "{}")
	for name, value := range d.env {
		d.env[name] = `"` + value + "\"\r\n"
	}
	for _, pasted := range []string{" " + strings.ToUpper(hash) + "\r", "“" + hash + "”", `\x` + hash, "\u200b`" + hash + "`"} {
		require.Contains(t, d.run(0, "keys show", pasted, "--timeout", "'30s' ").out, hash)
	}
	require.Contains(t, d.typing("\uFEFFk\r\n", 0, "keys show --scope shop --key -").out, hash)
	for _, args := range [][]string{
		{"keys", "show", "--resource-id", "po_shop "}, {"keys", "show", "--scope", "shop", "--key", "'k'"},
		{"payouts", "show", `"out_1"`}, {"events", "replay", "e1\r"},
	} {
		require.Regexp(t, `begins or ends with a space(?s:.*)letter case`, d.run(exitNotFound, "", args...).err)
	}
	require.Contains(t, d.run(0, "keys show", hash, "--step", "send\u00a0").err, "--step begins or ends")
	require.NotContains(t, d.run(0, "keys show --scope shop --key", `"k"`).err, "Warning")

	const respond = "keys resolve --by on-call --reason checked --status 0201 --seen"
	require.Contains(t, d.run(exitRefused, respond, "1.23457E+20", hash).err, "12 hexadecimal digits")
	d.typing("\uFEFFY\r\n", 0, respond, `"v`+d.record("k").Version()+`"`, hash)
	require.Equal(t, 201, d.record("k").Status)
}
