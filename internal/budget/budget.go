// Package budget bounds the bytes that a process holds for its callers, and shares them fairly.
//
// Each request has one [Hold], which grows before memory is allocated and is released at the end.
// Nothing waits for bytes: a hold that cannot grow is refused at once. Three rules decide:
//
//   - Large holds together get three quarters of the limit, so the rest is always there for small ones.
//   - A party, such as a scope or an account, may hold no more than it leaves free. One party can
//     therefore take half, two a third each, and a newcomer finds room. Its small and its large holds
//     are counted apart, and its only hold of a kind just has to fit.
//   - The only hold of its kind is never refused, so the largest body is served under any limit.
package budget

import (
	"cmp"
	"errors"
	"sync"
)

const (
	// Default is the limit of a budget that was given none.
	Default = 256 << 20
	// Small is the size of the largest hold that counts as small.
	Small = 64 << 10
)

// ErrFull means that there is no room now. The caller should answer 503.
var ErrFull = errors.New("too many bytes are held for other requests")

// Budget counts bytes. It is safe for concurrent use.
type Budget struct {
	limit int64

	mu           sync.Mutex
	small, large class
}

// class counts the holds of one kind. A party that holds nothing has no entry.
type class struct {
	held    int64
	parties map[string]int64
}

func (c *class) add(party string, n int64) {
	if n == 0 {
		return
	}
	c.held += n
	if held := c.parties[party] + n; held > 0 {
		c.parties[party] = held
	} else {
		delete(c.parties, party)
	}
}

// New returns a budget of limit bytes, or of [Default] if limit is zero.
func New(limit int64) *Budget {
	return &Budget{
		limit: cmp.Or(limit, Default),
		small: class{parties: map[string]int64{}},
		large: class{parties: map[string]int64{}},
	}
}

// Held is the number of bytes in all holds.
func (b *Budget) Held() int64 {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.small.held + b.large.held
}

func (b *Budget) classOf(size int64) *class {
	if size > Small {
		return &b.large
	}
	return &b.small
}

// admits applies the package's rules to a hold that is not counted at present.
func (b *Budget) admits(party string, size int64) bool {
	c, largeLimit := b.classOf(size), b.limit-b.limit/4
	if c.held == 0 {
		return true
	}
	// What large holds have beyond their part, by force or by being alone, is not taken from small ones.
	free := b.limit - b.small.held - min(b.large.held, largeLimit) - size
	if c == &b.large {
		free = min(free, largeLimit-b.large.held-size)
	}
	others := c.parties[party]
	return free >= 0 && (others == 0 || others+size <= free)
}
