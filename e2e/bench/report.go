package main

import (
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
)

// report writes Markdown as the run goes.
type report struct {
	out      io.Writer
	title    string
	verdicts [][]string
}

func (r *report) heading(title string) {
	r.title = title
	r.text("### %s", title)
}

func (r *report) text(format string, args ...any) { fmt.Fprintf(r.out, format+"\n\n", args...) }

// table aligns all columns but the first to the right.
func (r *report) table(header []string, rows [][]string) {
	line := func(cells []string) { fmt.Fprintf(r.out, "| %s |\n", strings.Join(cells, " | ")) }
	line(header)
	fmt.Fprintf(r.out, "| --- |%s\n", strings.Repeat(" ---: |", len(header)-1))
	for _, row := range rows {
		line(row)
	}
	fmt.Fprintln(r.out)
}

func (r *report) atLeast(what string, ratio, target float64) {
	r.verdict(what, ratio, fmt.Sprint("at least ", target), "×", ratio >= target)
}

// throughputAtLeast holds one contender against another, if both ran.
func (r *report) throughputAtLeast(what string, entrants []*entrant, name, baseline string, target float64) {
	if ratio, ok := over(entrants, name, baseline, round.throughput); ok {
		r.atLeast(what, ratio, target)
	}
}

func (r *report) atMost(what string, measured, target float64, unit string) {
	r.verdict(what, measured, fmt.Sprint("at most ", target), unit, measured <= target)
}

func (r *report) verdict(what string, measured float64, target, unit string, met bool) {
	result := "**unmet**"
	if met {
		result = "met"
	}
	r.text("%s: %s (target: %s): %s.", what, figure(measured)+unit, target+unit, result)
	r.verdicts = append(r.verdicts, []string{r.title + ". " + what, figure(measured) + unit, target + unit, result})
}

func (r *report) summary() {
	if len(r.verdicts) > 0 {
		r.heading("Targets")
		r.table([]string{"", "Measured", "Target", "Result"}, r.verdicts)
	}
}

type column struct {
	name  string
	value func(round) float64
}

func (r *report) comparison(entrants []*entrant) {
	r.medians("", entrants, []column{
		{"Requests/s", round.throughput}, {"p50 ms", round.p50ms}, {"p99 ms", round.p99ms},
		{"Postgres trips/request", round.postgresTrips},
		{"Statements/request", perRequest(func(u usage) int64 { return u.Statements })},
		{"Redis trips/request", perRequest(func(u usage) int64 { return u.RedisTrips })},
		{"Commits/request", perRequest(func(u usage) int64 { return u.commits })},
		{"Allocations/request", perRequest(func(u usage) uint64 { return u.Allocs })},
	})
	r.medians("Per request", entrants, []column{
		{"API CPU µs", perRequest(func(u usage) int64 { return u.CPU.Microseconds() })},
		{"Postgres CPU µs", perRequest(func(u usage) float64 { return u.postgresCPU * 1e6 })},
		{"Redis CPU µs", perRequest(func(u usage) float64 { return u.redisCPU * 1e6 })},
		{"Load CPU µs", perRequest(func(u usage) float64 { return u.loadCPU * 1e6 })},
		{"Bytes allocated", perRequest(func(u usage) uint64 { return u.AllocBytes })},
		{"WAL bytes", perRequest(func(u usage) int64 { return u.walBytes })},
	})
	var ranges []string
	for _, e := range entrants {
		rates := sortedValues(e.rounds, round.throughput)
		ranges = append(ranges, fmt.Sprintf("%s %s–%s", e.name, figure(rates[0]), figure(rates[len(rates)-1])))
	}
	r.text("Requests/s in the slowest and fastest rounds: %s.", strings.Join(ranges, "; "))
}

func (r *report) medians(corner string, entrants []*entrant, columns []column) {
	header := []string{corner}
	for _, c := range columns {
		header = append(header, c.name)
	}
	var rows [][]string
	for _, e := range entrants {
		row := []string{e.label}
		for _, c := range columns {
			row = append(row, figure(e.median(c.value)))
		}
		rows = append(rows, row)
	}
	r.table(header, rows)
}

// figure writes about three significant digits, or a whole number with its thousands marked.
func figure(n float64) string {
	switch {
	case math.IsNaN(n) || math.IsInf(n, 0):
		return "n/a"
	case n < 0:
		return "-" + figure(-n)
	case n < 0.0005:
		return "0"
	case n < 1:
		return strconv.FormatFloat(n, 'f', 3, 64)
	case n < 10:
		return strconv.FormatFloat(n, 'f', 2, 64)
	case n < 100:
		return strconv.FormatFloat(n, 'f', 1, 64)
	}
	digits := strconv.FormatFloat(n, 'f', 0, 64)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}
