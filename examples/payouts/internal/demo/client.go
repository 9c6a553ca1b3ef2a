package demo

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"
)

// request is one intent to pay. Its retries keep its key.
type request struct{ path, key, body string }

func newRequest(destination string) request {
	return request{"/v1/payouts", uuid.NewString(), payoutBody(amount, destination)}
}

func newWire() request {
	return request{"/v1/wires", uuid.NewString(), payoutBody(amount, destination)}
}

func payoutBody(amount int64, destination string) string {
	return fmt.Sprintf(`{"amount":%d,"currency":"EUR","destination":%q}`, amount, destination)
}

func (r request) String() string { return fmt.Sprintf("%s  key %.8s…  %s", r.path, r.key, r.body) }

type answer struct {
	status   int
	replayed bool
	body     string
	code     string // of a problem
}

func (a answer) String() string {
	text := strconv.Itoa(a.status)
	if a.replayed {
		text += " replayed"
	}
	if a.code != "" {
		return text + "  " + a.code
	}
	return text + "  " + a.body
}

// send posts a request as a client should: with the same key, until the answer is final or ctx ends.
func (s *stage) send(ctx context.Context, to *process, r request) (answer, error) {
	for {
		got, header, err := s.sendOnce(ctx, to, http.MethodPost, r)
		if err != nil || header.Get("Idempotency-Should-Retry") != "true" {
			return got, err
		}
		seconds, _ := strconv.Atoi(header.Get("Retry-After"))
		select {
		case <-time.After(time.Duration(max(seconds, 1)) * time.Second):
		case <-ctx.Done():
			return got, fmt.Errorf("no final answer after %v: %w", got, ctx.Err())
		}
	}
}

func (s *stage) sendOnce(ctx context.Context, to *process, method string, r request) (answer, http.Header, error) {
	return s.sendAs(ctx, demoUser, to, method, r)
}

func (s *stage) sendAs(ctx context.Context, user string, to *process, method string, r request) (answer, http.Header, error) {
	req, err := http.NewRequestWithContext(ctx, method, to.url+r.path, strings.NewReader(r.body))
	if err != nil {
		return answer{}, nil, err
	}
	req.Header.Set("Authorization", "Bearer "+tokenOf(user))
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Idempotency-Key", r.key)
	resp, err := s.client.Do(req)
	if err != nil {
		return answer{}, nil, err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(io.LimitReader(resp.Body, 1<<20))

	var problem struct{ Code string }
	_ = json.Unmarshal(body, &problem) // any other body is shown as it is
	return answer{resp.StatusCode, resp.Header.Get("Idempotent-Replayed") == "true", string(body), problem.Code}, resp.Header, err
}

// show sends a request, prints the exchange, and checks the status and whether it was a replay.
func (s *stage) show(ctx context.Context, to *process, r request, want answer) (answer, error) {
	s.say("  → %v", r)
	got, err := s.send(ctx, to, r)
	if err != nil {
		return got, err
	}
	s.say("  ← %v", got)
	if want.body == "" {
		want.body = got.body
	}
	if got != want {
		return got, fmt.Errorf("got %v, want %v", got, want)
	}
	return got, nil
}
