package demo

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/google/uuid"

	"github.com/payonce/payonce/console"
	"github.com/payonce/payonce/encryption"
	"github.com/payonce/payonce/examples/payouts/provider"
	"github.com/payonce/payonce/internal/loopback"
)

// webhookPasses is how often the provider tries an event. One that it went on sending would change
// faster than an operator could act on it.
const webhookPasses = 4

// serve keeps one API process up until ctx ends, on ADDR or else on a free port, with the console
// beside it.
func serve(ctx context.Context, out io.Writer) error {
	// The incidents fail again and again, and their log would push the console's link off the screen.
	logDir, err := os.MkdirTemp("", "payonce-serve")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(logDir) }()
	logPath := filepath.Join(logDir, "api.log")

	return withStage(ctx, out, nil, func(s *stage) error {
		if err := s.addAPI(ctx, cmp.Or(os.Getenv("ADDR"), anyPort), "-log", logPath); err != nil {
			return err
		}
		s.say("Its log   %s", logPath)
		s.sayCurlLines()
		if err := s.causeIncidents(ctx); err != nil {
			return err
		}
		link, err := s.openConsole(ctx)
		if err != nil {
			return err
		}
		s.say("\nPress Ctrl-C to stop. Nothing is kept.")
		s.say("\nThe console, by a link that works once:\n%s", link)

		endpoint := s.webhookEndpoint()
		endpoint.GiveUpAfter = webhookPasses
		return s.provider.SendWebhooks(ctx, endpoint, time.Second)
	})
}

func (s *stage) openConsole(ctx context.Context) (link string, err error) {
	keyring, err := encryption.ParseKeyring(s.encryptionKey)
	if err != nil {
		return "", err
	}
	server, err := loopback.Start(ctx, loopback.Config{Addr: anyPort, Name: "demo operator", Role: console.Act, Pool: s.pool, Keyring: keyring})
	if err != nil {
		return "", fmt.Errorf("start the console: %w", err)
	}
	s.onClose(server.Close)
	return server.Link(), nil
}

func (s *stage) sayCurlLines() {
	curl := fmt.Sprintf(`curl -sS -w '\n' -H 'Authorization: Bearer %s' %s`, tokenOf(demoUser), s.apis[0].url)
	post := func(r request) string {
		return fmt.Sprintf(`%s%s -i -H 'Idempotency-Key: %s' -H 'Content-Type: application/json' -d '%s'`, curl, r.path, r.key, r.body)
	}
	payout := newRequest(destination)
	s.say("\n# Pay. Run it again, and the answer is replayed.\n%s", post(payout))
	s.say("\n# Another amount under that key: 422.\n%s", post(request{payout.path, payout.key, payoutBody(9900, destination)}))
	s.say("\n# A payout that the provider declines: 402.\n%s", post(newRequest(provider.ClosedAccount)))
	s.say("\n# The wallet, which began with %d.\n%s/v1/wallet", openingBalance, curl)
	s.say("\n# What the provider has paid, for every user.\ncurl -sS %s/transfers", s.providerURL)
	s.say("\n# A bank payment. The provider's webhook credits the wallet a moment later.\n%s", post(newPayment(provider.Bank)))
	s.say("\n# A card payment.\n%s", post(newPayment(provider.Card)))
	s.say("\n# Capture it, with PAYMENT set to its id.\n%s", post(newOperation("$PAYMENT", "capture", amount)))
	s.say("\n# Refund some of it.\n%s", post(newOperation("$PAYMENT", "refunds", refundAmount)))
	s.say("\n# The payment.\n%s/v1/payments/$PAYMENT", curl)
	s.say("\n# What became of the first payout's key.\n%s%s -H 'Idempotency-Key: %s'", curl, statusPath, payout.key)
	s.say("\n# Cancel a key that has not been used.\n%s%s -X DELETE -H 'Idempotency-Key: %s'", curl, statusPath, uuid.NewString())
	s.say("\n# A payout through the bank, which does not de-duplicate.\n%s", post(newWire()))
	s.say("\n# Metrics, for Prometheus.\ncurl -sS %s/metrics", s.apis[0].url)
}
