package main

import (
	"cmp"
	"context"
	"fmt"
	"html"
	"log/slog"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/payonce/payonce/console"
	"github.com/payonce/payonce/internal/db"
)

const (
	// consoleBacklog is how many there are of each kind of unfinished work.
	consoleBacklog = 300
	// maxGrowth is how much more a page may cost in a database of ten times the size.
	maxGrowth = 2
	// maxRequests bounds how often a quick page is timed in each database.
	maxRequests = 200
)

func (r *rig) console(ctx context.Context) (err error) {
	var sites [2]*site
	for i, records := range []int{r.records / 10, r.records} {
		if sites[i], err = r.newSite(ctx, records, consoleBacklog); err != nil {
			return err
		}
	}
	if _, err := r.admin.Exec(ctx, "CHECKPOINT"); err != nil {
		return err
	}
	r.report.text("The databases have %s and %s finished records, and %s and %s each of done events, payments and payouts. "+
		"Both have %d of each kind of unfinished work.", figure(float64(r.records/10)), figure(float64(r.records)),
		figure(float64(othersFor(r.records/10))), figure(float64(othersFor(r.records))), consoleBacklog)
	return r.comparePages(ctx, sites, consolePages(r.records/10))
}

// pageCost is what one page costs in the smaller database and in the larger.
type pageCost struct {
	consolePage
	ms, blocks [2]float64
}

func (c pageCost) slower() float64 { return c.ms[1] / c.ms[0] }

// heavier takes a page that reads nothing as one that reads a block.
func (c pageCost) heavier() float64 { return max(c.blocks[1], 1) / max(c.blocks[0], 1) }

func (r *rig) comparePages(ctx context.Context, sites [2]*site, pages []consolePage) error {
	var costs []pageCost
	var rows [][]string
	var grown []string
	for _, page := range pages {
		c, err := r.measurePage(ctx, sites, page)
		if err != nil {
			return fmt.Errorf("%v: %w", page, err)
		}
		costs = append(costs, c)
		rows = append(rows, []string{page.String(),
			figure(c.ms[0]), figure(c.ms[1]), figure(c.slower()), figure(c.blocks[0]), figure(c.blocks[1]), figure(c.heavier())})
		if c.slower() > maxGrowth || c.heavier() > maxGrowth {
			grown = append(grown, page.String())
		}
	}
	r.report.text("Each of %d pages is requested from the two in turn, at least %d times. "+
		"Blocks are those of tables and indexes, cached or not.", len(pages), 2*r.rounds)
	r.report.table([]string{"Page", "Small: median ms", "Large: median ms", "Ratio", "Small: blocks", "Large: blocks", "Ratio"}, rows)
	r.report.text("The median page takes %s× the time, and reads %s× the blocks.", figure(median(costs, pageCost.slower)), figure(median(costs, pageCost.heavier)))
	if len(grown) > 0 {
		r.report.text("**These grow with the database:** %s.", strings.Join(grown, "; "))
	}
	r.report.atMost("The worst page's time, over that at a tenth the size", slices.Max(sortedValues(costs, pageCost.slower)), maxGrowth, "×")
	r.report.atMost("The worst page's blocks, over the same", slices.Max(sortedValues(costs, pageCost.heavier)), maxGrowth, "×")
	return nil
}

func (r *rig) measurePage(ctx context.Context, sites [2]*site, page consolePage) (c pageCost, err error) {
	c.consolePage = page
	var pages [2]consolePage
	var rows [2]int
	for i, s := range sites {
		if pages[i], err = s.follow(ctx, page); err != nil {
			return c, err
		}
		body, err := s.get(ctx, pages[i]) // warms the caches up
		if err != nil {
			return c, err
		}
		rows[i] = strings.Count(body, "<tr")
	}
	// The larger database must not look cheap by showing less.
	if rows[1] < rows[0] {
		return c, fmt.Errorf("it has %d rows in the smaller database, and only %d in the larger", rows[0], rows[1])
	}
	var took [2][]time.Duration
	// A busy machine disturbs a quick page most, so those get more requests.
	for n, began := 0, time.Now(); n < 2*r.rounds || (n < maxRequests && time.Since(began) < r.round/2); n++ {
		for _, i := range []int{n % 2, 1 - n%2} {
			start := time.Now()
			if _, err := sites[i].get(ctx, pages[i]); err != nil {
				return c, err
			}
			took[i] = append(took[i], time.Since(start))
		}
	}
	for i, s := range sites {
		c.ms[i] = median(took[i], milliseconds)
		if c.blocks[i], err = s.blocksOf(ctx, pages[i]); err != nil {
			return c, err
		}
	}
	return c, nil
}

