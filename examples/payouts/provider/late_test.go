package provider_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payonce/payonce/examples/payouts/provider"
)

var order = provider.Order{Reference: "po_1", Amount: 100, Currency: "EUR", Destination: "acct_1"}

func connect(t *testing.T, handler http.Handler) *provider.Client {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	client := provider.NewClient(server.URL, time.Minute)
	t.Cleanup(client.Close)
	return client
}

func paid(t *testing.T, cfg provider.Config) (*provider.Simulator, *provider.Client) {
	simulator := provider.NewSimulator(cfg)
	client := connect(t, simulator)
	_, err := client.Send(t.Context(), "k", order)
	require.NoError(t, err)
	return simulator, client
}

func TestPollShowsWhatHasHappenedAndNotWhatIsToCome(t *testing.T) {
	t.Parallel()
	_, client := paid(t, provider.Config{LateChanges: func(provider.Order) []provider.LateChange {
		return []provider.LateChange{
			{Type: provider.TransferReversed}, {Type: provider.ReversalFailed}, {Type: provider.TransferReversed},
			{Type: provider.ReversalFailed, After: time.Hour}, {Type: provider.TransferFailed},
		}
	}})
	notice := func(typ provider.NoticeType, comeback string, back int64) provider.TransferNotice {
		return provider.TransferNotice{Type: typ, Transfer: "tr_1", Payout: "po_1", Amount: 100, Currency: "EUR", Comeback: comeback, Back: back}
	}
	got, err := client.Poll(t.Context(), "po_1")
	require.NoError(t, err)
	require.Equal(t, []provider.TransferNotice{
		notice(provider.TransferPaid, "", 0), notice(provider.TransferReversed, "tr_1_back_1", 100),
		notice(provider.ReversalFailed, "tr_1_back_1", 0), notice(provider.TransferReversed, "tr_1_back_2", 100),
	}, got)

	got, err = client.Poll(t.Context(), "po_2")
	require.NoError(t, err)
	require.Empty(t, got)
}

func TestPollLagsAsTheSearchDoes(t *testing.T) {
	t.Parallel()
	_, client := paid(t, provider.Config{SearchLag: time.Hour})
	got, err := client.Poll(t.Context(), "po_1")
	require.NoError(t, err)
	require.Empty(t, got)
}

func TestDroppedWebhookIsNeverSentAndAPollStillShowsIt(t *testing.T) {
	t.Parallel()
	simulator, client := paid(t, provider.Config{DropWebhook: func(n provider.TransferNotice) bool { return n.Type == provider.TransferReturned }})
	require.NoError(t, simulator.Change("tr_1", provider.LateChange{Type: provider.TransferReturned, Fee: 7}))
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var n provider.TransferNotice
		assert.NoError(t, json.NewDecoder(r.Body).Decode(&n))
		assert.Equal(t, simulator.TransferNotices()[0], n)
	}))
	defer receiver.Close()
	deliveries, err := simulator.DeliverWebhooks(t.Context(), provider.Endpoint{Secret: "whsec_c2VjcmV0", URL: func() string { return receiver.URL }})
	require.NoError(t, err)
	require.Len(t, deliveries, 1)
	require.Equal(t, provider.TransferPaid, deliveries[0].Type)
	require.Zero(t, simulator.Unacknowledged())

	got, err := client.Poll(t.Context(), "po_1")
	require.NoError(t, err)
	require.Len(t, got, 2)
	require.EqualValues(t, 93, got[1].Back)
}

func TestARefusedWebhookIsGivenUpOnlyIfTheEndpointSaysWhen(t *testing.T) {
	t.Parallel()
	receiver := httptest.NewServer(http.NotFoundHandler())
	defer receiver.Close()
	for giveUpAfter, want := range map[int]int{0: 4, 2: 2} {
		simulator, _ := paid(t, provider.Config{})
		to, passes := provider.Endpoint{Secret: "whsec_c2VjcmV0", URL: func() string { return receiver.URL }, GiveUpAfter: giveUpAfter}, 0
		for range 4 {
			deliveries, err := simulator.DeliverWebhooks(t.Context(), to)
			require.NoError(t, err)
			passes += len(deliveries)
		}
		require.Equal(t, want, passes)
	}
}

func TestImpossibleChangesAreRefused(t *testing.T) {
	t.Parallel()
	simulator, _ := paid(t, provider.Config{})
	require.ErrorContains(t, simulator.Change("tr_2", provider.LateChange{Type: provider.TransferFailed}), "no transfer")
	for change, want := range map[provider.LateChange]string{
		{}:                                      "cannot follow",
		{Type: provider.ReversalFailed}:         "cannot follow",
		{Type: provider.TransferFailed, Fee: 1}: "Fee",
		{Type: provider.TransferReturned, Fee: -1}:  "Fee",
		{Type: provider.TransferReturned, Fee: 100}: "Fee",
	} {
		require.ErrorContains(t, simulator.Change("tr_1", change), want)
	}
	require.NoError(t, simulator.Change("tr_1", provider.LateChange{Type: provider.TransferFailed}))
	require.ErrorContains(t, simulator.Change("tr_1", provider.LateChange{Type: provider.TransferReturned}), "cannot follow")
	require.Len(t, simulator.TransferNotices(), 2)

	misconfigured := provider.NewSimulator(provider.Config{LateChanges: func(provider.Order) []provider.LateChange { return []provider.LateChange{{}} }})
	_, err := connect(t, misconfigured).Send(t.Context(), "k", order)
	require.ErrorContains(t, err, "status 500")
	require.Empty(t, misconfigured.Transfers())
}

func TestPollThatIsAnsweredAboutAnotherPayoutFails(t *testing.T) {
	t.Parallel()
	client := connect(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		assert.NoError(t, json.NewEncoder(w).Encode([]provider.TransferNotice{{Type: provider.TransferFailed, Payout: "po_2"}}))
	}))
	_, err := client.Poll(t.Context(), "po_1")
	require.ErrorContains(t, err, "not about this payout")
}
