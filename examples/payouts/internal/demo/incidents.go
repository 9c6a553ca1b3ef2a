package demo

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/google/uuid"

	"github.com/payonce/payonce/examples/payouts/app"
	"github.com/payonce/payonce/examples/payouts/ledger"
	"github.com/payonce/payonce/examples/payouts/provider"
	"github.com/payonce/payonce/outbox"
	"github.com/payonce/payonce/payout"
)

// incident is something for the console to show. It comes about through the API and the simulators
// alone, and cause returns a line about it.
type incident struct {
	name  string
	cause func(*stage, context.Context) (string, error)
}

func (s *stage) causeIncidents(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, sceneTimeout)
	defer cancel()
	for _, user := range []string{troubledUser, goneUser} {
		if err := app.Deposit(ctx, s.pool, user, ledger.Money{Amount: openingBalance, Currency: "EUR"}); err != nil {
			return err
		}
	}
	s.say("\nIncidents, in the wallets of %s and %s. Search the console for an id.", troubledUser, goneUser)
	for _, incident := range []incident{
		{"finished", (*stage).finishPayout},
		{"returned", (*stage).returnPayout},
		{"in conflict", (*stage).payTwice},
		{"failed event", (*stage).payWithoutReference},
		{"dead message", (*stage).tellGoneMerchant},
		{"being resumed", (*stage).strandPayouts},
		{"in doubt", (*stage).forgetWire},
	} {
		line, err := incident.cause(s, ctx)
		if err != nil {
			return fmt.Errorf("the incident %q: %w", incident.name, err)
		}
		s.say("  %-14s %s", incident.name, line)
	}
	return nil
}

func (s *stage) finishPayout(ctx context.Context) (string, error) {
	p, err := s.payAs(ctx, troubledUser, 4200)
	return p.ID + " was paid at the first try.", err
}

func (s *stage) returnPayout(ctx context.Context) (string, error) {
	p, err := s.payAs(ctx, troubledUser, 18000)
	if err != nil {
		return "", err
	}
	if err := s.provider.Change(p.TransferID, provider.LateChange{Type: provider.TransferReturned, Fee: returnFee}); err != nil {
		return "", err
	}
	err = s.deliverUntil(ctx, p.ID, func(p payout.Payout) bool { return p.State == payout.Returned })
	return p.ID + " was sent back by the payee's bank, less a fee.", err
}

func (s *stage) payTwice(ctx context.Context) (string, error) {
	p, err := s.payAs(ctx, troubledUser, 7500)
	if err != nil {
		return "", err
	}
	if _, err := s.payAtProvider(ctx, p.ID, p.Amount); err != nil {
		return "", err
	}
	err = s.deliverUntil(ctx, p.ID, func(p payout.Payout) bool { return len(p.Conflicts) > 0 })
	return p.ID + " was paid again, by someone in the provider's dashboard.", err
}

func (s *stage) payWithoutReference(ctx context.Context) (string, error) {
	result, err := s.payAtProvider(ctx, "", 990)
	if err != nil {
		return "", err
	}
	deliveries, err := s.provider.DeliverWebhooks(ctx, s.webhookEndpoint())
	for _, d := range deliveries {
		if d.Transfer.Transfer == result.TransferID && d.Statuses[0]/100 != 2 && d.Statuses[1]/100 != 2 {
			return d.EventID + " reports a transfer that names no payout, so its handler fails.", nil
		}
	}
	return "", errors.Join(err, errors.New("no webhook was refused"))
}

func (s *stage) tellGoneMerchant(ctx context.Context) (line string, err error) {
	if _, err := s.payAs(ctx, goneUser, 3100); err != nil {
		return "", err
	}
	box, err := outbox.Open(ctx, s.pool, outbox.Config{})
	if err != nil {
		return "", err
	}
	err = await(ctx, func() error {
		dead, err := box.List(ctx, outbox.Filter{State: outbox.Dead})
		if len(dead) == 0 {
			return errors.Join(err, errors.New("no message is dead"))
		}
		line = fmt.Sprintf("%s is for %s, whose endpoint answers 410.", dead[0].ID, goneUser)
		return nil
	})
	return line, err
}

func (s *stage) strandPayouts(ctx context.Context) (string, error) {
	var ids []string
	for i := range int64(stranded) {
		id, err := s.leaveUnfinished(ctx, "/v1/payouts", 2500*(i+1), failingDestination)
		if err != nil {
			return "", err
		}
		ids = append(ids, id)
	}
	return strings.Join(ids, ", ") + " get 503 from the provider at every try.", nil
}

func (s *stage) forgetWire(ctx context.Context) (string, error) {
	id, err := s.leaveUnfinished(ctx, "/v1/wires", 64000, forgottenDestination)
	if err != nil {
		return "", err
	}
	transfers := s.bank.Transfers()
	if len(transfers) == 0 {
		return "", errors.New("the bank has paid nothing")
	}
	result, err := json.Marshal(provider.Result{TransferID: transfers[len(transfers)-1].ID})
	return fmt.Sprintf(`%s is a wire that the bank paid and cannot find. Give its step "send" the result %s, and it finishes.`, id, result), err
}

// payAs makes a payout that goes well.
func (s *stage) payAs(ctx context.Context, user string, amount int64) (p app.Payout, _ error) {
	got, _, err := s.sendAs(ctx, user, s.apis[0], http.MethodPost, request{"/v1/payouts", uuid.NewString(), payoutBody(amount, destination)})
	if err != nil || got.status != http.StatusCreated {
		return p, errors.Join(err, fmt.Errorf("got %v, want 201", got))
	}
	err = json.Unmarshal([]byte(got.body), &p)
	return p, err
}

// leaveUnfinished sends a request once, and returns the id of its payout, which its client never hears.
func (s *stage) leaveUnfinished(ctx context.Context, path string, amount int64, destination string) (id string, _ error) {
	got, _, err := s.sendAs(ctx, troubledUser, s.apis[0], http.MethodPost, request{path, uuid.NewString(), payoutBody(amount, destination)})
	if err != nil || got.code != "interrupted" {
		return "", errors.Join(err, fmt.Errorf("got %v, want it to be interrupted", got))
	}
	err = s.pool.QueryRow(ctx, `SELECT id FROM app.payouts WHERE destination = $1 AND amount = $2`, destination, amount).Scan(&id)
	return id, err
}

// payAtProvider makes a transfer that the API did not ask for.
func (s *stage) payAtProvider(ctx context.Context, reference string, amount int64) (provider.Result, error) {
	client := provider.NewClient(s.providerURL, providerTimeout)
	defer client.Close()
	return client.Send(ctx, uuid.NewString(), provider.Order{Reference: reference, Amount: amount, Currency: "EUR", Destination: destination})
}

// deliverUntil has the provider send its webhooks until the payout's log shows them.
func (s *stage) deliverUntil(ctx context.Context, id string, shown func(payout.Payout) bool) error {
	return await(ctx, func() error {
		if _, err := s.provider.DeliverWebhooks(ctx, s.webhookEndpoint()); err != nil {
			return err
		}
		p, err := payout.Get(ctx, s.pool, id)
		if err == nil && !shown(p) {
			return fmt.Errorf("%s is still %s", id, p.State)
		}
		return err
	})
}
