package incidents

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/payonce/payonce/outbox"
	"github.com/payonce/payonce/payment"
	"github.com/payonce/payonce/payout"
)

// Orders returns n orders like the given one, with numbers after its id.
func Orders(n int, like Order) []Order {
	orders := make([]Order, n)
	for i := range orders {
		orders[i] = like
		orders[i].ID = fmt.Sprintf("%s%03d", like.ID, i)
	}
	return orders
}

// Finish sends orders that go well.
func (s *Service) Finish(orders ...Order) {
	s.T.Helper()
	s.sendAll(orders, func(status int) bool { return status == http.StatusCreated })
}

// Strand sends orders while the bank is down, so that they are left unfinished and unpaid.
func (s *Service) Strand(orders ...Order) { s.T.Helper(); s.sendDuring(&s.Bank.Down, orders) }

// Lose sends orders that the bank pays without answering.
func (s *Service) Lose(orders ...Order) { s.T.Helper(); s.sendDuring(&s.Bank.Silent, orders) }

func (s *Service) sendDuring(fault *atomic.Bool, orders []Order) {
	s.T.Helper()
	fault.Store(true)
	defer fault.Store(false)
	s.sendAll(orders, func(status int) bool { return status == http.StatusBadGateway })
}

func (s *Service) sendAll(orders []Order, expected func(status int) bool) {
	s.T.Helper()
	var clients errgroup.Group
	clients.SetLimit(8)
	for _, o := range orders {
		clients.Go(func() error {
			if reply := s.Send(o); !expected(reply.Status) {
				return fmt.Errorf("order %q got %+v", o.ID, reply)
			}
			return nil
		})
	}
	require.NoError(s.T, clients.Wait())
}

// ageSQL also changes the rows that name their record by its time of creation.
const ageSQL = `
WITH marks AS (UPDATE payonce.idempotency_marks SET record_created_at = record_created_at - $2::interval WHERE key_hash = $1),
	resumes AS (UPDATE payonce.idempotency_resumes SET record_created_at = record_created_at - $2::interval WHERE key_hash = $1)
UPDATE payonce.idempotency_records SET created_at = created_at - $2::interval WHERE key_hash = $1`

// Age moves the start of orders' records into the past.
func (s *Service) Age(by time.Duration, orders ...Order) {
	s.T.Helper()
	for _, o := range orders {
		hash := o.Hash()
		s.Exec(ageSQL, hash[:], by)
	}
}

// Report tells the service, as a webhook would, what has become of an order's transfer.
func (s *Service) Report(o Order, kind payout.Kind, at time.Time) {
	s.T.Helper()
	store, err := payout.Open(s.T.Context(), s.Pool, payout.Config{})
	require.NoError(s.T, err)
	fact := payout.Fact{Kind: kind, Reference: "tr_" + o.ID, Amount: cmp.Or(o.Amount, 1250), Currency: "EUR", Time: at}
	s.inTx(func(ctx context.Context, tx pgx.Tx) error { _, err := store.Apply(ctx, tx, o.ID, fact); return err })
}

// Sample names what [Service.Fill] has left.
type Sample struct {
	Paid, Refused, Stranded, Wire, Refund Order
}

// Fill leaves something of every kind that the console shows.
func (s *Service) Fill() Sample {
	s.T.Helper()
	sample := Sample{
		Paid: Order{ID: "po_paid", Amount: 4200}, Refused: Order{ID: "po_refused", Amount: -1}, Stranded: Order{ID: "po_stranded"},
		Wire: Order{ID: "po_wire", Path: Wires, Amount: 64000}, Refund: Order{ID: "re_lost", Path: Refunds, Scope: "globex"},
	}
	s.Finish(sample.Paid)
	s.Send(sample.Refused).RequireFresh(s.T, http.StatusBadRequest)
	s.Strand(sample.Stranded)
	s.Lose(sample.Wire, sample.Refund)

	require.Equal(s.T, []int{200, 503, 503}, []int{s.Deliver("ok_evt", "transfer.paid"), s.Deliver("evt_1", "transfer.returned"), s.Deliver("evt_2", "transfer.paid")})
	s.Kill("msg_1", "msg_2")
	s.add(outbox.Message{ID: "msg_later", Topic: topic, Recipient: "globex", Delay: time.Hour})
	s.fillPayouts()
	s.fillPayments()
	return sample
}

func (s *Service) fillPayouts() {
	store, err := payout.Open(s.T.Context(), s.Pool, payout.Config{StuckAfter: time.Millisecond})
	require.NoError(s.T, err)
	fact := func(kind payout.Kind, reference, undone string, amount int64) payout.Fact {
		return payout.Fact{Kind: kind, Reference: reference, Transfer: undone, Amount: amount, Currency: "EUR", Time: time.Now()}
	}
	paid := fact(payout.FactPaid, "tr_1", "", 18000)
	for id, facts := range map[string][]payout.Fact{
		"po_stuck":    {fact(payout.FactAccepted, "tr_1", "", 18000)},
		"po_returned": {paid, fact(payout.FactReturned, "ret_1", "tr_1", 17500)},
		"po_twice":    {paid, fact(payout.FactPaid, "tr_2", "", 18000)},
		"po_nobodys":  {paid},
	} {
		if id != "po_nobodys" {
			s.inTx(func(ctx context.Context, tx pgx.Tx) error {
				_, err := store.Create(ctx, tx, id, 18000, "EUR")
				return err
			})
		}
		for _, f := range facts {
			s.inTx(func(ctx context.Context, tx pgx.Tx) error { _, err := store.Apply(ctx, tx, id, f); return err })
		}
	}
}

func (s *Service) fillPayments() {
	store, err := payment.Open(s.T.Context(), s.Pool, payment.Config{})
	require.NoError(s.T, err)
	fact := func(kind payment.Kind, reference string, amount int64) payment.Fact {
		return payment.Fact{Kind: kind, Reference: reference, Amount: amount, Currency: "USD", Time: time.Now()}
	}
	authorized, captured := fact(payment.FactAuthorized, "auth_1", 9900), fact(payment.FactCaptured, "cap_1", 9900)
	for id, facts := range map[string][]payment.Fact{
		"pay_refunded": {authorized, captured, fact(payment.FactRefunded, "ref_1", 2500)},
		"pay_twice":    {authorized, captured, fact(payment.FactCaptured, "cap_2", 9900)},
	} {
		s.inTx(func(ctx context.Context, tx pgx.Tx) error {
			_, err := store.Create(ctx, tx, id, 9900, "USD")
			return err
		})
		for _, f := range facts {
			s.inTx(func(ctx context.Context, tx pgx.Tx) error { _, err := store.Apply(ctx, tx, id, f); return err })
		}
	}
}
