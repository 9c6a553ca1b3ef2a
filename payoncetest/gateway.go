package payoncetest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/payonce/payonce/payoncetest/internal/wire"
)

const maxBodyBytes = 32 << 20

// errLost has a gateway break the connection.
var errLost = errors.New("no reply")

// call is a request to a provider, read to its end.
type call struct {
	provider, method, host string
	url                    *url.URL // the path and the query
	header                 http.Header
	body                   []byte
	key                    string
	changes                bool // Provider.IsEffect picks it

	// ctx is the caller's, or nil if the call came over a socket.
	ctx context.Context
	// replayable says that net/http would send it again by itself. That cannot be told over a socket.
	replayable bool
	// step is the step that made the call, as far as a crash test can tell.
	step *step
	// stepUnknown says that it may be any of several that ran at once.
	stepUnknown bool
}

type reply struct {
	status int
	header http.Header
	body   []byte
}

// gatewayTimeout is not JSON, since a proxy's own errors seldom are.
func gatewayTimeout() reply {
	return reply{http.StatusGatewayTimeout, http.Header{"Content-Type": {"text/plain"}}, []byte("Gateway Timeout (a fault from payoncetest)")}
}

func readCall(provider Provider, r *http.Request) (*call, error) {
	c := &call{provider: provider.Name, method: r.Method, host: r.Host, header: r.Header.Clone()}
	c.url = &url.URL{Path: r.URL.Path, RawPath: r.URL.RawPath, RawQuery: r.URL.RawQuery}
	if r.Body != nil {
		defer r.Body.Close()
		var err error
		if c.body, err = io.ReadAll(http.MaxBytesReader(nil, r.Body, maxBodyBytes)); err != nil {
			return nil, fmt.Errorf("payoncetest: read a call to %s: %w", provider.Name, err)
		}
	}
	c.key = r.Header.Get("Idempotency-Key")
	if provider.Key != nil {
		c.key = provider.Key(c.request())
	}
	c.changes = !slices.Contains([]string{"", http.MethodGet, http.MethodHead, http.MethodOptions}, r.Method)
	if provider.IsEffect != nil {
		c.changes = provider.IsEffect(c.request())
	}
	return c, nil
}

// request returns a copy of the call, as a server would present it.
func (c *call) request() *http.Request {
	target := *c.url
	return &http.Request{
		Method: c.method, URL: &target, RequestURI: target.RequestURI(), Host: c.host, Header: c.header.Clone(),
		Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1, RemoteAddr: "127.0.0.1:0",
		Body: io.NopCloser(bytes.NewReader(c.body)), ContentLength: int64(len(c.body)),
	}
}

func (c *call) sameAs(other *call) bool {
	return c.method == other.method && c.url.RequestURI() == other.url.RequestURI() && c.content() == other.content()
}

// content is the body, without the random boundary that a multipart one gets each time.
func (c *call) content() string {
	if _, params, _ := mime.ParseMediaType(c.header.Get("Content-Type")); params["boundary"] != "" {
		return strings.ReplaceAll(string(c.body), params["boundary"], "")
	}
	return string(c.body)
}

// mentions reports whether text is anywhere in the call.
func (c *call) mentions(text string) bool {
	return strings.Contains(fmt.Sprint(c.url, c.header), text) || bytes.Contains(c.body, []byte(text))
}

func (c *call) String() string {
	return fmt.Sprintf("%s %s at %s, key %q, body %.300q", c.method, c.url.RequestURI(), c.provider, c.key, c.body)
}

// gateway takes calls from a client or a server, and hands them to deliver.
type gateway struct {
	provider Provider
	deliver  func(*call) (reply, error)
}

func (g gateway) RoundTrip(r *http.Request) (*http.Response, error) {
	c, err := readCall(g.provider, r)
	if err != nil {
		return nil, err
	}
	if r.Context().Err() != nil {
		return nil, context.Cause(r.Context())
	}
	c.ctx, c.replayable = r.Context(), replayable(r)
	got, err := g.deliver(c)
	if errors.Is(err, context.DeadlineExceeded) {
		return nil, err
	}
	if err != nil {
		return nil, wire.Reset()
	}
	return &http.Response{
		Status: fmt.Sprintf("%d %s", got.status, http.StatusText(got.status)), StatusCode: got.status,
		Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1, Header: got.header.Clone(), Request: r,
		Body: io.NopCloser(bytes.NewReader(got.body)), ContentLength: int64(len(got.body)),
	}, nil
}

// replayable is the rule by which an [http.Transport] repeats a POST when a reused connection breaks.
func replayable(r *http.Request) bool {
	keyed := r.Header.Get("Idempotency-Key") != "" || r.Header.Get("X-Idempotency-Key") != ""
	return keyed && (r.Body == nil || r.Body == http.NoBody || r.GetBody != nil)
}

func (g gateway) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	c, err := readCall(g.provider, r)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	got, err := g.deliver(c)
	if err != nil {
		panic(http.ErrAbortHandler) // closes the connection
	}
	for name, values := range got.header {
		w.Header()[name] = slices.Clone(values)
	}
	w.WriteHeader(got.status)
	_, _ = w.Write(got.body)
}
