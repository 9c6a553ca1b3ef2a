package operate

import (
	"context"
	"errors"
	"strconv"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/payonce/payonce/encryption"
	"github.com/payonce/payonce/outbox"
)

// Messages works on the outbox's undelivered messages.
type Messages struct{ box *outbox.Outbox }

// OpenMessages checks the outbox's schema. It starts nothing, so there is nothing to close.
func OpenMessages(ctx context.Context, pool *pgxpool.Pool, keyring *encryption.Keyring) (*Messages, error) {
	box, err := outbox.Open(ctx, pool, outbox.Config{Keyring: keyring})
	if err != nil {
		return nil, err
	}
	return &Messages{box: box}, nil
}

const hasOutboxSQL = `SELECT to_regclass('payonce.river_job') IS NOT NULL`

// Messages opens the outbox. The error is NotFound if its tables were never installed, as in an
// application that uses only the middleware.
func (s *Service) Messages(ctx context.Context) (*Messages, error) {
	if opened := s.messages.Load(); opened != nil {
		return opened, nil
	}
	var installed bool
	if err := s.pool.QueryRow(ctx, hasOutboxSQL).Scan(&installed); err != nil {
		return nil, err
	}
	if !installed {
		return nil, NotFound.errorf("this database has no outbox")
	}
	opened, err := OpenMessages(ctx, s.pool, s.keyring)
	s.messages.Store(opened)
	return opened, err
}

// Message reads the undelivered message that a target names.
func (m *Messages) Message(ctx context.Context, t Target, payload bool) (outbox.Entry, error) {
	row, _ := strconv.ParseInt(t.Source, 10, 64) // no message is in row zero
	// Without the id the listing stops at the next row, and with it, it could read them all.
	found, err := m.box.List(ctx, outbox.Filter{After: row - 1, Limit: 1})
	if err == nil && payload && len(found) == 1 && found[0].Cursor == row {
		found, err = m.box.List(ctx, outbox.Filter{After: row - 1, Limit: 1, ID: t.Subject, Payloads: true})
	}
	if err != nil {
		return outbox.Entry{}, err
	}
	if len(found) == 0 || found[0].Cursor != row || found[0].ID != t.Subject {
		return outbox.Entry{}, NotFound.errorf("no such message: it has been delivered or dropped")
	}
	return found[0], nil
}

// List lists messages, oldest first. The limit takes the place of the filter's own.
func (m *Messages) List(ctx context.Context, f outbox.Filter, limit int) (Page[outbox.Entry], error) {
	return collect(limit, func(after *outbox.Entry, size int) ([]outbox.Entry, error) {
		f.Limit = size
		if after != nil {
			f.After = after.Cursor
		}
		return m.box.List(ctx, f)
	})
}

// PlanRetry selects dead messages, to be sent again. An empty id or topic means any.
func (m *Messages) PlanRetry(ctx context.Context, id, topic string, limit int) (Bulk[outbox.Entry], error) {
	return m.planChange(ctx, outbox.Filter{ID: id, Topic: topic}, limit, m.box.Retry)
}

// CheckMessageID refuses an empty id, which as a filter would select every message.
func CheckMessageID(id string) error {
	if id == "" {
		return Invalid.errorf("the message's id is empty")
	}
	return nil
}

// PlanDrop selects the dead messages with this id, to be deleted for good.
func (m *Messages) PlanDrop(ctx context.Context, id string) (Bulk[outbox.Entry], error) {
	if err := CheckMessageID(id); err != nil {
		return Bulk[outbox.Entry]{}, err
	}
	return m.planChange(ctx, outbox.Filter{ID: id}, 1, m.box.Drop)
}

func (m *Messages) planChange(ctx context.Context, f outbox.Filter, limit int, changeID func(context.Context, string) error) (Bulk[outbox.Entry], error) {
	f.State = outbox.Dead
	selected, err := m.List(ctx, f, limit)
	if err != nil {
		return Bulk[outbox.Entry]{}, err
	}
	if f.ID != "" && len(selected.Items) == 0 {
		return Bulk[outbox.Entry]{}, NotFound.errorf("no dead message has that id")
	}
	// Every message with a selected id is added below, so the limit leaves out none of a single id's.
	selected.More = selected.More && f.ID == ""
	selected.Items, err = m.deadWithSameIDs(ctx, selected.Items)
	if err != nil {
		return Bulk[outbox.Entry]{}, err
	}
	changedIDs := map[string]bool{}
	change := func(ctx context.Context, message outbox.Entry) (bool, error) {
		if changedIDs[message.ID] { // together with an earlier message of the same id
			return true, nil
		}
		err := changeID(ctx, message.ID)
		if errors.Is(err, outbox.ErrNotFound) {
			return false, nil
		}
		changedIDs[message.ID] = err == nil
		return err == nil, err
	}
	return Bulk[outbox.Entry]{Selected: selected, change: change}, nil
}

// deadWithSameIDs returns every dead message that has the id of a selected one. The outbox changes
// them together, whatever their topics, so the operator must be shown them all.
func (m *Messages) deadWithSameIDs(ctx context.Context, selected []outbox.Entry) ([]outbox.Entry, error) {
	ids := map[string]bool{}
	for _, message := range selected {
		ids[message.ID] = true
	}
	var all []outbox.Entry
	f := outbox.Filter{State: outbox.Dead, Limit: fetchSize}
	for {
		entries, err := m.box.List(ctx, f)
		if err != nil || len(entries) == 0 {
			return all, err
		}
		for _, entry := range entries {
			if ids[entry.ID] {
				all = append(all, entry)
			}
		}
		f.After = entries[len(entries)-1].Cursor
	}
}
