package lock_test

import (
	"crypto/rand"
	"fmt"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payonce/payonce/internal/batch"
	"github.com/payonce/payonce/internal/private"
	"github.com/payonce/payonce/internal/testsupport/apitest"
	"github.com/payonce/payonce/lock"
)

var lasting = lock.Options{TTL: time.Hour}

func obtain(t *testing.T, locker *lock.Redis, name string) *lock.Lock {
	t.Helper()
	held, err := locker.Obtain(t.Context(), name, lasting)
	require.NoError(t, err)
	return held
}

func TestCloseWaitsForReleasesInTheBackground(t *testing.T) {
	t.Parallel()
	locker, other, prefix := shared(t), shared(t), rand.Text()
	var locks []*lock.Lock
	for i := range batch.MaxRows + 10 {
		locks = append(locks, obtain(t, locker, fmt.Sprint(prefix, i)))
	}
	for _, held := range locks {
		private.Of(held).ReleaseInBackground()
		assert.False(t, held.Held())
	}
	locker.Close()
	for i := range locks {
		obtain(t, other, fmt.Sprint(prefix, i)).Release()
	}
}

func TestAReleaseInTheBackgroundFreesOnlyItsOwnLock(t *testing.T) {
	t.Parallel()
	locker, _, direct := proxied(t, redis.Options{})
	held := obtain(t, locker, "k")
	require.NoError(t, direct.Set(t.Context(), "payonce:k", "the next holder", 0).Err())
	private.Of(held).ReleaseInBackground()
	locker.Close()
	assert.Equal(t, "the next holder", direct.Get(t.Context(), "payonce:k").Val())
}

func TestAReleaseInTheBackgroundIsMadeUpForAfterAnOutage(t *testing.T) {
	t.Parallel()
	locker, proxy, direct := proxied(t, redis.Options{})
	held := obtain(t, locker, "k")
	proxy.Cut()
	private.Of(held).ReleaseInBackground()
	apitest.Eventually(t, "the release to fail", func() bool { return lock.IsDown(locker) })
	proxy.Heal()
	apitest.Eventually(t, "the lock to be freed", func() bool { return direct.Exists(t.Context(), "payonce:k").Val() == 0 })
}
