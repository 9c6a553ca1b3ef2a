package webhook

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/payonce/payonce/internal/settings"
	"github.com/payonce/payonce/outbox"
)

// senderMaxReply bounds a reply's headers, and what is read of its body.
const senderMaxReply = 64 << 10

// Endpoint is where a message is posted.
type Endpoint struct {
	// URL is http or https.
	URL string
	// Secrets are Standard Webhooks secrets ("whsec_" and base64). Each signs every request, so
	// list the old and the new one while rotating.
	Secrets []string
}

// SenderConfig configures a [Sender].
type SenderConfig struct {
	// Endpoint finds a message's endpoint, usually by its Recipient. It is called on every try,
	// so a corrected URL or a new secret applies to waiting messages, and neither is stored with
	// them. Its error is a failed try; wrap it in outbox.Permanent to give up. Required.
	Endpoint func(ctx context.Context, d outbox.Delivery) (Endpoint, error)
	// Timeout bounds one request, from dialling to the reply's end. Default 15 seconds.
	Timeout time.Duration
	// MaxPerEndpoint bounds this process's requests in flight to one endpoint; further messages
	// are postponed. After a time-out an endpoint gets one at a time, until it answers again.
	// Keep it well below the outbox's Workers. Default 8.
	MaxPerEndpoint int
	// Allow lists private or loopback networks that may be dialled. Default: only public addresses.
	Allow []netip.Prefix
	// TLS sets private roots or a client certificate. Default: the system's roots.
	TLS *tls.Config
}

// Sender posts outbox messages as Standard Webhooks. Its Send method is an outbox.Handler.
type Sender struct {
	endpoint func(context.Context, outbox.Delivery) (Endpoint, error)
	client   *http.Client
	limiter  *endpointLimiter
	pauses   *endpointPauses
}

func (cfg SenderConfig) check() error {
	invalid := func(p netip.Prefix) bool { return !p.IsValid() }
	return settings.CheckNamed("webhook", "SenderConfig", []settings.Rule{
		{OK: cfg.Endpoint != nil, Mistake: "Endpoint is nil; pass a function that finds a message's URL and secrets"},
		{OK: cfg.Timeout >= 0, Mistake: "Timeout is negative; leave it zero for the default"},
		{OK: cfg.MaxPerEndpoint >= 0, Mistake: "MaxPerEndpoint is negative; leave it zero for the default"},
		{OK: !slices.ContainsFunc(cfg.Allow, invalid), Mistake: "Allow holds an invalid prefix; make each with netip.ParsePrefix"},
	})
}

// NewSender checks cfg and returns a Sender.
func NewSender(cfg SenderConfig) (*Sender, error) {
	if err := cfg.check(); err != nil {
		return nil, err
	}
	timeout, limit := cmp.Or(cfg.Timeout, 15*time.Second), cmp.Or(cfg.MaxPerEndpoint, 8)
	return &Sender{
		endpoint: cfg.Endpoint,
		limiter:  newEndpointLimiter(limit),
		pauses:   newEndpointPauses(),
		client: &http.Client{
			Timeout:       timeout,
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
			Transport: &http.Transport{
				Proxy:                  nil, // a proxy would dial for us, past the address rule
				DialContext:            newAddressRule(cfg.Allow).dialer(timeout).DialContext,
				TLSClientConfig:        cfg.TLS.Clone(),
				TLSHandshakeTimeout:    timeout,
				MaxResponseHeaderBytes: senderMaxReply,
				DisableCompression:     true,
				MaxIdleConns:           256,
				MaxIdleConnsPerHost:    limit,
				IdleConnTimeout:        30 * time.Second,
			},
		},
	}, nil
}

// Close closes idle connections. Call it after the outbox has shut down.
func (s *Sender) Close() { s.client.CloseIdleConnections() }

