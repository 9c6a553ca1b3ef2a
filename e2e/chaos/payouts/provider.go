package payouts

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/payonce/payonce/e2e/chaos/checker"
	"github.com/payonce/payonce/e2e/chaos/faults"
	"github.com/payonce/payonce/internal/tasks"
)

// The provider is two. One honours Idempotency-Key. The other pays whenever it is asked, and has a
// search that lags.
const (
	keyedPath  = "/keyed/transfers"
	naivePath  = "/naive/transfers"
	searchPath = "/naive/search"
)

// expiryHeader gives the time after which the naive provider drops a call. Quiet, ResendAfter and an
// operator all rely on a bound on how late a call can arrive, and a busy machine keeps to none by itself.
const expiryHeader = "Call-Expires"

// keyHeader keeps Idempotency-Key from the naive provider, since with it net/http resends a POST by itself.
func keyHeader(path string) string {
	if path == keyedPath {
		return "Idempotency-Key"
	}
	return "Search-Tag"
}

const (
	// One amount in declineEvery is declined, and one call in busyEvery is turned away unpaid.
	declineEvery = 20
	busyEvery    = 100
	// Until the faults stop, one payout in breakEvery has its first call lost, and another the answer
	// to it. The caller sees the same broken connection. They take turns within each route, so that even
	// a short run has both on every route.
	breakEvery = 25
	maxLatency = 20 * time.Millisecond
)

// order is the body of a payout and of a transfer. Its reference is the client's key, which
// lets the checker join the three logs. Neither provider de-duplicates by it.
type order struct {
	Reference string `json:"reference"`
	Amount    int64  `json:"amount"`
}

// receipt has no transfer if the order was declined.
type receipt struct {
	Transfer string `json:"transfer"`
}

// entry is a call that was paid or declined, as the search shows it.
type entry struct {
	Order   order   `json:"order"`
	Receipt receipt `json:"receipt"`
	at      time.Time
}

// provider runs in the harness, so no fault loses its log.
type provider struct {
	lag     time.Duration
	timeOut faults.Switch
	mended  atomic.Bool

	mu         sync.Mutex
	rng        *rand.Rand
	transfers  []checker.Transfer
	calls      map[string][]checker.Call // by reference
	entries    map[string]entry          // by downstream key
	firstCalls map[string]int            // by route
	counts     map[string]int
	callTotal  int
}

func newProvider(seed uint64, lag time.Duration) *provider {
	return &provider{
		lag: lag, rng: rand.New(rand.NewPCG(seed, 0)),
		calls: map[string][]checker.Call{}, entries: map[string]entry{}, firstCalls: map[string]int{}, counts: map[string]int{},
	}
}

func (p *provider) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var o order
	if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, 1<<10)).Decode(&o); err != nil {
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	if p.roll(busyEvery) == 0 {
		w.WriteHeader(http.StatusTooManyRequests)
		return
	}
	key := r.Header.Get(keyHeader(r.URL.Path))
	if r.URL.Path == searchPath {
		if shown, found := p.search(key); found {
			_ = json.NewEncoder(w).Encode(shown) // the caller may have died
		} else {
			w.WriteHeader(http.StatusNotFound)
		}
		return
	}
	expiry, err := time.Parse(time.RFC3339Nano, r.Header.Get(expiryHeader))
	if err != nil {
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	// The money leaves first, so the whole wait is the dangerous time.
	result, broken := p.pay(key, r.URL.Path == keyedPath, o, expiry)
	if broken {
		panic(http.ErrAbortHandler) // closes the connection
	}
	latency := time.Duration(p.roll(int64(maxLatency)))
	if p.timeOut.On() && result.Transfer != "" && p.roll(4) == 0 {
		p.timeOut.Hit()
		latency = time.Minute
	}
	if tasks.Sleep(r.Context(), latency) {
		_ = json.NewEncoder(w).Encode(result)
	}
}

func (p *provider) roll(n int64) int64 {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.rng.Int64N(n)
}

func (p *provider) pay(key string, honourKey bool, o order, expiry time.Time) (result receipt, broken bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	var lost, unanswered bool
	if len(p.calls[o.Reference]) == 0 && !p.mended.Load() {
		route, _, _ := strings.Cut(o.Reference, ".")
		turn := p.firstCalls[route] % breakEvery
		p.firstCalls[route]++
		lost, unanswered = turn == 0, turn == 1
	}
	now := time.Now()
	if !honourKey && now.After(expiry) {
		p.counts["calls dropped because they came too late"]++
		lost = true
	}
	p.callTotal++
	p.calls[o.Reference] = append(p.calls[o.Reference], checker.Call{Key: o.Reference, Lost: lost})
	if lost {
		return receipt{}, true
	}
	if earlier, known := p.entries[key]; known && honourKey {
		p.counts[repeatsCaught]++
		return earlier.Receipt, false
	}
	if o.Amount%declineEvery != 0 {
		result.Transfer = fmt.Sprint("tr_", len(p.transfers))
		p.transfers = append(p.transfers, checker.Transfer{ID: result.Transfer, Key: o.Reference, Amount: o.Amount})
	}
	p.entries[key] = entry{o, result, now}
	return result, unanswered
}

func (p *provider) search(key string) (entry, bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	shown, known := p.entries[key]
	if known && time.Since(shown.at) < p.lag {
		p.counts[searchesLagged]++
		return entry{}, false
	}
	return shown, known
}

// cannotFind reports whether no search will show the payout, however late, unless it is sent again.
func (p *provider) cannotFind(reference string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return !slices.ContainsFunc(p.calls[reference], func(c checker.Call) bool { return !c.Lost })
}

// took reports whether a call with this downstream key was paid or declined. Unlike a search, it has no lag.
func (p *provider) took(key string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	_, known := p.entries[key]
	return known
}

func (p *provider) callCount(reference string) int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(p.calls[reference])
}

func (p *provider) allCalls() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.callTotal
}

func (p *provider) books() ([]checker.Call, []checker.Transfer, map[string]int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Concat(slices.Collect(maps.Values(p.calls))...), slices.Clone(p.transfers), maps.Clone(p.counts)
}
