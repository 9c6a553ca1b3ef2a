package main

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/payonce/payonce/encryption"
	"github.com/payonce/payonce/internal/operate"
	"github.com/payonce/payonce/internal/querytimeout"
)

// database is empty until a command connects.
type database struct {
	pool    *pgxpool.Pool
	keyring *encryption.Keyring
	service *operate.Service
}

func (a *app) connect() error {
	cfg, err := parseDatabaseURL(unquote(a.getenv("DATABASE_URL")))
	if err != nil {
		return err
	}
	if keys := a.getenv("PAYONCE_ENCRYPTION_KEYS"); keys != "" {
		if a.keyring, err = encryption.ParseKeyring(operate.Unwrap(keys)); err != nil {
			return fmt.Errorf("PAYONCE_ENCRYPTION_KEYS must be the service's keys, with commas between them: %w", err)
		}
	}
	cfg.MinConns, cfg.MinIdleConns = 0, 0                       // the URL may be the service's own
	cfg.ConnConfig.DefaultQueryExecMode = pgx.QueryExecModeExec // works behind PgBouncer
	cfg.ConnConfig.ConnectTimeout = a.timeout
	// One deadline for the whole run would also count a long prune, and an operator's time to answer.
	cfg.ConnConfig.Tracer = querytimeout.Tracer(a.timeout)
	if a.pool, err = pgxpool.NewWithConfig(a.ctx, cfg); err == nil {
		err = operate.Ping(a.ctx, a.pool)
	}
	if err == nil {
		return nil
	}
	text := err.Error()
	if password := cfg.ConnConfig.Password; password != "" {
		text = strings.ReplaceAll(text, password, "***")
	}
	return errors.New("cannot reach the database at DATABASE_URL: " + strings.Join(strings.Fields(text), " "))
}

// unquote drops the quotes that cmd.exe and docker's --env-file leave around a variable. It takes
// only a pair, since a value such as password='a b' ends with a quote of its own.
func unquote(value string) string {
	value = strings.TrimSpace(strings.TrimPrefix(value, "\uFEFF"))
	if last := len(value) - 1; last > 0 && value[0] == value[last] && (value[0] == '"' || value[0] == '\'') {
		return strings.TrimSpace(value[1:last])
	}
	return value
}

// parseDatabaseURL never quotes url: in a malformed one, nobody can tell which part is the password.
func parseDatabaseURL(url string) (*pgxpool.Config, error) {
	if url == "" {
		return nil, errors.New("DATABASE_URL is not set; it looks like postgres://user:password@host:5432/database")
	}
	scheme, _, isURL := strings.Cut(url, "://")
	isURL = isURL && !strings.Contains(scheme, " ") && !strings.HasPrefix(scheme, "password=") // else it is keywords and values
	switch {
	case isURL && scheme != "postgres" && scheme != "postgresql":
		return nil, errors.New("DATABASE_URL must begin with postgres://, with no quote, name or other text before it")
	case isURL && strings.ContainsAny(url, "\r\n"):
		return nil, errors.New("DATABASE_URL has a line break inside it")
	}
	// Such a URL parses, with a piece of the password as the host or database that errors name.
	if _, rest, ok := strings.Cut(url, "://"); ok && strings.ContainsAny(rest[:max(strings.LastIndex(rest, "@"), 0)], "@/?#") {
		return nil, errors.New("DATABASE_URL is ambiguous; percent-encode @, /, ? and # in the password, and any @ but the one before the host")
	}
	cfg, err := pgxpool.ParseConfig(url)
	if err != nil {
		return nil, errors.New("DATABASE_URL is not a valid Postgres URL, or names a certificate that cannot be read; it is not shown, as it may hold a password")
	}
	return cfg, nil
}

// open connects and checks the schema.
func (a *app) open() (err error) {
	if err := a.connect(); err != nil {
		return err
	}
	a.service, err = operate.Open(a.ctx, a.pool, a.keyring)
	return err
}

// openMessages connects and checks only the outbox's schema.
func (a *app) openMessages() (*operate.Messages, error) {
	if err := a.connect(); err != nil {
		return nil, err
	}
	return operate.OpenMessages(a.ctx, a.pool, a.keyring)
}

func (d *database) close() {
	if d.service != nil {
		d.service.Close()
	}
	if d.pool == nil {
		return
	}
	// pgx can take 15 seconds to close a connection to a silent server, and an alert must not wait for that.
	closed := make(chan struct{})
	go func() {
		d.pool.Close()
		close(closed)
	}()
	select {
	case <-closed:
	case <-time.After(time.Second):
	}
}
