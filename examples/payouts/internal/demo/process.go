package demo

import (
	"context"
	"fmt"

	"github.com/payonce/payonce/internal/testsupport/launch"
)

// process is a child that runs this program's api command.
type process struct {
	*launch.Process
	url string
}

func (s *stage) startAPI(ctx context.Context, addr string, flags ...string) (*process, error) {
	child, err := launch.Start(ctx, launch.Config{
		Args: append([]string{"api", "-addr", addr, "-provider", s.providerURL, "-bank", s.bankURL, "-merchant", s.merchantURL}, flags...),
		// In the environment, since arguments would show a password to every user of the machine.
		Env: []string{
			"DATABASE_URL=" + s.databaseURL, "REDIS_URL=" + s.redisURL, "PAYONCE_ENCRYPTION_KEYS=" + s.encryptionKey,
			"PROVIDER_SECRET=" + s.providerSecret, "MERCHANT_SECRET=" + s.merchantSecret,
		},
	})
	if err != nil {
		return nil, err
	}
	s.onClose(child.Kill)
	url, err := child.Ready(ctx)
	if err != nil {
		return nil, fmt.Errorf("the API process did not listen on %s: %w", addr, err)
	}
	return &process{child, url}, nil
}
