package payoncetest

import (
	"context"
	"sync"

	"github.com/redis/go-redis/v9"

	"github.com/payonce/payonce/lock"
)

// newLocker returns a locker that keeps its locks in memory. Each process has its own, since a successor
// starts only once the locks of a crashed or frozen process would have run out.
func newLocker() (_ *lock.Redis, stop func()) {
	client := redis.NewClient(&redis.Options{})
	client.AddHook(&memoryLocks{holders: map[any]any{}})
	// The time-out is for a busy machine, on which even memory may be slow.
	locker := lock.NewRedis(client, lock.Config{Timeout: patience})
	return locker, func() {
		locker.Close()
		_ = client.Close()
	}
}

// memoryLocks answers redislock's scripts in place of a server. The client never dials.
type memoryLocks struct {
	mu      sync.Mutex
	holders map[any]any // tokens by the names of their locks
}

func (m *memoryLocks) DialHook(redis.DialHook) redis.DialHook { return nil }

func (m *memoryLocks) ProcessHook(next redis.ProcessHook) redis.ProcessHook { return next }

func (m *memoryLocks) ProcessPipelineHook(redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return func(_ context.Context, cmds []redis.Cmder) error {
		m.mu.Lock()
		defer m.mu.Unlock()
		for _, cmd := range cmds {
			m.run(cmd.(*redis.Cmd))
		}
		return nil
	}
}

// run gets "EVALSHA script 1 name token", and knows the script by how many arguments follow.
func (m *memoryLocks) run(cmd *redis.Cmd) {
	const release, obtain = 0, 2 // a refresh has 1
	name, token, script := cmd.Args()[3], cmd.Args()[4], len(cmd.Args())-5
	if _, held := m.holders[name]; !held && script == obtain {
		m.holders[name] = token
	}
	if m.holders[name] != token {
		cmd.SetErr(redis.Nil)
		return
	}
	if script == release {
		delete(m.holders, name)
	}
	cmd.SetVal("OK")
}
