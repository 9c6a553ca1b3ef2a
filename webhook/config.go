package webhook

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/payonce/payonce/encryption"
	"github.com/payonce/payonce/internal/settings"
	"github.com/payonce/payonce/outbox"
)

// Config describes a [Receiver]. Set Pool, Source, Provider, and one of HandleTx and Handle.
type Config struct {
	Pool *pgxpool.Pool
	// Source names the holder of the secret, such as "stripe" or "stripe:tenant-7". Event ids
	// are unique within it. Renaming it forgets every event. At most 200 bytes of text.
	Source   string
	Provider Provider

	// HandleTx is for database writes: they commit together with the event's claim, and so
	// happen once. It is called again after a serialization failure or a deadlock.
	HandleTx func(ctx context.Context, tx pgx.Tx, event Event) error
	// Handle is for outside effects. It runs again after a failure or a crash, so give each
	// outside call an [Event.DownstreamKey].
	Handle func(ctx context.Context, event Event) error

	// Outbox, if set, queues events: the provider gets 200 once the event is stored, and the
	// outbox's workers run the handler with retries. It must be on the same database, and be
	// started after NewReceiver. HandleTx then uses at most half of the Pool. Default: the
	// handler runs inside the provider's request.
	Outbox *outbox.Outbox
	// Account names what an event changes, such as a wallet. Events with one name are handled
	// one at a time, across sources with the same kind of handler. "" takes no lock. With
	// HandleTx it is the lock that lock.Tx takes for that name, and Wait becomes the
	// transaction's lock_timeout; REPEATABLE READ is refused. Default: none.
	Account func(event Event) string
	// Isolation is the level of HandleTx's transaction. Default: the database's.
	Isolation pgx.TxIsoLevel
	// RefuseChanged answers 422 to a known id with another payload. By default that is a
	// duplicate, since providers change fields between deliveries.
	RefuseChanged bool

	// MaxHeldBytes bounds the memory that this receiver's payloads take, each counted with the copies
	// that storing it makes. Past it a delivery gets 503 at once, and a worker or a replay tries later.
	// A quarter is kept for small bodies, and one body of any allowed size is always served.
	// Default 256 MiB.
	MaxHeldBytes int64

	// Retention is how long a finished event is remembered. It cannot be less than the
	// provider's Horizon. Default 35 days, or the Horizon if that is longer.
	Retention time.Duration
	// RerunWindow is for how long after an event's first delivery Handle may run again. Keep it
	// within the time for which your provider remembers a downstream key: a later run could pay
	// twice. After it the event is held, and is answered 503 until an operator replays it. It is
	// not for HandleTx, which cannot repeat an effect. Default: no limit.
	RerunWindow time.Duration
	// HandlerTimeout is the deadline of the handler's context. Default 1 minute.
	HandlerTimeout time.Duration
	// Lease is how long Handle's claim outlives a process that died or froze. It is renewed
	// every third of that. Default 15 s.
	Lease time.Duration
	// Wait bounds the wait for a busy Account, a worker's wait for its turn at the Pool, and
	// the retries of serialization failures. Default 5 s, as providers hang up after about ten.
	// A worker or a replay waits for an Account for 250 ms, and comes back to it later. For a
	// HandleTx it waits for the lock for a tenth of the event's age if that is longer, up to Wait.
	Wait time.Duration
	// ReplayInterval is how often the receiver looks for replays that [Inbox.Replay] asked for.
	// Default 5 s. Negative leaves them to other processes.
	ReplayInterval time.Duration
	// PruneInterval is how often expired events of all sources are deleted. Default 1 minute.
	// Negative turns it off.
	PruneInterval time.Duration

	// Keyring encrypts payloads, their hashes and handlers' errors. Default: none.
	Keyring *encryption.Keyring
	// Logger defaults to slog.Default(). It is given handlers' errors as they are.
	Logger *slog.Logger
	// Observe is called for each event delivered, each request refused, and each try by a worker or
	// a replay. A panic in it is logged, and changes no answer. Default: none.
	Observe func(ctx context.Context, observation Observation)
}

