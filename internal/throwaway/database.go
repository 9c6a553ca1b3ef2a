package throwaway

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/payonce/payonce/internal/db"
)

const (
	insufficientPrivilege = "42501"
	objectInUse           = "55006"
)

// Database is a database with a random name, made for one user.
type Database struct {
	name    string
	config  *pgxpool.Config
	admin   *admin // shared with its clones
	isClone bool
}

// CreateDatabase makes an empty database on the server that serverURL connects to, and touches no
// other. The role needs CREATEDB.
func CreateDatabase(ctx context.Context, serverURL string) (*Database, error) {
	d, err := newDatabase(&admin{url: serverURL})
	if err != nil {
		return nil, err
	}
	// Unlike template1, template0 is always empty and has no sessions.
	err = d.admin.withConn(ctx, func(ctx context.Context, conn *pgx.Conn) error { return d.create(ctx, conn, "template0") })
	if err != nil {
		return nil, fmt.Errorf("create a database: %w", err)
	}
	return d, nil
}

// newDatabase names a database that does not exist yet.
func newDatabase(server *admin) (*Database, error) {
	name := "payonce_" + strings.ToLower(rand.Text())
	databaseURL, err := withDatabase(server.url, name)
	if err != nil {
		return nil, err
	}
	config, err := parse(databaseURL)
	if err != nil {
		return nil, err
	}
	// If an odd string has swallowed the name, the test would write to someone's own database.
	if config.ConnConfig.Database != name {
		return nil, errMalformed
	}
	return &Database{name: name, admin: server, config: config}, nil
}

// copyFilesSQL chooses how to copy a template. Copying whole files takes half the time of the default,
// but it forces two checkpoints, which cost more than that unless fsync is off. Postgres 14 offers no choice.
const copyFilesSQL = `SELECT current_setting('fsync') = 'off' AND current_setting('server_version_num')::int >= 150000`

func (d *Database) create(ctx context.Context, conn *pgx.Conn, template string) error {
	sql := "CREATE DATABASE " + d.name + " TEMPLATE " + template
	var copyFiles bool
	if err := conn.QueryRow(ctx, copyFilesSQL).Scan(&copyFiles); err != nil {
		return err
	}
	if copyFiles {
		sql += " STRATEGY FILE_COPY"
	}
	// The server would finish a statement that we gave up on, and nobody would drop its database.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), statementTimeout)
	defer cancel()
	_, err := conn.Exec(ctx, sql)
	switch db.Code(err) {
	case insufficientPrivilege:
		role := pgx.Identifier{conn.Config().User}.Sanitize()
		return fmt.Errorf("each test needs a database of its own; have a superuser run ALTER ROLE %s CREATEDB: %w", role, err)
	case objectInUse:
		return fmt.Errorf("close every connection to the original first: %w", err)
	}
	return err
}

// Name returns the database's name, which needs no quoting in SQL.
func (d *Database) Name() string { return d.name }

// URL connects to the database. It has the form that the server's URL had.
func (d *Database) URL() string { return d.config.ConnString() }

// Config returns a new copy of the parsed URL.
func (d *Database) Config() *pgxpool.Config { return d.config.Copy() }

// Clone copies the database and its settings. Nothing may be connected to it.
func (d *Database) Clone(ctx context.Context) (*Database, error) {
	clone, err := newDatabase(d.admin)
	if err != nil {
		return nil, err
	}
	clone.isClone = true
	d.admin.keepConns()
	created := false
	err = d.admin.withConn(ctx, func(ctx context.Context, conn *pgx.Conn) error {
		if err := d.awaitSessions(ctx, conn, countSessionsSQL); err != nil {
			return err
		}
		if err := clone.create(ctx, conn, d.name); err != nil {
			return err
		}
		created = true
		return copySettings(ctx, conn, d.name, clone.name)
	})
	if err == nil {
		return clone, nil
	}
	if created {
		err = errors.Join(err, clone.Drop(context.WithoutCancel(ctx)))
	}
	return nil, fmt.Errorf("clone database %s: %w", d.name, err)
}

// Drop drops the database, ending any session in it. It may be called again.
func (d *Database) Drop(ctx context.Context) error {
	if !d.isClone {
		defer d.admin.close(ctx)
	}
	err := d.admin.withConn(ctx, func(ctx context.Context, conn *pgx.Conn) error {
		if err := d.awaitSessions(ctx, conn, endSessionsSQL); err != nil {
			return err
		}
		_, err := conn.Exec(ctx, "DROP DATABASE IF EXISTS "+d.name+" WITH (FORCE)")
		if db.Code(err) == insufficientPrivilege {
			// FORCE may refuse an ordinary role because of an autovacuum worker, which a plain DROP ends.
			_, err = conn.Exec(ctx, "DROP DATABASE IF EXISTS "+d.name)
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("drop database %s: %w", d.name, err)
	}
	return nil
}

// The function is what the view pg_stat_activity reads, without the joins that a new session is slow to plan.
const (
	sessionsSQL      = ` FROM pg_stat_get_activity(NULL) WHERE datid = (SELECT oid FROM pg_database WHERE datname = $1) AND backend_type = 'client backend'`
	countSessionsSQL = `SELECT count(*)` + sessionsSQL
	endSessionsSQL   = `SELECT count(pg_terminate_backend(pid))` + sessionsSQL
)

// awaitSessions gives sessions that are ending a moment to go. CREATE and DROP DATABASE would wait for
// them too, but they look only every 100 ms, which is longer than all the rest of their work.
func (d *Database) awaitSessions(ctx context.Context, conn *pgx.Conn, countSQL string) error {
	for range 50 {
		var sessions int
		err := conn.QueryRow(ctx, countSQL, d.name).Scan(&sessions)
		if db.Code(err) == insufficientPrivilege {
			return nil // the statement that follows has the last word
		}
		if err != nil || sessions == 0 {
			return err
		}
		time.Sleep(2 * time.Millisecond)
	}
	return nil
}
