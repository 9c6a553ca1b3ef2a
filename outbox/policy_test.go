package outbox

import (
	"errors"
	"fmt"
	"io"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestByDefaultAMessageIsTriedForThreeDaysAndRescuedInTwoMinutes(t *testing.T) {
	t.Parallel()
	cfg, err := Config{}.withDefaults()
	require.NoError(t, err)
	require.Equal(t, 2*time.Minute, cfg.RescueAfter)
	var elapsed time.Duration
	for failures := range 52 {
		outcome, pause := decide(cfg, io.EOF, failures, elapsed)
		if outcome == OutcomeDead {
			require.InDelta(t, 74, elapsed.Hours(), 2)
			return
		}
		require.LessOrEqual(t, pause, 4*time.Hour)
		elapsed += pause
	}
	t.Fatal("still alive after 52 tries")
}

func TestRetryAfterOnlyLengthensThePauseAndByADayAtMost(t *testing.T) {
	t.Parallel()
	cfg, err := Config{}.withDefaults()
	require.NoError(t, err)
	_, pause := decide(cfg, fmt.Errorf("wrapped: %w", RetryAfter(io.EOF, 1000*time.Hour)), 0, 0)
	require.Equal(t, 24*time.Hour, pause)
	_, pause = decide(cfg, RetryAfter(io.EOF, -1), 40, 0)
	require.GreaterOrEqual(t, pause, 2*time.Hour)
	require.ErrorIs(t, Permanent(RetryAfter(io.EOF, 0)), io.EOF)
	require.NoError(t, PauseRecipient(Permanent(RetryAfter(nil, time.Second)), time.Second))
}

func TestAnErrorLosesItsPayloadItsURLAndItsExcess(t *testing.T) {
	t.Parallel()
	payload := []byte(`{"card":"4242"}`)
	err := fmt.Errorf("%s, %q: %w", payload, payload, &url.Error{Op: "Post", URL: "https://example.com/token", Err: io.EOF})
	require.Equal(t, "[payload], [payload]: Post [url]: EOF", redactError(err, payload))
	require.Equal(t, "x"+strings.Repeat("é", 249)+"\uFFFD…", redactError(errors.New("x"+strings.Repeat("é", 999)), nil))
}
