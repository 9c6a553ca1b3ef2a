package faults

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestASeedFixesAPlanThatDealsEveryKindEqually(t *testing.T) {
	t.Parallel()
	kinds := []Kind{{Name: "a", Longest: time.Second}, {Name: "b", Shortest: time.Second, Longest: time.Second}, {Name: "c"}}
	plan := Plan(7, kinds, 30, 1000)
	require.Equal(t, plan, Plan(7, kinds, 30, 1000))
	require.NotEqual(t, plan, Plan(8, kinds, 30, 1000))
	dealt := map[string]int{}
	for _, f := range plan {
		dealt[f.Kind.Name]++
		require.Less(t, f.At, 1000)
		require.True(t, f.Kind.Shortest <= f.Lasts && f.Lasts <= f.Kind.Longest)
	}
	require.Equal(t, map[string]int{"a": 10, "b": 10, "c": 10}, dealt)
}

func TestFaultsOnOneTargetTakeTurnsAndAreTallied(t *testing.T) {
	t.Parallel()
	var busy atomic.Bool
	kind := Kind{Name: "a", Target: "t", Inject: func(ctx context.Context, f Fault) (int, error) {
		if busy.Swap(true) {
			return 0, errors.New("two at once")
		}
		defer busy.Store(false)
		f.wait(ctx)
		return f.Roll, nil
	}}
	injector := Injector{Progress: func() int { return 0 }}
	require.NoError(t, injector.Run(t.Context(), []Fault{
		{Kind: kind, Lasts: 20 * time.Millisecond, Roll: 4}, {Kind: kind, Node: 1}, {Kind: kind, Roll: 1},
	}))
	tallies := injector.Tallies()
	require.Equal(t, map[string]Tally{"a": {Injected: 3, Bit: 2, Hits: 5, Took: Total(tallies).Took}}, tallies)
}
