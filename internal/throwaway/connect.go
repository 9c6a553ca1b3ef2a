package throwaway

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

const (
	connectTimeout = 30 * time.Second
	// statementTimeout leaves room for a checkpoint on a busy machine.
	statementTimeout = 2 * time.Minute
)

// errMalformed stands in for the parsers' errors, which can repeat the password.
var errMalformed = errors.New(`not a valid connection string: write postgres://user:password@host:5432/database, ` +
	`with special characters percent-encoded, or "host=... user=... password='...'"`)

// Exec runs a statement on a connection of its own.
func Exec(ctx context.Context, connString, sql string) error {
	server := &admin{url: connString}
	return server.withConn(ctx, func(ctx context.Context, conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, sql)
		return err
	})
}

func connect(ctx context.Context, connString string) (*pgx.Conn, error) {
	config, err := parse(connString)
	if err != nil {
		return nil, err
	}
	if config.ConnConfig.ConnectTimeout == 0 {
		config.ConnConfig.ConnectTimeout = connectTimeout
	}
	// Prepared statements can fail behind a pooler.
	config.ConnConfig.DefaultQueryExecMode = pgx.QueryExecModeExec
	conn, err := pgx.ConnectConfig(ctx, config.ConnConfig)
	if err != nil {
		return nil, fmt.Errorf("cannot connect to Postgres; check that it is running, and the address, role and password: %w", err)
	}
	return conn, nil
}

// parse uses the pool's parser, since pgx's own would send pool settings to the server.
func parse(connString string) (*pgxpool.Config, error) {
	config, err := pgxpool.ParseConfig(connString)
	if err == nil && !misread(config.ConnConfig) {
		return config, nil
	}
	if missing, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, fmt.Errorf("read a file that the connection string names: %w", missing)
	}
	return nil, errMalformed
}

// misread reports whether part of a password may have been taken for something that an error would repeat:
// for a host, after an @ that is not encoded, or for a setting's name, in a URL with another scheme.
func misread(config *pgx.ConnConfig) bool {
	for name := range config.RuntimeParams {
		if strings.ContainsAny(name, ":@") {
			return true
		}
	}
	return !strings.HasPrefix(config.Host, "/") && strings.Index(config.Host, "@") > 0
}

var emptyLastValue = regexp.MustCompile(`(^|\s)\w+\s*=\s*$`)

// withDatabase points a connection string, in either of its forms, at another database.
func withDatabase(connString, name string) (string, error) {
	if !strings.HasPrefix(connString, "postgres://") && !strings.HasPrefix(connString, "postgresql://") {
		// An empty last value, as in "password=", would take what follows for its own.
		if emptyLastValue.MatchString(connString) {
			connString += "''"
		}
		return connString + " dbname=" + name, nil
	}
	parsed, err := url.Parse(connString)
	// An @ in the path is the end of a password whose slash is not encoded.
	if err != nil || strings.Contains(parsed.EscapedPath(), "@") {
		return "", errMalformed
	}
	parsed.Path, parsed.RawPath = "/"+name, ""
	if query := parsed.Query(); query.Has("dbname") || query.Has("database") {
		query.Del("dbname")
		query.Del("database")
		parsed.RawQuery = strings.ReplaceAll(query.Encode(), "+", "%20")
	}
	return parsed.String(), nil
}
