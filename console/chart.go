package console

import (
	"cmp"
	"slices"
	"time"

	"github.com/payonce/payonce/records"
)

const (
	// chartWidth is that of the bars' viewBox.
	chartWidth = 1000
	maxBars    = 12
)

// chartAges include the age at which a half-done record needs a person, and the default RerunWindow.
func chartAges() []time.Duration {
	return []time.Duration{15 * time.Minute, time.Hour, 6 * time.Hour, 24 * time.Hour}
}

// chart is the backlog: a bar for each route, split by age. It is a table too, so it can be read out.
type chart struct {
	Ages []string
	Bars []bar
}

type bar struct {
	Route    link
	Total    int
	Segments []segment
}

type segment struct {
	Count    int
	X, Width float64
	Href     string
}

func chartOf(routes []records.RouteCount, now time.Time) chart {
	c := chart{Ages: []string{"Under 15 min", "To 1 hour", "To 6 hours", "To 1 day", "Older"}}
	ages := chartAges()
	ago := func(group int) string {
		if group < 0 || group == len(ages) {
			return ""
		}
		return now.Add(-ages[group]).UTC().Format(fieldTime)
	}
	for _, route := range routes {
		b := bar{Route: link{Text: route.Route, Href: address("records", "route", route.Route)}}
		for group, n := range route.ByAge {
			href := address("records", "route", route.Route, "since", ago(group), "before", ago(group-1))
			b.Segments, b.Total = append(b.Segments, segment{Count: int(n), Href: href}), b.Total+int(n)
		}
		c.Bars = append(c.Bars, b)
	}
	slices.SortStableFunc(c.Bars, func(a, b bar) int { return cmp.Compare(b.Total, a.Total) })
	if len(c.Bars) > maxBars {
		c.Bars = append(c.Bars[:maxBars-1], sumOf(c.Bars[maxBars-1:]))
	}
	c.scale()
	return c
}

func sumOf(bars []bar) bar {
	sum := bar{Route: link{Text: plural(len(bars), "other route"), Href: "records"}, Segments: make([]segment, len(bars[0].Segments))}
	for _, b := range bars {
		sum.Total += b.Total
		for group, s := range b.Segments {
			sum.Segments[group].Count += s.Count
		}
	}
	return sum
}

// scale gives all bars one scale, but keeps a single record visible beside thousands.
func (c chart) scale() {
	const thinnest = 8
	longest := 0
	for _, b := range c.Bars {
		longest = max(longest, b.Total)
	}
	room := float64(chartWidth - thinnest*len(c.Ages))
	for _, b := range c.Bars {
		x := 0.0
		for i := range b.Segments {
			s := &b.Segments[i]
			if s.Count > 0 {
				s.X, s.Width = x, max(thinnest, room*float64(s.Count)/float64(longest))
				x += s.Width
			}
		}
	}
}
