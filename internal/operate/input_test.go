package operate

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestATimeIsReadAsPeopleWriteItOrRefusedWithItsCause(t *testing.T) {
	t.Parallel()
	for want, texts := range map[string][]string{
		"0001-01-01T00:00:00Z":   {"", " "},
		"2026-01-02T00:00:00Z":   {"2026-01-02", "2026/1/2", " '2026-01-02'\r\n", "2026-01-02 UTC"},
		"2026-01-02T15:04:00Z":   {"2026-01-02 15:04", "2026-01-02T15:04", "2026-01-02\u00a015:04 utc", "2026-01-02 16:04+01", "2026-01-02 10:04 -05:00"},
		"2026-01-02T15:04:05Z":   {"2026-01-02t15:04:05z", "2026-01-02T16:04:05+01:00", "2026-01-02 15:04:05", "2026-01-02 15:04:05 +0000 UTC"},
		"2026-01-02T15:04:05.5Z": {"2026-01-02 15:04:05.5+00"},
	} {
		for _, text := range texts {
			got, err := ParseTime(text)
			require.NoError(t, err, text)
			require.Equal(t, want, got.Format(time.RFC3339Nano), text)
		}
	}
	for cause, texts := range map[string][]string{
		"ambiguous":  {"01/02/2026", "1.2.26", "01-02-2026 15:04", "26-01-02"},
		"not a time": {"yesterday", "2026-02-30", "2026-01-02-15", "2026-01-02 15:04 CET", "2026-01-02 3:04 PM", "46024", "15:04"},
	} {
		for _, text := range texts {
			_, err := ParseTime(text)
			refusal, ok := errors.AsType[*Error](err)
			require.True(t, ok, text)
			require.Equal(t, Invalid, refusal.Kind)
			require.Contains(t, refusal.Text, cause, text)
		}
	}
}
