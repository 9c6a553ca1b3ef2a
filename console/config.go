package console

import (
	"cmp"
	"log/slog"
	"net/http"
	"strings"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/payonce/payonce/encryption"
	"github.com/payonce/payonce/internal/settings"
)

// Role says what a person may do. Each includes the ones before it.
type Role int

// The roles.
const (
	// NoAccess gets 403 for everything. So does any value that is not listed here.
	NoAccess Role = iota
	// View reads every page, but no stored body.
	View
	// SeeBodies may also ask for responses, step results, payloads, and the errors of events and messages.
	SeeBodies
	// Act may also resolve, resume, replay, retry and drop.
	Act
)

func (r Role) describe() string {
	return map[Role]string{View: "can view", SeeBodies: "can see bodies", Act: "can act"}[r]
}

// Config configures a [Console]. Pool and Authorize are required.
type Config struct {
	// Pool is the application's. The console copies its settings, and opens up to four connections of
	// its own as it needs them, so that no page takes one from a payment.
	Pool *pgxpool.Pool
	// Keyring is the one in records.Config, if the application encrypts. Without it, no body can be
	// shown, and no response or result can be stored.
	Keyring *encryption.Keyring

	// Authorize is called for every request, and says who sent it and what they may do. The name is kept
	// for good with each of their actions, and a blank one is refused.
	Authorize func(r *http.Request) (name string, role Role)

	// Prefix is the start of the path in the requests that the console gets, as in "/ops/payonce". Leave
	// it empty at the root, and under http.StripPrefix. Links are relative, so a proxy may add more.
	Prefix string

	// Logger is told of failures, of actions, and of who asked for which bodies. It never gets keys,
	// bodies or what was searched for. Default slog.Default().
	Logger *slog.Logger
}

func (cfg Config) withDefaults() Config {
	cfg.Prefix = strings.TrimRight(cfg.Prefix, "/")
	cfg.Logger = cmp.Or(cfg.Logger, slog.Default())
	return cfg
}

func (cfg Config) check() error {
	return settings.Check("console", []settings.Rule{
		{OK: cfg.Pool != nil, Mistake: "Pool is nil; pass one from pgxpool.New"},
		{OK: cfg.Authorize != nil, Mistake: "Authorize is nil; the console can move money, so it must know who is asking"},
		{OK: cfg.Prefix == "" || cfg.Prefix[0] == '/', Mistake: `Prefix must start with a slash, as in "/ops/payonce"`},
	})
}
