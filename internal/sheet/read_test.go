package sheet

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/payonce/payonce/hashing"
	"github.com/payonce/payonce/internal/operate"
)

const (
	headings = "hash,version,step,decision,status,body,headers,result,reason\n"
	cleanCSV = headings +
		"#1,v123456789e12,send,release,,,,,Renée looked\n" +
		`#2,v001234567890,send,respond,201,"{""id"":1}","A: b` + "\n" + `C: d",,` + "\n" +
		`#3,v0123456789ab,send,step result,,,,"{""ID"":9007199254740993}",` + "\n" +
		"#4,v0123456789ab,send,never happened,,,,,\n" +
		"#5,v0123456789ab,send,,,,,,still asking\n"
	cleanJSON = `{"hash":"#1","version":"v123456789e12","step":"send","decision":"release","reason":"Renée looked"}
{"hash":"#2","version":"v001234567890","step":"send","decision":"respond","status":201,"body":{"id": 1},"headers":["A: b","C: d"]}
{"hash":"#3","version":"v0123456789ab","step":"send","decision":"step_result","result":{"ID": 9007199254740993},"status":null}
{"hash":"#4","version":"v0123456789ab","step":"send","decision":"never-happened","result":""}
{"hash":"#5","version":"v0123456789ab","state":"unknown"}
`
)

func hash(n byte) hashing.KeyHash { return hashing.KeyHash{0xab, n} }

// withHashes spells out #1 to #5.
func withHashes(text string) string {
	for n := byte(1); n <= 5; n++ {
		text = strings.ReplaceAll(text, fmt.Sprint("#", n), hash(n).String())
	}
	return text
}

func read(t *testing.T, text string) Decisions {
	t.Helper()
	file, err := ReadDecisions(strings.NewReader(text))
	require.NoError(t, err)
	return file
}

func TestAFileGivesTheSameDecisionsHoweverItWasSaved(t *testing.T) {
	t.Parallel()
	want := []operate.DecisionLine{
		{Hash: hash(1), Version: "v123456789e12", Ruling: operate.RulingRelease, Reason: "Renée looked"},
		{Hash: hash(2), Version: "v001234567890", Ruling: operate.RulingRespond, Response: operate.ResponseDraft{
			Status: 201, Body: []byte(`{"id":1}`), Headers: []string{"A: b", "C: d"},
		}},
		{Hash: hash(3), Version: "v0123456789ab", Ruling: operate.RulingStepResult, Result: []byte(`{"ID":9007199254740993}`)},
		{Hash: hash(4), Version: "v0123456789ab", Ruling: operate.RulingNeverHappened},
	}
	for i := range want {
		want[i].Step, want[i].Result = "send", append([]byte{}, want[i].Result...)
	}
	csv, lines := withHashes(cleanCSV), withHashes(cleanJSON)
	with := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(csv) }
	utf16 := func(text string) string {
		encoded, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		require.NoError(t, err)
		return encoded
	}
	for name, text := range map[string]string{
		"clean":                 csv,
		"Excel":                 "\uFEFF" + with("\n", "\r\n"),
		"old Mac":               with("\n", "\r"),
		"semicolons":            "sep=;\n" + with(",", ";", ",201,", ";201,0;"),
		"tabs":                  utf16(with(",", "\t")),
		"PowerShell":            utf16("∩╗┐" + csv),
		"title and total":       "Incident \"7\",,\n\n" + csv + ",,,,,,,,\n\nTotal,5\n",
		"typed":                 with(headings, " Hash , VERSION,Step,Decision,Status,Body,Headers,Result,Reason,,\n", "release", " Release ", ",201,", ", 201.0, "),
		"index column":          with("hash,", ",hash,", "\nab", "\n7,ab"),
		"no empty end cells":    with(",,,,,\n", "\n"),
		"joined exports":        with("looked\n", "looked\n\uFEFF"+headings),
		"upper-case hash":       with("\nab", "\nAB"),
		"JSON Lines":            lines,
		"JSON Lines on Windows": utf16("\r\n" + strings.ReplaceAll(lines, "\n", "\r\n\r\n")),
		"body as a string":      strings.Replace(lines, `{"id": 1}`, `"{\"id\":1}"`, 1),
	} {
		file := read(t, text)
		for i := range file.Lines {
			file.Lines[i].Number = 0
		}
		require.Equal(t, Decisions{Lines: want, Undecided: 1}, file, name)
	}

	reordered := read(t, withHashes("Notes,decision,version,bdy,hash\nx,release,0123456789ab,,#1\n"))
	require.Equal(t, []string{"Notes", "bdy"}, reordered.Ignored)
	require.Equal(t, hash(1), reordered.Lines[0].Hash)
	require.Nil(t, reordered.Lines[0].Problem)
}

