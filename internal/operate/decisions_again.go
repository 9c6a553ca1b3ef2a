package operate

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/payonce/payonce/encryption"
	"github.com/payonce/payonce/records"
)

// This file recognises the lines that an earlier run applied, so that an interrupted file can be run again.

// mark ends the reason that is stored for a line. Applying the line changes its record's version, and
// the mark is what tells that change from any other.
func (l DecisionLine) mark() string {
	if l.settlesStep() {
		return fmt.Sprintf(" [%s, %q, version %s]", l.Ruling, l.Step, bareVersion(l.Version))
	}
	return fmt.Sprintf(" [%s, version %s]", l.Ruling, bareVersion(l.Version))
}

// findIn returns the record's decision that came from this line.
func (l DecisionLine) findIn(record records.Record) (records.Decision, bool) {
	i := slices.IndexFunc(record.Decisions, func(d records.Decision) bool { return strings.HasSuffix(d.Reason, l.mark()) })
	if i < 0 {
		return records.Decision{}, false
	}
	return record.Decisions[i], true
}

// checkApplied refuses a line that was edited after it was applied, and warns if its record is in
// trouble again.
func (s *Service) checkApplied(ctx context.Context, record records.Record, earlier records.Decision, line checkedLine) ([]Warning, error) {
	same, err := s.isStored(ctx, record, line)
	switch {
	case errors.Is(err, encryption.ErrKeyMissing):
		return nil, Refused.coded(CodeKeyMissing, "the service encrypts with a key that is missing here")
	case err != nil && !errors.Is(err, records.ErrUnreadable) && !errors.Is(err, records.ErrNotFound):
		return nil, err
	case !same:
		return nil, Refused.errorf("the record was resolved with another response or result, or that has been erased; it cannot be changed")
	}
	var warnings warningList
	warnings.addIf(record.Attempts > earlier.Attempt && (record.State == records.Unknown || record.HalfDone()),
		"an earlier run applied this line, and a later attempt has left the record unfinished again; export it afresh.")
	return warnings, nil
}

// isStored compares the line's response or result with the record's. A digest in the mark would save
// the reading, but a reason is not encrypted, and a short body can be guessed from its digest.
func (s *Service) isStored(ctx context.Context, record records.Record, line checkedLine) (bool, error) {
	if want := line.whole.resolution.Response; want != nil {
		got, err := s.store.Response(ctx, record.KeyHash)
		if err != nil {
			return false, err
		}
		return got.Status == want.Status && bytes.Equal(got.Body, want.Body) && maps.EqualFunc(got.Header, want.Header, slices.Equal), nil
	}
	if want := line.step.resolution; want.Result != nil {
		got, err := s.store.StepResult(ctx, record.KeyHash, want.Step)
		return bytes.Equal(got, want.Result), err
	}
	return true, nil
}
