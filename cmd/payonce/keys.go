package main

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/payonce/payonce/hashing"
	"github.com/payonce/payonce/internal/operate"
	"github.com/payonce/payonce/records"
)

type keysCmd struct {
	List        keysListCmd        `cmd:"" help:"List records, oldest first; by default the unknown and half-done ones."`
	Show        keysShowCmd        `cmd:"" help:"Show a record with its steps and downstream keys."`
	Resolve     keysResolveCmd     `cmd:"" help:"Settle an unknown or half-done record: store its response, or release it."`
	ResolveStep keysResolveStepCmd `cmd:"" help:"Settle one call to a provider, and leave the rest to the handler."`
	ResolveFile keysResolveFileCmd `cmd:"" help:"Settle many records from a file of decisions, such as an edited keys list --csv."`
	Erase       keysEraseCmd       `cmd:"" help:"Erase one scope's stored responses and step results."`
}

type recordView struct {
	Hash          string        `json:"hash"`
	Scope         string        `json:"scope"`
	Route         string        `json:"route"`
	State         records.State `json:"state"`
	HalfDone      bool          `json:"half_done"`
	Canceled      bool          `json:"canceled"`
	Attempt       int           `json:"attempt"`
	Version       string        `json:"version"`
	MayHaveEffect bool          `json:"may_have_effect"`
	Resumable     bool          `json:"resumable"`
	RequestSaved  bool          `json:"request_saved"`
	Tries         int           `json:"tries"`
	Next          operate.Next  `json:"next"`
	Status        *int          `json:"status"`
	ResourceID    string        `json:"resource_id"`
	MoreIDs       []string      `json:"more_resource_ids"`
	CreatedAt     *time.Time    `json:"created_at"`
	UpdatedAt     *time.Time    `json:"updated_at"`
	ExpiresAt     *time.Time    `json:"expires_at"`
}

func viewRecord(r records.Record) recordView {
	view := recordView{
		Hash: r.KeyHash.String(), Scope: r.Scope, Route: r.Route, State: r.State, HalfDone: r.HalfDone(), Attempt: r.Attempts, Version: r.Version(),
		MayHaveEffect: operate.MayHaveEffect(r), Resumable: operate.Resumable(r), ResourceID: r.ResourceID,
		Canceled: r.Canceled, RequestSaved: r.RequestSaved, Tries: r.Tries, Next: operate.FindNext(r),
		MoreIDs:   append([]string{}, r.MoreResourceIDs...),
		CreatedAt: utcOrNil(r.CreatedAt), UpdatedAt: utcOrNil(r.UpdatedAt), ExpiresAt: utcOrNil(r.ExpiresAt),
	}
	if r.Status != 0 {
		view.Status = &r.Status
	}
	return view
}

// describeState is for people. In JSON a half-done record's state stays "released", and a canceled
// one's "finished".
func (v recordView) describeState() string {
	switch {
	case v.HalfDone:
		return operate.StateHalfDone
	case v.Canceled:
		return operate.StateCanceled
	}
	return string(v.State)
}

// describeResource fits in a list's row, though a bulk payout may have hundreds of ids.
func (v recordView) describeResource() string {
	if len(v.MoreIDs) == 0 {
		return v.ResourceID
	}
	return strings.TrimSpace(fmt.Sprintf("%s (+%d)", v.ResourceID, len(v.MoreIDs)))
}

func describeNext(next operate.Next) string {
	switch next {
	case operate.NextAttempt:
		return "its attempt is running"
	case operate.NextResume:
		return "the service will resume it from its saved request"
	case operate.NextRetry:
		return "it waits for its client's retry"
	case operate.NextDecision:
		return "no handler will run, so it waits for Reconcile or keys resolve"
	}
	return "it is finished"
}

// selector names one record. No error quotes its fields: any of them may hold a raw key.
type selector struct {
	Hash       string `arg:"" optional:"" help:"The record's hash, as keys list prints it."`
	Scope      string `help:"The caller, with --key or to narrow --resource-id."`
	Key        string `help:"The raw idempotency key, or - to read it from stdin."`
	ResourceID string `help:"An id that the handler gave to attempt.SetResourceID or AddResourceID."`
}

// find opens the database, and reads the record.
func (s selector) find(a *app) (records.Record, error) {
	hash, err := s.hash(a)
	if err == nil {
		err = a.open()
	}
	if err != nil {
		return records.Record{}, err
	}
	if s.ResourceID != "" {
		return a.service.RecordOfResource(a.ctx, s.Scope, s.ResourceID)
	}
	return a.service.Record(a.ctx, hash)
}

// hash checks that the flags name the record in one way. It returns zero for a search by resource id.
func (s selector) hash(a *app) (hash hashing.KeyHash, err error) {
	switch {
	case s.Hash != "" && cmp.Or(s.Scope, s.Key, s.ResourceID) == "":
		if hash, err = operate.ParseHash(s.Hash); err != nil {
			err = exitUsage.because("a hash is 64 hexadecimal digits; for a raw key use --scope and --key")
		}
		return hash, err
	case s.ResourceID != "" && cmp.Or(s.Hash, s.Key) == "":
		return hash, nil
	case s.Scope == "" || s.Key == "" || cmp.Or(s.Hash, s.ResourceID) != "":
		return hash, exitUsage.because("name the record in one way: by its hash, by --scope and --key, or by --resource-id")
	}
	key := s.Key
	if key == "-" {
		if a.stdinIsTerminal {
			return hash, exitUsage.because(`--key - needs a pipe, since a terminal shows what is typed: read -rs KEY; printf '%%s\n' "$KEY" | payonce ...`)
		}
		key = a.readLine()
		if key == "" {
			return hash, exitUsage.because("--key - found no key on the first line of stdin")
		}
		if strings.ContainsRune(key, 0) {
			return hash, exitUsage.because("--key - found zero bytes on stdin; it may be UTF-16, so save it as UTF-8")
		}
		a.warnIfWrapped("the key on stdin", strings.Trim(key, `"`))
	}
	return operate.HashKey(s.Scope, key), nil
}
