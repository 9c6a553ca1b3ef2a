package webhook_test

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"io"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/require"

	"github.com/payonce/payonce/outbox"
	"github.com/payonce/payonce/webhook"
)

const (
	senderSecret    = "whsec_c2VuZGVyLXRlc3Qtc2VjcmV0LW9uZSEh"
	senderOldSecret = "whsec_c2VuZGVyLXRlc3Qtc2VjcmV0LXR3byEh"
)

type senderPost struct {
	header http.Header
	body   []byte
}

func (p senderPost) verify(secret string) error {
	library, err := standardwebhooks.NewWebhook(secret)
	if err != nil {
		return err
	}
	return library.Verify(p.body, p.header)
}

// senderServer is a loopback endpoint. answer gets each request's number, from 1.
func senderServer(t *testing.T, answer func(n int64, w http.ResponseWriter, r *http.Request)) (string, chan senderPost) {
	t.Helper()
	posts := make(chan senderPost, 1000)
	var n atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		number := n.Add(1)
		posts <- senderPost{r.Header, body}
		answer(number, w, r)
	}))
	t.Cleanup(server.Close)
	return server.URL, posts
}

func senderAccept(int64, http.ResponseWriter, *http.Request) {}

func senderHang(_ int64, _ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }

func senderLoopback() []netip.Prefix { return []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")} }

// senderTo returns a sender that posts to base and the message's recipient.
func senderTo(t *testing.T, base string, cfg webhook.SenderConfig) *webhook.Sender {
	t.Helper()
	if cfg.Endpoint == nil {
		cfg.Endpoint = func(_ context.Context, d outbox.Delivery) (webhook.Endpoint, error) {
			return webhook.Endpoint{URL: base + d.Recipient, Secrets: []string{senderSecret, senderOldSecret}}, nil
		}
	}
	sender, err := webhook.NewSender(cfg)
	require.NoError(t, err)
	t.Cleanup(sender.Close)
	return sender
}

func TestAnEndpointsURLAndSecretMayEndInALineBreak(t *testing.T) {
	t.Parallel()
	url, posts := senderServer(t, senderAccept)
	sender := senderTo(t, url, webhook.SenderConfig{Allow: senderLoopback(), Endpoint: func(context.Context, outbox.Delivery) (webhook.Endpoint, error) {
		return webhook.Endpoint{URL: url + "\r\n", Secrets: []string{senderSecret + " \r\n"}}, nil
	}})
	require.NoError(t, sender.Send(t.Context(), outbox.Delivery{ID: "msg_1"}))
	require.NoError(t, (<-posts).verify(senderSecret))
}

func TestSenderPostsVerifyInTheStandardWebhooksLibraryUnderEachSecret(t *testing.T) {
	t.Parallel()
	url, posts := senderServer(t, senderAccept)
	sender := senderTo(t, url, webhook.SenderConfig{Allow: senderLoopback()})
	for _, payload := range []string{`{"type":"payout.paid"}`, "", "\x00\xff"} {
		dayOld := outbox.Delivery{ID: "msg_1", Payload: []byte(payload), CreatedAt: time.Now().Add(-24 * time.Hour)}
		require.NoError(t, sender.Send(t.Context(), dayOld))
		post := <-posts
		require.Equal(t, payload, string(post.body))
		require.Equal(t, "msg_1", post.header.Get("webhook-id"))
		require.NoError(t, post.verify(senderSecret))
		require.NoError(t, post.verify(senderOldSecret))
		require.ErrorIs(t, post.verify("whsec_b3RoZXI="), standardwebhooks.ErrNoMatchingSignature)
	}
}

func TestSenderRefusesLoopbackUnlessAllowed(t *testing.T) {
	t.Parallel()
	url, posts := senderServer(t, senderAccept)
	err := senderTo(t, url+"/hook?token=hush", webhook.SenderConfig{}).Send(t.Context(), outbox.Delivery{ID: "m"})
	require.ErrorIs(t, err, webhook.ErrAddressRefused)
	require.NotContains(t, err.Error(), "hush")
	require.Empty(t, posts)
}

func TestSenderFollowsNoRedirect(t *testing.T) {
	t.Parallel()
	url, posts := senderServer(t, func(_ int64, w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, "/elsewhere", http.StatusTemporaryRedirect)
	})
	err := senderTo(t, url, webhook.SenderConfig{Allow: senderLoopback()}).Send(t.Context(), outbox.Delivery{ID: "m"})
	require.EqualError(t, err, "webhook: the endpoint answered 307")
	require.Len(t, posts, 1)
}

func TestSenderTimesOut(t *testing.T) {
	t.Parallel()
	url, _ := senderServer(t, senderHang)
	sender := senderTo(t, url, webhook.SenderConfig{Allow: senderLoopback(), Timeout: 50 * time.Millisecond})
	require.ErrorIs(t, sender.Send(t.Context(), outbox.Delivery{ID: "m"}), context.DeadlineExceeded)
}

