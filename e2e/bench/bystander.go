package main

import (
	"slices"
	"strconv"
	"time"
)

// bystanderTimes is how work that has no part in an overload fared, before it and during it.
type bystanderTimes struct {
	quiet, loaded []time.Duration
	refused       int
}

var bystanderColumns = []string{"Quiet p50 ms", "p50 ms", "p99 ms", "Refused"}

func percentileMS(latencies []time.Duration, percent int) float64 {
	return milliseconds(percentile(slices.Sorted(slices.Values(latencies)), percent))
}

func (b bystanderTimes) cells() []string {
	return []string{
		figure(percentileMS(b.quiet, 50)), figure(percentileMS(b.loaded, 50)), figure(percentileMS(b.loaded, 99)), count(b.refused),
	}
}

func (b bystanderTimes) judge(r *report, name string) {
	r.atMost(name+": p50 over the quiet one", percentileMS(b.loaded, 50)/percentileMS(b.quiet, 50), 3, "×")
	r.atMost(name+": refused", float64(b.refused), 0, "")
}

// count writes a whole number as one, which figure does only from 100.
func count[N int | int64](n N) string {
	if n < 100 {
		return strconv.Itoa(int(n))
	}
	return figure(float64(n))
}
