package operate

import (
	"context"
	"slices"
	"strings"
	"unicode"

	"github.com/jackc/pgx/v5"

	"github.com/payonce/payonce/hashing"
	"github.com/payonce/payonce/internal/db"
	"github.com/payonce/payonce/outbox"
	"github.com/payonce/payonce/payment"
	"github.com/payonce/payonce/payout"
	"github.com/payonce/payonce/records"
	"github.com/payonce/payonce/webhook"
)

const (
	maxSearchBytes = 2048
	// maxSplits bounds the spaces at which a text is tried as a scope and a key.
	maxSplits = 8
)

// Matches is all that one text names. Each list has at most WindowSize rows.
type Matches struct {
	Records  []records.Record
	Events   []webhook.Record
	Messages []outbox.Entry
	Payments []payment.Payment
	Payouts  []payout.Payout
	// More says that a list was cut short.
	More bool
}

// Count adds the lists up.
func (m Matches) Count() int {
	return len(m.Records) + len(m.Events) + len(m.Messages) + len(m.Payments) + len(m.Payouts)
}

// Search takes text for a key hash, a resource id, a scope and a key with a space between them, or the
// id of an event, message, payment or payout. If nothing has that name, it tries again without what
// pasting adds at the ends.
func (s *Service) Search(ctx context.Context, text string) (Matches, error) {
	bare := strings.TrimFunc(text, func(r rune) bool {
		return unicode.IsSpace(r) || !unicode.IsPrint(r) || strings.ContainsRune("\"'`“”‘’.,;", r)
	})
	switch {
	case len(text) > maxSearchBytes:
		return Matches{}, Invalid.errorf("that is longer than any id or key")
	case bare == "":
		return Matches{}, Invalid.errorf("type or paste an id, a key hash, or a scope and a key")
	}
	for _, name := range slices.Compact([]string{text, strings.TrimSpace(text), bare}) {
		if m, err := s.named(ctx, name); err != nil || m.Count() > 0 {
			return m, err
		}
	}
	return Matches{}, nil
}

func (s *Service) named(ctx context.Context, name string) (m Matches, err error) {
	for _, find := range []func(context.Context, string, *Matches) error{s.findRecords, s.findEvents, s.findMessages, s.findMoney} {
		if err := find(ctx, name, &m); err != nil {
			return Matches{}, err
		}
	}
	return m, nil
}

func (s *Service) findRecords(ctx context.Context, name string, m *Matches) error {
	found, err := s.Records(ctx, RecordQuery{ResourceID: name}, WindowSize)
	if err != nil {
		return err
	}
	m.Records, m.More = found.Items, found.More
	for _, hash := range possibleHashes(name) {
		record, exists, err := ifFound(s.Record(ctx, hash))
		if err != nil {
			return err
		}
		if exists && !slices.ContainsFunc(m.Records, func(r records.Record) bool { return r.KeyHash == hash }) {
			m.Records = append(m.Records, record)
		}
	}
	return nil
}

// possibleHashes tries each space as the one between a scope and a key, in either order, since both
// may have spaces of their own.
func possibleHashes(text string) (hashes []hashing.KeyHash) {
	if hash, err := hashing.ParseKeyHash(text); err == nil {
		hashes = append(hashes, hash)
	}
	for i, r := range text {
		left, right := strings.TrimSpace(text[:i]), strings.TrimSpace(text[i:])
		if unicode.IsSpace(r) && left != "" && right != "" && len(hashes) < 2*maxSplits {
			hashes = append(hashes, HashKey(left, right), HashKey(right, left))
		}
	}
	return hashes
}

// eventSourcesSQL finds the sources that have an event with an id. The primary key starts with the
// source, so it steps from each source to the next, and reads no other event.
const eventSourcesSQL = `
WITH RECURSIVE sources(source) AS (
	SELECT min(source) FROM payonce.processed_events
	UNION ALL
	SELECT (SELECT min(e.source) FROM payonce.processed_events e WHERE e.source > s.source) FROM sources s WHERE s.source IS NOT NULL)
SELECT source FROM sources s
WHERE EXISTS (SELECT FROM payonce.processed_events e WHERE e.source = s.source AND e.event_id = $1 OFFSET 0) LIMIT $2`

// eventSources returns at most one more than a window holds.
func (s *Service) eventSources(ctx context.Context, id string) (sources []string, err error) {
	err = db.Read(ctx, s.pool, func(b *pgx.Batch) {
		b.Queue(eventSourcesSQL, db.Text(id), WindowSize+1).Query(db.Collect(&sources, pgx.RowTo[string]))
	})
	return sources, err
}

func (s *Service) findEvents(ctx context.Context, id string, m *Matches) error {
	sources, err := s.eventSources(ctx, id)
	if err != nil {
		return err
	}
	m.More = m.More || len(sources) > WindowSize
	for _, source := range sources[:min(len(sources), WindowSize)] {
		event, exists, err := ifFound(s.Event(ctx, source, id))
		if err != nil {
			return err
		}
		if exists {
			m.Events = append(m.Events, event)
		}
	}
	return nil
}

func (s *Service) findMessages(ctx context.Context, id string, m *Matches) error {
	messages, installed, err := ifFound(s.Messages(ctx))
	if !installed {
		return err
	}
	found, err := messages.List(ctx, outbox.Filter{ID: id}, WindowSize)
	m.Messages, m.More = found.Items, m.More || found.More
	return err
}

func (s *Service) findMoney(ctx context.Context, id string, m *Matches) error {
	in, exists, err := s.FindPayment(ctx, id)
	if err != nil {
		return err
	}
	if exists {
		m.Payments = append(m.Payments, in)
	}
	out, exists, err := s.FindPayout(ctx, id)
	if exists {
		m.Payouts = append(m.Payouts, out)
	}
	return err
}

// maxLinked bounds the resource ids that are looked up for one record, since a bulk payout has hundreds.
const maxLinked = 20

// MoneyOf reads the payments and payouts that have one of the record's first resource ids.
func (s *Service) MoneyOf(ctx context.Context, r records.Record) (m Matches, err error) {
	ids := ResourceIDs(r)
	m.More = len(ids) > maxLinked
	for _, id := range ids[:min(len(ids), maxLinked)] {
		if err := s.findMoney(ctx, id, &m); err != nil {
			return Matches{}, err
		}
	}
	return m, nil
}

// ResourceIDs returns every id by which the record is found, each once.
func ResourceIDs(r records.Record) []string {
	more := slices.DeleteFunc(slices.Clone(r.MoreResourceIDs), func(id string) bool { return id == r.ResourceID })
	if r.ResourceID == "" {
		return more
	}
	return append([]string{r.ResourceID}, more...)
}
