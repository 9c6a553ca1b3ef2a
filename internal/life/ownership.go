package life

import (
	"context"
	"errors"
	"sync"

	"github.com/payonce/payonce/internal/private"
	"github.com/payonce/payonce/lock"
	"github.com/payonce/payonce/records"
)

// Why an attempt must stop, as the cause of its context's cancellation.
var (
	errUnproven     = errors.New("payonce: the attempt can prove neither its lease nor its lock")
	errResourceLost = errors.New("payonce: the attempt lost its resource lock")
	errEnded        = errors.New("payonce: the attempt has ended")
)

// lockKind names one of an attempt's two Redis locks.
type lockKind int

const (
	keyLock lockKind = iota
	resourceLock
)

// ownership is an attempt's right to run: its claim, its locks, and whether they still prove that
// no other attempt has started. A takeover needs both the lease and the key's lock, so either one
// is proof, as long as there was never a moment with neither.
type ownership struct {
	mu    sync.Mutex
	claim *records.Claim
	locks [2]*lock.Lock

	cancel context.CancelCauseFunc // the handler's, once it runs
	halted error                   // set once, when the attempt must stop

	// gap says that at some moment neither lease nor lock was held. Another attempt may have
	// come and gone, so a lock retaken after that proves nothing.
	gap      bool
	replaced bool
	lockLost bool
}

func (o *ownership) setClaim(claim *records.Claim) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.claim = claim
}

func (o *ownership) lock(ctx context.Context, locker *lock.Redis, kind lockKind, name string, opts lock.Options) error {
	// Nothing else guards a resource, so a gap in its lock is a breach, and it is never retaken.
	opts.Retake = kind == keyLock
	opts.OnLost = func() { o.onLockLost(kind) }
	held, err := locker.Obtain(context.WithoutCancel(ctx), name, opts)
	o.mu.Lock()
	defer o.mu.Unlock()
	o.locks[kind] = held
	return err
}

func (o *ownership) holds(kind lockKind) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.locks[kind] != nil
}

func (o *ownership) unlock(kind lockKind) {
	if held := o.take(kind); held != nil {
		held.Release()
	}
}

// unlockAfter frees the key's lock once the record has been stored in that state. No attempt follows a
// finished record, so its client does not wait for Redis.
func (o *ownership) unlockAfter(state records.State) {
	if state != records.Finished {
		o.unlock(keyLock)
	} else if held := o.take(keyLock); held != nil {
		private.Of(held).ReleaseInBackground()
	}
}

func (o *ownership) take(kind lockKind) *lock.Lock {
	o.mu.Lock()
	defer o.mu.Unlock()
	held := o.locks[kind]
	o.locks[kind] = nil
	return held
}

// begin says whether the handler may start, and from now on calls cancel when it must stop.
func (o *ownership) begin(cancel context.CancelCauseFunc) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.cancel = cancel
	// Only the lease counts here: a lock obtained after a freeze says nothing of that time.
	if !o.claim.Held() {
		o.halt(errUnproven)
	}
	return o.verify()
}

// check returns why the attempt may not go on, or nil.
func (o *ownership) check() error {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.verify()
}

// confirm reports whether no other attempt can have started. Where the lock is the only proof
// it asks Redis, which may have dropped it since the last renewal.
func (o *ownership) confirm(ctx context.Context) bool {
	o.mu.Lock()
	proven, held := o.proven(), o.locks[keyLock]
	o.mu.Unlock()
	return proven && (o.claim.Held() || (held != nil && held.Confirm(context.WithoutCancel(ctx))))
}

// end stops whatever the handler has left running.
func (o *ownership) end() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.halt(errEnded)
}

// afterWrite halts an attempt that a write has shown to be replaced, and returns err.
func (o *ownership) afterWrite(err error) error {
	if errors.Is(err, records.ErrReplaced) {
		o.onLeaseLost(true)
	}
	return err
}

func (o *ownership) onLeaseLost(replaced bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if replaced {
		o.replaced = true
		o.halt(records.ErrReplaced)
	}
	_ = o.verify()
}

func (o *ownership) onLockLost(kind lockKind) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.lockLost = true
	if kind == resourceLock {
		o.halt(errResourceLost)
	}
	_ = o.verify()
}

func (o *ownership) losses() (replaced, lockLost bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.replaced, o.lockLost
}

// The methods below need o.mu.

func (o *ownership) proven() bool {
	held := o.locks[keyLock]
	return !o.replaced && (o.claim.Held() || (!o.gap && held != nil && held.Held()))
}

// verify halts the attempt if it may not go on, and says why. It reads the clocks itself,
// because after a freeze the handler can wake before the watchdogs do.
func (o *ownership) verify() error {
	if o.claim != nil && !o.proven() {
		o.gap = true
		o.halt(errUnproven)
	}
	if held := o.locks[resourceLock]; held != nil && !held.Held() {
		o.halt(errResourceLost)
	}
	return o.halted
}

func (o *ownership) halt(cause error) {
	if o.halted == nil {
		o.halted = cause
	}
	if o.cancel != nil {
		o.cancel(o.halted)
	}
}
