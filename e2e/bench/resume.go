package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/payonce/payonce/encryption"
	"github.com/payonce/payonce/internal/private"
	"github.com/payonce/payonce/internal/schedule"
	"github.com/payonce/payonce/middleware"
	"github.com/payonce/payonce/records"
	"github.com/payonce/payonce/resume"
)

const recordedRoute = "POST " + route

// payonceResuming has a resumer too, since its searches are part of the cost.
func (s *service) payonceResuming(ctx context.Context) (serveFunc, error) {
	key := make([]byte, 32)
	_, _ = rand.Read(key) // never fails
	keyring, err := encryption.NewKeyring(key)
	if err != nil {
		return nil, err
	}
	serve, err := s.payonce(ctx, keyring, middleware.Config{Locker: s.locker(), Rerun: true, Resume: true})
	if err != nil {
		return nil, err
	}
	_, err = resume.Start(s.store, s.router, resume.Config{Routes: []string{recordedRoute}})
	return serve, err
}

func (r *rig) resuming(ctx context.Context) error {
	entrants, err := r.enter(ctx, r.postgres.Addr(), "textbook", "payonce", "payonce-resume")
	if err != nil {
		return err
	}
	if err := r.compare(ctx, r.clients, r.round, entrants...); err != nil {
		return err
	}
	for _, pair := range [][2]string{{"payonce", "textbook"}, {"payonce-resume", "textbook"}, {"payonce-resume", "payonce"}} {
		if ratio, ok := over(entrants, pair[0], pair[1], round.throughput); ok {
			r.report.text("Throughput of %s over that of %s: %s×.", pair[0], pair[1], figure(ratio))
		}
	}
	return nil
}

// Each table has the same unfinished records, of which some are due and the rest are pausing.
const unfinishedRecords, dueRecords, searchesPerRound = 1000, 100, 20

// unfinishSQL turns records from all over the table into ones that are half done, with a saved request.
const unfinishSQL = `
WITH chosen AS (
	SELECT key_hash, row_number() OVER () AS n FROM (SELECT key_hash FROM payonce.idempotency_records ORDER BY key_hash LIMIT %d) first
), unfinished AS (
	UPDATE payonce.idempotency_records r SET
		state = 'released', effect = true, expires_at = NULL, rerun_until = now() + interval '1 day',
		updated_at = now() + CASE WHEN n <= %d THEN interval '-1 hour' ELSE interval '1 day' END
	FROM chosen WHERE r.key_hash = chosen.key_hash
	RETURNING r.key_hash, created_at, response
)
INSERT INTO payonce.idempotency_resumes (key_hash, record_created_at, request) SELECT * FROM unfinished`

// searcher times the search for due records in one table.
type searcher struct {
	*api
	store *records.Store
	close func()
	took  []time.Duration
}

func (r *rig) due(ctx context.Context) error {
	_, err := r.compareSearches(ctx, r.records/10, r.records)
	return err
}

// compareSearches returns the rows that a search read in each table.
func (r *rig) compareSearches(ctx context.Context, small, large int) (read [2]float64, err error) {
	var searchers [2]*searcher
	for i, finished := range []int{small, large} {
		if searchers[i], err = r.newSearcher(ctx, finished); err != nil {
			return read, err
		}
	}
	if _, err := r.admin.Exec(ctx, "CHECKPOINT"); err != nil {
		return read, err
	}
	searches := r.rounds * searchesPerRound
	for n := range 2 * searches {
		if err := searchers[n%2].search(ctx); err != nil {
			return read, err
		}
	}

	var rows [][]string
	for i, s := range searchers {
		s.close()
		var scanned, indexed float64
		if err := s.reads(ctx, &scanned, &indexed); err != nil {
			return read, err
		}
		read[i] = (scanned + indexed) / float64(searches)
		rows = append(rows, []string{s.label, figure(median(s.took, milliseconds)), figure(read[i])})
	}
	r.report.text("Each table also has %s unfinished records, of which %d are due. The two are searched in turn, %d times each.",
		figure(unfinishedRecords), dueRecords, searches)
	r.report.table([]string{"Per search", "Median ms", "Records and index entries read"}, rows)
	r.report.atMost("Time over that in a table a tenth the size", median(searchers[1].took, milliseconds)/median(searchers[0].took, milliseconds), 1.2, "×")
	return read, nil
}

func (r *rig) newSearcher(ctx context.Context, finished int) (*searcher, error) {
	e, err := r.filled(ctx, "due", finished+unfinishedRecords, 0)
	if err != nil {
		return nil, err
	}
	e.label = figure(float64(finished)) + " finished records"
	if err := e.exec(ctx, fmt.Sprintf(unfinishSQL, unfinishedRecords, dueRecords)); err != nil {
		return nil, err
	}
	// So that only the searches are counted, the statistics are reset once the backends have reported theirs.
	if err := e.reads(ctx, nil, nil); err != nil {
		return nil, err
	}
	if err := e.exec(ctx, "SELECT pg_stat_reset()"); err != nil {
		return nil, err
	}
	pool, err := pgxpool.New(ctx, e.databaseURL)
	if err != nil {
		return nil, err
	}
	r.cleanups = append(r.cleanups, pool.Close)
	store, err := records.Open(ctx, pool, records.Config{PruneInterval: -1})
	if err != nil {
		return nil, err
	}
	r.cleanups = append(r.cleanups, store.Close)
	return &searcher{api: e.api, store: store, close: func() { store.Close(); pool.Close() }}, nil
}

func (s *searcher) search(ctx context.Context) error {
	start := time.Now()
	due, err := private.Of(s.store).Due(ctx, schedule.Query{Resume: []string{recordedRoute}, Backoff: 2 * time.Second})
	s.took = append(s.took, time.Since(start))
	if err == nil && len(due) != dueRecords {
		err = fmt.Errorf("%s: the search found %d due records, and should have found %d", s.label, len(due), dueRecords)
	}
	return err
}
