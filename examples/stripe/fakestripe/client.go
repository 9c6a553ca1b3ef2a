package fakestripe

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"time"

	sdk "github.com/stripe/stripe-go/v85"
)

// Client returns the real SDK, aimed at a fake from [Start]. It cannot reach Stripe: its key is made up, it
// uses no proxy, and it refuses to dial any other address.
func (s *Server) Client() *sdk.Client {
	return NewClient(s.http.URL, clientOnlyFor(s.http.Listener.Addr().String()))
}

// NewClient returns the real SDK with a made-up key, which calls url through client.
func NewClient(url string, client *http.Client) *sdk.Client {
	return sdk.NewClient("sk_test_fake", sdk.WithBackends(sdk.NewBackendsWithConfig(&sdk.BackendConfig{
		URL:        &url,
		HTTPClient: client,
		// The SDK's own retries would be safe, since they repeat the key. They are off so that
		// every fault reaches the example's code.
		MaxNetworkRetries: sdk.Int64(0),
		LeveledLogger:     &sdk.LeveledLogger{Level: sdk.LevelNull}, // It would log the bodies of errors.
		EnableTelemetry:   sdk.Bool(false),
	})))
}

// clientOnlyFor compares the address before any name is resolved, so not even a DNS query leaves.
func clientOnlyFor(allowed string) *http.Client {
	return &http.Client{Timeout: 10 * time.Second, Transport: bounded{&http.Transport{
		DisableKeepAlives: true,
		DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			if address != allowed {
				return nil, fmt.Errorf("fakestripe: this client dials only %s", allowed)
			}
			return new(net.Dialer).DialContext(ctx, network, address)
		},
	}}}
}

// bounded limits the size of a reply, which the SDK would read to its end.
type bounded struct{ http.RoundTripper }

func (b bounded) RoundTrip(request *http.Request) (*http.Response, error) {
	reply, err := b.RoundTripper.RoundTrip(request)
	if err == nil {
		reply.Body = http.MaxBytesReader(nil, reply.Body, 4<<20)
	}
	return reply, err
}
