package operate

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/payonce/payonce/internal/testsupport/testenv"
	"github.com/payonce/payonce/migrations"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func TestAWindowReadsABoundedNumberOfRowsAndMissesNone(t *testing.T) {
	t.Parallel()
	pool := testenv.Pool(t, testenv.DatabaseURL(t))
	require.NoError(t, migrations.Up(t.Context(), pool))
	s, err := Open(t.Context(), pool, nil)
	require.NoError(t, err)
	t.Cleanup(s.Close)
	// All expire at one moment, so that only the id orders them.
	_, err = pool.Exec(t.Context(), `INSERT INTO payonce.processed_events (source, event_id, event_type, payload, payload_hash, status, expires_at)
		SELECT 'bank', to_char(n, 'FM000'), CASE WHEN n <= 60 OR n = 200 THEN 'wanted' ELSE 'other' END, '', '', 'done', now() FROM generate_series(1, 200) n`)
	require.NoError(t, err)
	want := []string{"200"}
	for n := 60; n > 0; n-- {
		want = append(want, fmt.Sprintf("%03d", n))
	}

	for scanSize, sizes := range map[int][]int{1000: {50, 11}, 189: {50, 11}, 70: {1, 0, 50, 10}, 100: {1, 50, 10}, 50: {1, 0, 10, 50, 0}} {
		s.scanSize = scanSize
		var got []string
		var gotSizes []int
		for cursor := ""; gotSizes == nil || cursor != ""; {
			window, err := s.BrowseEvents(t.Context(), "done", EventQuery{Type: "wanted"}, cursor)
			require.NoError(t, err)
			for _, event := range window.Items {
				got = append(got, event.ID)
			}
			cursor, gotSizes = window.Next, append(gotSizes, len(window.Items))
		}
		require.Equal(t, want, got, "scans of %d", scanSize)
		require.Equal(t, sizes, gotSizes, "scans of %d", scanSize)
	}
}