// Send posts the payload as application/json, with the message's id as its webhook-id. Any 2xx
// is a delivery, 410 makes the message dead, and anything else is a failed try. Its own errors
// hold no secret, no URL path or query, and no reply body.
//
// An endpoint is paused as a whole after a 410, for as long as it asks with Retry-After, and while it
// is down. Its messages then fail without a request, and [outbox.PauseRecipient] puts off the rest of
// the recipient's. So give each endpoint a Recipient of its own.
func (s *Sender) Send(ctx context.Context, d outbox.Delivery) error {
	endpoint, err := s.endpoint(ctx, d)
	if err != nil {
		return fmt.Errorf("webhook: find the endpoint: %w", err)
	}
	req, err := signedPost(ctx, endpoint, d, time.Now())
	if err != nil {
		return err
	}
	name := req.URL.Host + req.URL.Path
	release, ok := s.limiter.acquire(ctx, name)
	if !ok {
		return s.postpone(d, name)
	}
	// A time-out is judged by the clock and not by the error, because a 200 whose body never ends
	// holds a worker just as long.
	timeUp := time.Now().Add(s.client.Timeout)
	if deadline, ok := ctx.Deadline(); ok && deadline.Before(timeUp) {
		timeUp = deadline
	}
	var answer reply
	defer func() { release(answer.status/100 == 2, !time.Now().Before(timeUp)) }()

	// Only now, since a pause may have begun during the wait for a slot.
	id := newEndpointID(req.URL.String(), endpoint.Secrets)
	admitted := s.pauses.admit(id, time.Now())
	switch {
	case admitted.awaitProbe:
		return s.postpone(d, name)
	case admitted.pause > 0:
		// A failure, and not a postponement, so that the messages of an endpoint that never comes back end up dead.
		err := fmt.Errorf("%w; it is paused, and this message was not sent", admitted.cause)
		return outbox.PauseRecipient(outbox.RetryAfter(err, admitted.pause), admitted.pause)
	}
	answer = s.post(req)
	pause := s.pauses.record(id, answer, time.Now())
	err = outbox.RetryAfter(answer.err, max(answer.retryAfter, pause))
	if answer.status == http.StatusGone {
		err = outbox.Permanent(answer.err)
	}
	if pause > 0 {
		return outbox.PauseRecipient(err, pause)
	}
	return err
}

// postpone is the result for a message whose endpoint is busy. While the endpoint is making progress,
// a pause would leave it idle, so its backlog only goes behind other recipients' messages. Once it has
// stalled, the backlog is put off too, and for longer the longer that lasts.
func (s *Sender) postpone(d outbox.Delivery, name string) error {
	var pause time.Duration
	if stalled := s.limiter.stalledFor(name); stalled >= stalledAfter {
		pause = min(stalled/2, s.client.Timeout)
	}
	return outbox.PauseRecipient(outbox.Postpone(max(pause, senderPostponement(time.Since(d.CreatedAt)))), pause)
}

func signedPost(ctx context.Context, endpoint Endpoint, d outbox.Delivery, now time.Time) (*http.Request, error) {
	if d.ID == "" || strings.ContainsFunc(d.ID, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return nil, outbox.Permanent(errors.New("webhook: a message's ID must be printable ASCII without spaces, to be sent in a header"))
	}
	keys, err := parseSecrets("Sender", endpoint.Secrets, secretPrefix, standardKey)
	if err != nil {
		return nil, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, strings.TrimSpace(endpoint.URL), bytes.NewReader(d.Payload))
	if err != nil || req.URL.Hostname() == "" || (req.URL.Scheme != "https" && req.URL.Scheme != "http") {
		return nil, errors.New("webhook: the endpoint's URL is not a valid http or https URL") // err would quote it
	}
	timestamp := strconv.FormatInt(now.Unix(), 10)
	signatures := make([]string, len(keys))
	for i, key := range keys {
		signatures[i] = "v1," + base64.StdEncoding.EncodeToString(sign(sha256.New, key, d.ID+"."+timestamp+".", d.Payload))
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("User-Agent", "payonce")
	req.Header.Set("Webhook-Id", d.ID)
	req.Header.Set("Webhook-Timestamp", timestamp)
	req.Header.Set("Webhook-Signature", strings.Join(signatures, " "))
	return req, nil
}

func (s *Sender) post(req *http.Request) reply {
	res, err := s.client.Do(req)
	if err != nil {
		if urlErr, ok := errors.AsType[*url.Error](err); ok {
			err = urlErr.Err // URLs often hold a token
		}
		return reply{err: fmt.Errorf("webhook: post: %w", err)}
	}
	defer res.Body.Close()
	// Read only so that the connection can be used again; the status has decided.
	_, _ = io.CopyN(io.Discard, res.Body, senderMaxReply)
	if res.StatusCode/100 == 2 {
		return reply{status: res.StatusCode}
	}
	return reply{
		status: res.StatusCode, retryAfter: senderRetryAfter(res.Header.Get("Retry-After"), time.Now()),
		err: fmt.Errorf("webhook: the endpoint answered %d", res.StatusCode),
	}
}

// senderRetryAfter reads seconds or an HTTP date, and gives zero for anything else.
func senderRetryAfter(value string, now time.Time) time.Duration {
	// Out of range, ParseUint gives its largest value, which still fits a Duration.
	seconds, err := strconv.ParseUint(value, 10, 32)
	if err == nil || errors.Is(err, strconv.ErrRange) {
		return time.Duration(seconds) * time.Second
	}
	if date, err := http.ParseTime(value); err == nil {
		return max(date.Sub(now), 0)
	}
	return 0
}