func (c Config) withDefaults() Config {
	c.Retention = cmp.Or(c.Retention, max(35*day, c.Provider.Horizon))
	c.HandlerTimeout = cmp.Or(c.HandlerTimeout, time.Minute)
	c.Lease = cmp.Or(c.Lease, 15*time.Second)
	c.Wait = cmp.Or(c.Wait, 5*time.Second)
	c.ReplayInterval = cmp.Or(c.ReplayInterval, 5*time.Second)
	c.Provider.MaxBodyBytes = cmp.Or(c.Provider.MaxBodyBytes, 4<<20)
	c.Logger = cmp.Or(c.Logger, slog.Default())
	return c
}

func (c Config) check() error {
	inRange := func(d time.Duration) bool { return d >= time.Millisecond && d <= day }
	levels := []pgx.TxIsoLevel{"", pgx.ReadCommitted, pgx.RepeatableRead, pgx.Serializable}
	return settings.Check("webhook", []settings.Rule{
		{OK: c.Pool != nil, Mistake: "Pool is required"},
		{OK: isName(c.Source, 200), Mistake: "Source must be 1 to 200 bytes of text"},
		{OK: c.Provider.Verify != nil, Mistake: "Provider is required; check the error of the function that made it"},
		{
			OK:      c.Provider.Horizon > 0 || c.Provider.Verify == nil, // a missing Provider is one mistake
			Mistake: "Provider.Horizon is required: say for how long the provider may resend an event",
		},
		{OK: c.Provider.MaxBodyBytes >= 0, Mistake: "Provider.MaxBodyBytes is negative"},
		{OK: c.MaxHeldBytes >= 0, Mistake: "MaxHeldBytes is negative; leave it zero for the default"},
		{OK: (c.HandleTx == nil) != (c.Handle == nil), Mistake: "HandleTx and Config.Handle are both set or both nil; set exactly one"},
		{
			OK: c.Retention >= c.Provider.Horizon,
			Mistake: fmt.Sprintf("Retention is %v, but the provider may resend an event for %v, and it would be handled twice",
				c.Retention, c.Provider.Horizon),
		},
		{
			OK:      c.RerunWindow == 0 || c.Handle != nil,
			Mistake: "RerunWindow is for Config.Handle; HandleTx is safe to run again at any time",
		},
		{
			OK:      c.RerunWindow == 0 || c.RerunWindow >= time.Millisecond,
			Mistake: "RerunWindow must be at least a millisecond; write it as 6 * time.Hour, or leave it zero for no limit",
		},
		{OK: inRange(c.HandlerTimeout), Mistake: "HandlerTimeout must be between a millisecond and a day"},
		{OK: inRange(c.Lease), Mistake: "Lease must be between a millisecond and a day"},
		{OK: inRange(c.Wait), Mistake: "Wait must be between a millisecond and a day"},
		{OK: slices.Contains(levels, c.Isolation), Mistake: "Isolation must be pgx.ReadCommitted, pgx.RepeatableRead or pgx.Serializable"},
	})
}

// checkAccountLock refuses an account lock that would protect nothing. At REPEATABLE READ the
// transaction takes its snapshot before it gets the lock, so it does not see what the last holder
// wrote. SERIALIZABLE has the same snapshot, but detects the stale read. This is apart from check
// because it may have to ask the database.
func (c Config) checkAccountLock(ctx context.Context) error {
	if c.Account == nil || c.HandleTx == nil {
		return nil
	}
	level := string(c.Isolation)
	if level == "" {
		if err := c.Pool.QueryRow(ctx, `SELECT current_setting('default_transaction_isolation')`).Scan(&level); err != nil {
			return fmt.Errorf("read the default isolation level: %w", err)
		}
	}
	if level == string(pgx.RepeatableRead) {
		return errors.New("at repeatable read, HandleTx would not see what the last holder of its Account wrote; " +
			"set Config.Isolation to pgx.ReadCommitted or pgx.Serializable")
	}
	return nil
}

func isName(s string, maxBytes int) bool {
	return s != "" && len(s) <= maxBytes && utf8.ValidString(s) && !strings.ContainsFunc(s, unicode.IsControl)
}