func TestABadLineIsNamedWithItsCauseAndNeverQuoted(t *testing.T) {
	t.Parallel()
	const good = "#2,v0123456789ab,send,"
	// In both formats the bad line is the fifth.
	starts := map[bool]string{
		false: "Title\n" + headings + "#1,v0123456789ab,,release,,,,,\"two\nlines\"\n",
		true:  "\n\n\n" + `{"hash":"#1","version":"0123456789ab","decision":"release"}` + "\n",
	}
	for line, cause := range map[string]string{
		"#2,1.23457E+20,,release,,,,,\n":          "version has become a number",
		"#2,1234567890,,release,,,,,\n":           "version has become a number",
		"1.2E+63,v0123456789ab,,release,,,,,\n":   "hash has become a number",
		"private,v0123456789ab,,release,,,,,\n":   "hash is not 64",
		"#2,,,release,,,,,\n":                     "version is empty",
		"#1,v0123456789ab,,release,,,,,\n":        "line 3 has a decision for the same hash",
		"#2,v0123456789ab,,never happened,,,,,\n": "needs a step",
		"#2;v0123456789ab;;release;;;;;\n":        "not under their headings",
		"#2,v0123456789ab,,,release\n":            "no decision",
		"#2,release,,\n":                          "not under their headings",
		"version,hash,decision\n":                 "other columns",
		good + "private,,,,,\n":                   "must be release, respond",
		good + "release?,,,,,\n":                  "must be release, respond",
		good + "release,201,,,,\n":                "takes no status",
		good + "respond,,,,,\n":                   "needs a status",
		good + "respond,201.5,,,,\n":              "status must be",
		good + "respond,201,#N/A,,,\n":            "spreadsheet's error",
		good + "respond,201":                      "cut short",
		good + "step result,,,,1.23457E+19,\n":    "rounded",
		good + "respond,201,{\"private\":1},,,\n": "quote is out of place",
		good + "release,,,,,\"private\n#3,\n":     "never closed",
		good + "release,,,,,private, really\n":    "more cells",
		good + "release,,,,,Ren\xe9e private\n":   "Windows-1252",
		good + "release,,,,,Ren\uFFFDe\n":         "U+FFFD",
		`{“hash”:"private"}`:                      "curly",
		`{"hash":"private"},`:                     "trailing commas",
		`{"body":{"private":1,"private":2}}`:      "same name",
		`{"Hash":"private","hash":"#2"}`:          "two fields are named hash",
		`{"headers":{"private":"1"}}`:             "must be a list",
		`{"result":"{\"private\":1}"}`:            "string that holds JSON",
	} {
		lines := read(t, withHashes(starts[line[0] == '{']+line)).Lines
		last := lines[len(lines)-1]
		require.Equal(t, 5, last.Number, line)
		require.NotNil(t, last.Problem, line)
		require.Contains(t, last.Problem.Text, cause, line)
		require.NotContains(t, last.Problem.Text, "private")
	}
}

func TestAFileThatCannotBeUsedIsRefusedWithItsCause(t *testing.T) {
	t.Parallel()
	for cause, text := range map[string]string{
		"empty":                 "\uFEFF\r\n",
		"workbook":              "PK\x03\x04\x00",
		"JSON array":            "[\n {}]",
		"names the columns":     "hash,decision\n",
		"line 2 is JSON":        "// found on Monday\n" + cleanJSON,
		"line 2 has a hash":     withHashes("\n#1,v0123456789ab,release\n" + headings),
		"two columns are named": "hash,version,decision,Decision\n",
		"100000 rows":           strings.Repeat("\xff\n", operate.MaxLimit+1),
		"1000000 lines":         headings + strings.Repeat("\n", maxLines),
	} {
		_, err := ReadDecisions(strings.NewReader(text))
		require.ErrorContains(t, err, cause)
	}
	_, err := readText(endless{}, 1<<20)
	require.ErrorContains(t, err, "over 1 MiB")
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }

func FuzzEveryLineIsADecisionOrHasAProblem(f *testing.F) {
	f.Add(withHashes(cleanCSV))
	f.Add(withHashes(cleanJSON))
	f.Add("\xff\xfe{\x00}\x00")
	f.Fuzz(func(t *testing.T, text string) {
		file, err := ReadDecisions(strings.NewReader(text))
		if err != nil {
			return
		}
		seen, last := map[hashing.KeyHash]bool{}, 0
		for _, line := range file.Lines {
			require.Greater(t, line.Number, last)
			last = line.Number
			if line.Problem == nil {
				require.False(t, seen[line.Hash])
				seen[line.Hash] = true
				require.True(t, operate.IsVersion(line.Version))
				require.NotEmpty(t, line.Ruling)
			}
		}
	})
}
