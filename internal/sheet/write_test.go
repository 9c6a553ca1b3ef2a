package sheet

import (
	"encoding/csv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/payonce/payonce/hashing"
	"github.com/payonce/payonce/records"
)

func TestStoredTextIsNeitherRunNorRespelled(t *testing.T) {
	t.Parallel()
	for value, want := range map[any]string{
		"=1+1": "'=1+1", "+1": "'+1", "-a": "'-a", "@a": "'@a", "  =a": "'  =a", "＝a": "'＝a", `a;=b;"+c`: `a;'=b;'"+c`,
		"\t=a": `\t=a`, "\r=a": `\r=a`, "a\n=b\x1b\u202e\xff\uFFFD": `a\n=b\x1b\u202e\xff\ufffd`,
		"007": "'007", "123456789012": "'123456789012", "12e3": "'12e3", "1-2": "'1-2", "1.10": "'1.10",
		"42": "42", "po_1": "po_1", "Renée": "Renée", "a-b=c": "a-b=c", int64(-5): "-5", time.Time{}: "",
	} {
		require.Equal(t, want, cell(value))
	}
}

func TestAnExportNamesTheStepInDoubtAndIsReadBackOnceDecided(t *testing.T) {
	t.Parallel()
	// The hash is all decimal digits, and the step's name looks like a number too.
	record := records.Record{
		KeyHash: hashing.KeyHash{0, 0x12}, Scope: "=shop", Route: "POST /pay", State: records.Released, MayHaveEffect: true,
		ResourceID: "po_1", MoreResourceIDs: []string{"po_2"}, CreatedAt: time.Date(2026, 1, 2, 16, 4, 5, 0, time.FixedZone("", 3600)),
		Begun: []records.BegunStep{{Name: "quote"}, {Name: "1.10", InDoubt: true}},
	}
	var out strings.Builder
	require.NoError(t, WriteRecords(&out, []records.Record{record}))
	text, marked := strings.CutPrefix(out.String(), "\uFEFF")
	require.True(t, marked)
	rows, err := csv.NewReader(strings.NewReader(text)).ReadAll()
	require.NoError(t, err)
	require.Equal(t, [][]string{recordColumns(), {
		"'" + record.KeyHash.String(), "v" + record.Version(), "half-done", "retry", "2026-01-02T15:04:05Z", "'=shop", "POST /pay", "po_1 po_2",
		"'1.10", record.DownstreamKey("1.10"), "quote (" + record.DownstreamKey("quote") + ")", "", "", "", "", "", "",
	}}, rows)

	require.Equal(t, Decisions{Undecided: 1}, read(t, out.String()))
	line := read(t, strings.Replace(out.String(), ",,,,,,\n", ",never happened,,,,,\n", 1)).Lines[0]
	require.Nil(t, line.Problem)
	require.Equal(t, record.KeyHash, line.Hash)
	require.Equal(t, "1.10", line.Step)
}
