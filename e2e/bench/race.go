package main

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
)

// replayKeys is how many records the replays are spread over.
const replayKeys = 10_000

// race sets the contenders side by side at full load.
type race struct {
	replays bool
	delay   time.Duration
	atLeast float64 // times the textbook's throughput
}

func (c race) run(r *rig, ctx context.Context) (err error) {
	names, postgresAddr := []string{"textbook", "payonce", "payonce-postgres"}, r.postgres.Addr()
	var delayer *child
	if c.delay == 0 {
		names = append([]string{"gin", "fiber"}, names...)
	} else if delayer, postgresAddr, err = r.delayPostgres(ctx, c.delay); err != nil {
		return err
	}
	entrants, err := r.enter(ctx, postgresAddr, names...)
	if err != nil {
		return err
	}
	held := map[*entrant][]time.Duration{}
	for _, e := range entrants {
		if c.replays {
			answered, err := r.seed(ctx, e.api, replayKeys)
			if err != nil {
				return err
			}
			// Otherwise the first replays, or autovacuum, would tidy up after the seeding.
			if err := e.exec(ctx, "VACUUM ANALYZE"); err != nil {
				return err
			}
			e.work = mix(e.api, answered, 100)
		}
		if delayer != nil {
			e.after = func() error {
				var mean time.Duration
				err := delayer.call("Proxy.Held", none{}, &mean)
				held[e] = append(held[e], mean)
				return err
			}
		}
	}
	if err := r.compare(ctx, r.clients, r.round, entrants...); err != nil {
		return err
	}
	if delayer != nil {
		var means []string
		for _, e := range entrants {
			means = append(means, e.name+" "+figure(median(held[e][1:], milliseconds))+" ms") // less the warm-up
		}
		r.report.text("Mean delay inside the proxy under load: %s.", strings.Join(means, "; "))
	}
	r.panels = append(r.panels, newPanel(r.scenario.title, entrants))
	r.report.throughputAtLeast("Throughput with Redis, over the textbook's", entrants, "payonce", "textbook", c.atLeast)
	return nil
}

func (r *rig) single(ctx context.Context) error {
	entrants, err := r.enter(ctx, r.postgres.Addr(), "gin", "fiber", "textbook", "payonce", "payonce-postgres")
	if err != nil {
		return err
	}
	r.report.text("Rounds are half the usual length.")
	if err := r.compare(ctx, 1, r.round/2, entrants...); err != nil {
		return err
	}
	if ratio, ok := over(entrants, "payonce", "textbook", round.p50ms); ok {
		r.report.atMost("p50 with Redis, over the textbook's", ratio, 1.2, "×")
	}
	return nil
}

// enter starts those of the named contenders that -only allows, to be sent new keys.
func (r *rig) enter(ctx context.Context, postgresAddr string, names ...string) (entrants []*entrant, err error) {
	for _, name := range names {
		if r.only != nil && !slices.Contains(r.only, name) {
			continue
		}
		a, err := r.start(ctx, name, postgresAddr)
		if err != nil {
			return nil, err
		}
		entrants = append(entrants, &entrant{api: a, work: newKeys(a)})
	}
	if len(entrants) == 0 {
		return nil, errors.New("-only leaves none of " + strings.Join(names, ", "))
	}
	return entrants, nil
}

// over divides one contender's median by another's, if both ran.
func over(entrants []*entrant, name, baseline string, value func(round) float64) (float64, bool) {
	medians := map[string]float64{}
	for _, e := range entrants {
		medians[e.name] = e.median(value)
	}
	return medians[name] / medians[baseline], medians[name] > 0 && medians[baseline] > 0
}

// delayPostgres starts a proxy, and reports what it adds to a round trip.
func (r *rig) delayPostgres(ctx context.Context, by time.Duration) (delayer *child, addr string, err error) {
	if delayer, err = r.spawn(ctx); err != nil {
		return nil, "", err
	}
	if err := delayer.call("Proxy.Start", Delay{r.postgres.Addr(), by}, &addr); err != nil {
		return nil, "", err
	}
	direct, err := ping(ctx, r.postgres.URL())
	if err != nil {
		return nil, "", err
	}
	delayed, err := ping(ctx, strings.Replace(r.postgres.URL(), r.postgres.Addr(), addr, 1))
	if err != nil {
		return nil, "", err
	}
	r.report.text("When idle, the proxy adds %s ms to a round trip.", figure(delayed-direct))
	return delayer, addr, nil
}

// ping returns the median round trip in milliseconds.
func ping(ctx context.Context, url string) (float64, error) {
	var trips []time.Duration
	err := withConn(ctx, url, func(conn *pgx.Conn) error {
		for range 101 {
			start := time.Now()
			if err := conn.Ping(ctx); err != nil {
				return err
			}
			trips = append(trips, time.Since(start))
		}
		return nil
	})
	return median(trips, milliseconds), err
}