// site is a console on a database of its own. It serves one request at a time.
type site struct {
	handler http.Handler

	mu    sync.Mutex
	conns []*pgx.Conn
}

func (r *rig) newSite(ctx context.Context, records, backlog int) (*site, error) {
	url, err := r.fillForConsole(ctx, records, backlog)
	if err != nil {
		return nil, err
	}
	cfg, err := pgxpool.ParseConfig(url)
	if err != nil {
		return nil, err
	}
	s := &site{}
	// The console copies this with the rest of the settings, and so shows us its own connections.
	cfg.AfterConnect = func(_ context.Context, conn *pgx.Conn) error {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.conns = append(s.conns, conn)
		return nil
	}
	pool, err := pgxpool.NewWithConfig(ctx, cfg)
	if err != nil {
		return nil, err
	}
	r.cleanups = append(r.cleanups, pool.Close)
	c, err := console.New(ctx, console.Config{
		Pool:      pool,
		Authorize: func(*http.Request) (string, console.Role) { return "operator", console.Act },
		Logger:    slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn})),
	})
	if err != nil {
		return nil, err
	}
	r.cleanups = append(r.cleanups, c.Close)
	s.handler = c
	return s, nil
}

// get fails unless the answer is the one that the page must get.
func (s *site) get(ctx context.Context, page consolePage) (body string, err error) {
	w := httptest.NewRecorder()
	s.handler.ServeHTTP(w, httptest.NewRequestWithContext(ctx, http.MethodGet, "/"+page.address, nil))
	body = w.Header().Get("Location") + w.Body.String()
	if want := cmp.Or(page.status, http.StatusOK); w.Code != want {
		return "", fmt.Errorf("got status %d, want %d", w.Code, want)
	}
	if !strings.Contains(body, page.shows) {
		return "", fmt.Errorf("it does not show %q", page.shows)
	}
	return body, nil
}

// follow gives a page the address behind its link. Cursors and versions differ between databases.
func (s *site) follow(ctx context.Context, page consolePage) (consolePage, error) {
	if page.link == "" {
		return page, nil
	}
	body, err := s.get(ctx, consolePage{address: page.address})
	if err != nil {
		return page, err
	}
	found := regexp.MustCompile(`href="([^"]*)"[^<>]*>` + regexp.QuoteMeta(page.link)).FindStringSubmatch(body)
	if found == nil {
		return page, fmt.Errorf("there is no link %q", page.link)
	}
	page.address, page.link = html.UnescapeString(found[1]), ""
	return page, nil
}

// blocksOf counts the blocks that one request reads, which no other load on the machine changes.
func (s *site) blocksOf(ctx context.Context, page consolePage) (float64, error) {
	before, err := s.blocks(ctx)
	if err != nil {
		return 0, err
	}
	if _, err := s.get(ctx, page); err != nil {
		return 0, err
	}
	after, err := s.blocks(ctx)
	return after - before, err
}

const blocksSQL = `SELECT sum(pg_stat_get_blocks_fetched(oid))::float8 FROM pg_class WHERE relnamespace = 'payonce'::regnamespace`

// blocks borrows the console's idle connections, because a backend holds its statistics back unless it
// is itself told to report them. Postgres 14 cannot be told, and gives NaN.
func (s *site) blocks(ctx context.Context) (n float64, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	const undefinedFunction = "42883"
	for _, conn := range s.conns {
		_, err := conn.Exec(ctx, "SELECT pg_stat_force_next_flush()")
		if db.Code(err) == undefinedFunction {
			return math.NaN(), nil
		}
		if err != nil {
			return 0, err
		}
	}
	err = s.conns[0].QueryRow(ctx, blocksSQL).Scan(&n)
	return n, err
}
