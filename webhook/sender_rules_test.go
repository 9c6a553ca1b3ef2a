package webhook

import (
	"context"
	"math"
	"net/http"
	"net/netip"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payonce/payonce/outbox"
)

// The rule is a pure function: nothing here is dialled.
func TestSenderPermitsOnlyPublicOrAllowedAddresses(t *testing.T) {
	t.Parallel()
	check := func(rule addressRule, want bool, addresses string) {
		for address := range strings.FieldsSeq(addresses) {
			assert.Equal(t, want, rule.permits(netip.MustParseAddr(address)), address)
		}
	}
	strict := newAddressRule(nil)
	check(strict, true, "93.184.216.34 172.32.0.1 100.128.0.1 2600::1 ::ffff:93.184.216.34 64:ff9b::93.184.216.34")
	check(strict, false, `127.0.0.1 127.9.9.9 0.0.0.0 0.1.2.3 10.0.0.1 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1
		192.0.0.1 192.0.2.1 198.18.0.1 224.0.0.1 240.0.0.1 255.255.255.255 :: ::1 ::ffff:127.0.0.1 ::10.0.0.1 fd00::1
		fe80::1%eth0 fec0::1 ff02::1 64:ff9b::10.0.0.1 64:ff9b:1::1 2002:a00:1::1 2002:a00:1::1%eth0 2001::1 2001:db8::1`)
	assert.False(t, strict.permits(netip.Addr{}))

	lenient := newAddressRule([]netip.Prefix{netip.MustParsePrefix("10.1.0.0/16")})
	check(lenient, true, "10.1.2.3 ::ffff:10.1.2.3 93.184.216.34")
	check(lenient, false, "10.2.0.1 127.0.0.1")
}

func TestSenderUsesNoProxyFromTheEnvironment(t *testing.T) {
	t.Parallel()
	sender, err := NewSender(SenderConfig{Endpoint: func(context.Context, outbox.Delivery) (Endpoint, error) { return Endpoint{}, nil }})
	require.NoError(t, err)
	require.Nil(t, sender.client.Transport.(*http.Transport).Proxy)
}

func TestSenderReadsRetryAfterAsSecondsOrADate(t *testing.T) {
	t.Parallel()
	now := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	for value, want := range map[string]time.Duration{
		"120": 2 * time.Minute, "99999999999999999999": math.MaxUint32 * time.Second,
		"Thu, 01 Jan 2026 01:00:00 GMT": time.Hour, "Wed, 31 Dec 2025 01:00:00 GMT": 0,
		"": 0, "-5": 0, "soon": 0,
	} {
		assert.Equal(t, want, senderRetryAfter(value, now), value)
	}
}

func FuzzSenderRetryAfter(f *testing.F) {
	f.Add("4294967296")
	f.Add("Fri, 31 Dec 9999 23:59:59 GMT")
	f.Fuzz(func(t *testing.T, value string) {
		require.GreaterOrEqual(t, senderRetryAfter(value, time.Now()), time.Duration(0))
	})
}

func TestSenderForgetsEndpointsThatAreNotInUse(t *testing.T) {
	t.Parallel()
	limiter := newEndpointLimiter(1)
	leave, ok := limiter.acquire(t.Context(), "a")
	require.True(t, ok)
	_, ok = limiter.acquire(t.Context(), "a")
	require.False(t, ok)
	leave(true, false)
	require.Empty(t, limiter.byName)
	for n := range maxRemembered + 10 {
		leave, _ = limiter.acquire(t.Context(), strconv.Itoa(n))
		leave(false, true)
	}
	require.Empty(t, limiter.byName)
	require.Len(t, limiter.hanging, maxRemembered)
}
