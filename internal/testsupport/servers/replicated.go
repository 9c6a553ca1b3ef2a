package servers

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/payonce/payonce/internal/throwaway"
)

// Replicated is a primary with a synchronous streaming standby. Replication is never relaxed:
// without a standby, commits wait.
//
// Three servers take turns, so that an old primary can stay up while the new one gets a standby.
// Its methods must not be called concurrently.
type Replicated struct {
	servers [3]*Postgres
	primary int // the standby is the next server, and the one after is the old primary
}

// StartReplicated starts a primary and its standby.
func StartReplicated(ctx context.Context) (*Replicated, error) {
	r := &Replicated{}
	if err := r.start(ctx); err != nil {
		r.Stop()
		return nil, err
	}
	return r, nil
}

func (r *Replicated) start(ctx context.Context) (err error) {
	config := PostgresConfig{Settings: map[string]string{
		// A standby goes by its cluster's name. With "*", a running backup would count as one too.
		"cluster_name":                "member",
		"synchronous_standby_names":   "member",
		"wal_keep_size":               "1GB",
		"wal_retrieve_retry_interval": "50ms",
	}}
	if r.servers[0], err = StartPostgres(ctx, config); err != nil {
		return err
	}
	for i := 1; i < len(r.servers); i++ {
		if r.servers[i], err = newPostgres(config); err != nil {
			return err
		}
		p := &r.servers[i].process
		if err := p.makeDir(ctx); err != nil {
			return err
		}
		if p.port, p.reservation, err = reservePort(ctx); err != nil {
			return err
		}
	}
	return r.cloneStandby(ctx)
}

// Primary returns the server that takes writes.
func (r *Replicated) Primary() *Postgres { return r.servers[r.primary] }

func (r *Replicated) standby() *Postgres { return r.servers[(r.primary+1)%len(r.servers)] }

// Addrs returns the host:port of every server that may ever be the primary.
func (r *Replicated) Addrs() (addrs []string) {
	for _, server := range r.servers {
		addrs = append(addrs, server.Addr())
	}
	return addrs
}

// WritableURL connects to the database "postgres" on whichever of the servers takes writes.
func WritableURL(addrs []string) string {
	return postgresURL(strings.Join(addrs, ","), "postgres") + "&target_session_attrs=read-write"
}

// StallStandby stops the standby, so that every commit waits.
func (r *Replicated) StallStandby() { r.standby().Crash() }

// ResumeStandby starts a stalled standby, which catches up.
func (r *Replicated) ResumeStandby(ctx context.Context) error { return r.standby().Restart(ctx) }

// Failover kills the primary and promotes the standby. What a stalled one missed is lost.
func (r *Replicated) Failover(ctx context.Context) error {
	r.Primary().Crash()
	if r.standby().process.running == nil {
		if err := r.ResumeStandby(ctx); err != nil {
			return err
		}
	}
	return r.promote(ctx)
}

// Switchover promotes the standby. The old primary stays up, read-only, and keeps its connections.
func (r *Replicated) Switchover(ctx context.Context) error {
	for _, sql := range []string{"ALTER SYSTEM SET default_transaction_read_only = on", "SELECT pg_reload_conf()"} {
		if err := throwaway.Exec(ctx, r.Primary().URL(), sql); err != nil {
			return fmt.Errorf("make the primary read-only: %w", err)
		}
	}
	return r.promote(ctx)
}

func (r *Replicated) promote(ctx context.Context) error {
	// pg_promote() would hold a snapshot while it waits, and the replay that it waits for can cancel it.
	if err := r.standby().runTool(ctx, "pg_ctl", "promote"); err != nil {
		return fmt.Errorf("promote the standby: %w", err)
	}
	r.primary = (r.primary + 1) % len(r.servers)
	return r.cloneStandby(ctx)
}

// cloneStandby replaces whatever the next server holds with a copy that follows the primary.
func (r *Replicated) cloneStandby(ctx context.Context) error {
	standby := r.standby()
	standby.Crash()
	err := errors.Join(
		os.RemoveAll(filepath.Join(standby.process.dir.Path, "data")),
		standby.runTool(ctx, "pg_basebackup", "--no-sync", "--dbname="+r.Primary().URL(), "--checkpoint=fast", "--write-recovery-conf", "--no-manifest"),
	)
	if err != nil {
		return fmt.Errorf("clone a standby: %w", err)
	}
	return standby.Restart(ctx)
}

// Stop ends the servers and deletes their data. It may be called again.
func (r *Replicated) Stop() {
	for _, server := range r.servers {
		if server != nil {
			server.Stop()
		}
	}
}