func TestSenderStopsReadingAHugeReply(t *testing.T) {
	t.Parallel()
	cut := make(chan error, 1)
	url, _ := senderServer(t, func(_ int64, w http.ResponseWriter, _ *http.Request) {
		var err error
		for chunk, i := make([]byte, 1<<20), 0; err == nil && i < 256; i++ {
			_, err = w.Write(chunk)
		}
		cut <- err
	})
	require.NoError(t, senderTo(t, url, webhook.SenderConfig{Allow: senderLoopback()}).Send(t.Context(), outbox.Delivery{ID: "m"}))
	require.Error(t, <-cut)
}

func TestSenderChecksCertificates(t *testing.T) {
	t.Parallel()
	server := httptest.NewTLSServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer server.Close()
	cfg := webhook.SenderConfig{Allow: senderLoopback()}
	require.ErrorContains(t, senderTo(t, server.URL, cfg).Send(t.Context(), outbox.Delivery{ID: "m"}), "certificate")
	cfg.TLS = &tls.Config{RootCAs: x509.NewCertPool()}
	cfg.TLS.RootCAs.AddCert(server.Certificate())
	require.NoError(t, senderTo(t, server.URL, cfg).Send(t.Context(), outbox.Delivery{ID: "m"}))
}

func TestSenderRefusesBadInputWithoutQuotingIt(t *testing.T) {
	t.Parallel()
	url, posts := senderServer(t, senderAccept)
	good := []string{senderSecret}
	for _, c := range []struct {
		id, url string
		secrets []string
		want    string
	}{
		{"m", url, nil, "secret"},
		{"m", url, []string{"whsec_"}, "secret"},
		{"m", url, []string{"hush!"}, "secret"},
		{"m", url + "/hush%zz", good, "URL"},
		{"m", strings.Replace(url, "http", "ftp", 1) + "/hush", good, "URL"},
		{"m", "/hush", good, "URL"},
		{"hush é", url, good, "ID"},
	} {
		err := senderTo(t, "", webhook.SenderConfig{Allow: senderLoopback(), Endpoint: func(context.Context, outbox.Delivery) (webhook.Endpoint, error) {
			return webhook.Endpoint{URL: c.url, Secrets: c.secrets}, nil
		}}).Send(t.Context(), outbox.Delivery{ID: c.id})
		require.ErrorContains(t, err, c.want)
		require.NotContains(t, err.Error(), "hush")
	}
	require.Empty(t, posts)
	_, err := webhook.NewSender(webhook.SenderConfig{})
	require.ErrorContains(t, err, "SenderConfig.Endpoint")
}

func TestSenderGivesAnEndpointThatTimedOutOneWorkerUntilItAnswers(t *testing.T) {
	t.Parallel()
	answer := make(chan struct{})
	url, posts := senderServer(t, func(_ int64, _ http.ResponseWriter, r *http.Request) {
		select {
		case <-answer:
		case <-r.Context().Done():
		}
	})
	defer close(answer)
	sender := senderTo(t, url, webhook.SenderConfig{Allow: senderLoopback(), Timeout: time.Hour})
	results := make(chan error, 3)
	send := func() { results <- sender.Send(t.Context(), outbox.Delivery{ID: "msg", CreatedAt: time.Now()}) }
	late, cancel := context.WithTimeout(t.Context(), 0)
	defer cancel()
	require.ErrorIs(t, sender.Send(late, outbox.Delivery{ID: "msg"}), context.DeadlineExceeded)

	go send()
	senderNext(t, posts)
	go send()
	require.ErrorContains(t, receive(t, results), "postponed")
	answer <- struct{}{}
	require.NoError(t, receive(t, results))

	go send()
	go send()
	senderNext(t, posts)
	senderNext(t, posts)
}

func TestOneCustomersPauseSparesAnotherWithTheSameURL(t *testing.T) {
	t.Parallel()
	url, posts := senderServer(t, func(n int64, w http.ResponseWriter, _ *http.Request) {
		if n == 1 {
			w.WriteHeader(http.StatusGone)
		}
	})
	secrets := map[string]string{"left": senderOldSecret, "stays": senderSecret}
	sender := senderTo(t, url, webhook.SenderConfig{Allow: senderLoopback(), Endpoint: func(_ context.Context, d outbox.Delivery) (webhook.Endpoint, error) {
		return webhook.Endpoint{URL: url, Secrets: []string{secrets[d.Recipient]}}, nil
	}})
	require.ErrorContains(t, sender.Send(t.Context(), outbox.Delivery{ID: "msg_1", Recipient: "left"}), "410")
	require.NoError(t, sender.Send(t.Context(), outbox.Delivery{ID: "msg_2", Recipient: "stays"}))
	require.ErrorContains(t, sender.Send(t.Context(), outbox.Delivery{ID: "msg_3", Recipient: "left"}), "paused")
	require.Len(t, posts, 2)
}
