package middleware_test

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gin-gonic/gin"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payonce/payonce/internal/private"
	"github.com/payonce/payonce/internal/testsupport/apitest"
	"github.com/payonce/payonce/middleware"
	"github.com/payonce/payonce/records"
)

const (
	mib = 1 << 20
	// Large bodies get 12 MiB of this budget, and those of one scope half of that.
	testBudget, scopeShare = 16 * mib, 6 * mib
)

var bob = http.Header{"User": {"bob"}}

// budgeted starts an instance with the status call at /requests. Its budget must end up empty.
func budgeted(w *apitest.World, opts options, handler gin.HandlerFunc) *apitest.API {
	opts.Records.MaxHeldBytes, opts.Wait = cmp.Or(opts.Records.MaxHeldBytes, testBudget), time.Minute
	api := w.Start(opts, handler)
	status, err := middleware.Status(config{Store: api.Store, Scope: func(c *gin.Context) string { return c.GetHeader("User") }})
	require.NoError(w.T, err)
	api.Router.GET("/requests", status)
	w.T.Cleanup(func() { awaitHeld(w.T, api, 0) })
	return api
}

func awaitHeld(t *testing.T, api *apitest.API, want int64) {
	t.Helper()
	apitest.Eventually(t, fmt.Sprint(want, " bytes to be held"), func() bool { return private.Of(api.Store).Budget().Held() == want })
}

// fillShare leaves alice no room for anything large, until free is called.
func fillShare(t *testing.T, api *apitest.API) (free func()) {
	hold := private.Of(api.Store).Budget().Hold("alice")
	hold.Force(scopeShare)
	t.Cleanup(hold.Release)
	return hold.Release
}

func requireOverloaded(t *testing.T, reply apitest.Reply) {
	t.Helper()
	reply.RequireRefusal(t, 503, "idempotency_overloaded").RequireRetry(t, "true")
}

// numbered is a text of n bytes in which no piece can stand for another.
func numbered(n int) string {
	var text []byte
	for i := 0; len(text) < n; i++ {
		text = append(strconv.AppendInt(text, int64(i), 10), ' ')
	}
	return string(text[:n])
}

// inPieces answers 201 with body, in many writes.
func inPieces(body string) gin.HandlerFunc {
	return func(c *gin.Context) {
		c.Status(201)
		for rest := body; rest != ""; rest = rest[min(len(rest), 10_000):] {
			_, _ = c.Writer.WriteString(rest[:min(len(rest), 10_000)])
		}
	}
}

func askStatus() request { return request{Method: "GET", Path: "/requests", Key: "k"} }

func TestWaitingDuplicatesStayWithinTheirScopesShare(t *testing.T) {
	plain := strings.Repeat("x", mib-100)
	for name, duplicate := range map[string]request{
		"plain": {Key: "slow", Body: plain},
		"gzip":  {Key: "slow", Body: string(gzipped(plain[:mib-5000])), Header: http.Header{"Content-Encoding": {"gzip"}}},
	} {
		t.Run(name, func(t *testing.T) {
			w, gate := apitest.New(t), apitest.NewGate(t)
			api := budgeted(w, options{}, func(c *gin.Context) {
				if c.GetHeader("Idempotency-Key") == "slow" {
					gate.Pass(c.Request.Context())
				}
				apitest.Created(c)
			})
			running := api.Go(duplicate)
			gate.Entered()
			var waiting []func() apitest.Reply
			for held := int64(2); held <= scopeShare/mib; held++ {
				waiting = append(waiting, api.Go(duplicate))
				apitest.Eventually(t, "a duplicate to be held", func() bool { return private.Of(api.Store).Budget().Held() > held*(mib-5000) })
			}
			fresh := duplicate
			fresh.Key = "fresh"
			for range 5 {
				requireOverloaded(t, api.Do(duplicate))
				requireOverloaded(t, api.Do(fresh))
			}
			assert.LessOrEqual(t, private.Of(api.Store).Budget().Held(), int64(scopeShare))
			assert.Equal(t, 1, w.Int(`SELECT count(*) FROM payonce.idempotency_records`), "a refused key stays unused")
			assert.Equal(t, "idempotency_overloaded", api.Event(0).Code)

			api.Pay("small").RequireFresh(t, 201)
			api.Do(request{Key: "large", Body: plain, Header: bob}).RequireFresh(t, 201)
			gate.Open()
			first := running()
			for _, reply := range waiting {
				reply().RequireReplayOf(t, first)
			}
			api.Do(fresh).RequireFresh(t, 201)
			w.RequireRuns(4)
			assert.Empty(t, api.Log())
		})
	}
}

// stall holds back a response's body while its request has a Stall header, as a slow client does.
type stall struct {
	gin.ResponseWriter
	pass func()
}

func (s stall) Write(p []byte) (int, error) {
	s.pass()
	return s.ResponseWriter.Write(p)
}

func stalling(gate *apitest.Gate) []gin.HandlerFunc {
	return []gin.HandlerFunc{func(c *gin.Context) {
		if c.GetHeader("Stall") != "" {
			c.Writer = stall{c.Writer, sync.OnceFunc(func() { gate.Pass(c.Request.Context()) })}
		}
	}}
}

func TestSlowReadersOfReplaysAndStatusesAreCounted(t *testing.T) {
	w, gate, body := apitest.New(t), apitest.NewGate(t), numbered(5*mib/2)
	api := budgeted(w, options{Before: stalling(gate)}, inPieces(body))
	first := api.Pay("k").RequireFresh(t, 201)
	bobs := api.Do(request{Key: "k", Header: bob}).RequireFresh(t, 201)
	awaitHeld(t, api, 0)

	slowStatus := askStatus()
	slowStatus.Header = http.Header{"Stall": {"1"}}
	replay := api.Go(request{Key: "k", Header: slowStatus.Header})
	gate.Entered()
	status := api.Go(slowStatus)
	gate.Entered()
	assert.InDelta(t, 2*len(body), private.Of(api.Store).Budget().Held(), 1000)
	requireOverloaded(t, api.Pay("k"))
	requireOverloaded(t, api.Do(askStatus()))
	api.Do(request{Key: "k", Header: bob}).RequireReplayOf(t, bobs)

	gate.Open()
	replay().RequireReplayOf(t, first)
	assert.Contains(t, status().Body, body)
	w.RequireRuns(2)
	assert.Empty(t, api.Log())
}

func TestAWaiterWithNoRoomForTheResponseIsToldToRetry(t *testing.T) {
	w, gate := apitest.New(t), apitest.NewGate(t)
	running := w.Start(options{}, gate.Before(inPieces(numbered(mib)))).Go(request{Key: "k"})
	gate.Entered()
	roomy, full := budgeted(w, options{}, apitest.Created), budgeted(w, options{}, apitest.Created)
	fillShare(t, full)
	served, refused := roomy.Go(request{Key: "k"}), full.Go(request{Key: "k"})
	apitest.Eventually(t, "the duplicates to arrive", func() bool {
		return private.Of(roomy.Store).Budget().Held() > 0 && private.Of(full.Store).Budget().Held() > scopeShare
	})
	time.Sleep(200 * time.Millisecond) // most likely they wait by now; the answers are the same if not
	gate.Open()
	served().RequireReplayOf(t, running())
	requireOverloaded(t, refused())
}

func TestTheStatusOfACompressedResponseCountsAsWhatItExpandsTo(t *testing.T) {
	w, text := apitest.New(t), strings.Repeat("é<\u2028😀\"x", mib/12)
	api := budgeted(w, options{}, func(c *gin.Context) {
		c.Header("Content-Encoding", "gzip")
		c.Data(201, "text/plain", gzipped(text))
	})
	api.Pay("k").RequireFresh(t, 201)
	free := fillShare(t, api)
	requireOverloaded(t, api.Do(askStatus()))
	free()
	var status struct{ Response struct{ Body string } }
	require.NoError(t, json.Unmarshal([]byte(api.Do(askStatus()).Body), &status))
	require.Equal(t, text, status.Response.Body)
}

func TestAHandlersAnswerIsKeptWhenTheBudgetIsFull(t *testing.T) {
	w, gate, body := apitest.New(t), apitest.NewGate(t), numbered(3*mib)
	api := budgeted(w, options{Before: stalling(gate)}, inPieces(body))
	free := fillShare(t, api)
	slow := api.Go(request{Key: "k", Header: http.Header{"Stall": {"1"}}})
	gate.Entered()
	assert.Less(t, private.Of(api.Store).Budget().Held(), int64(scopeShare+100_000), "its slow client reads from a file")
	gate.Open()
	first := slow().RequireFresh(t, 201)
	require.Equal(t, body, first.Body)
	free()
	api.Pay("k").RequireReplayOf(t, first)
	w.RequireRuns(1)
}

func TestAHandlersAnswerIsKeptWithNeitherBudgetNorDiskNorTurn(t *testing.T) {
	w, body := apitest.Serial(t), numbered(mib)
	api := budgeted(w, options{Config: config{HandlerTimeout: 2 * time.Second}}, inPieces(body))
	t.Setenv("TMPDIR", filepath.Join(t.TempDir(), "missing"))
	free := fillShare(t, api)
	done, err := private.Of(api.Store).Budget().Writes.Take(t.Context(), "bob", time.Second) // a pool of four has one
	require.NoError(t, err)
	defer done()
	first := api.Pay("k").RequireFresh(t, 201)
	require.Equal(t, body, first.Body)
	free()
	api.Pay("k").RequireReplayOf(t, first)
}

func TestTheLargestBodiesAreServedUnderAnyBudget(t *testing.T) {
	w, largest := apitest.New(t), request{Key: "k", Body: numbered(mib)}
	api := budgeted(w, options{Records: records.Config{MaxHeldBytes: 1}}, inPieces(numbered(8*mib)))
	first := api.Do(largest).RequireFresh(t, 201)
	awaitHeld(t, api, 0)
	api.Do(largest).RequireReplayOf(t, first)
}

// announce sends the head of a request whose body of 1 MiB never comes.
func announce(t *testing.T, api *apitest.API) net.Conn {
	conn, err := net.Dial("tcp", api.Listener.Addr().String())
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	require.NoError(t, conn.SetDeadline(time.Now().Add(30*time.Second)))
	_, err = fmt.Fprintf(conn, "POST /pay HTTP/1.1\r\nHost: api\r\nUser: alice\r\nIdempotency-Key: k\r\nContent-Length: %d\r\n\r\n", mib)
	require.NoError(t, err)
	return conn
}

func TestAnnouncingALargeBodyPinsNextToNothing(t *testing.T) {
	api := budgeted(apitest.New(t), options{}, apitest.Created)
	for range 50 {
		announce(t, api)
	}
	awaitHeld(t, api, 50*4096)
	api.Do(request{Key: "k", Body: numbered(mib)}).RequireFresh(t, 201)

	fillShare(t, api)
	res, err := http.ReadResponse(bufio.NewReader(announce(t, api)), nil)
	require.NoError(t, err)
	require.NoError(t, res.Body.Close())
	require.Equal(t, 503, res.StatusCode, "the refusal does not wait for the body")
}

func TestStalledUploadsCountAgainstTheirOwnScope(t *testing.T) {
	api := budgeted(apitest.New(t), options{}, apitest.Created)
	for n := range int64(5) {
		_, err := io.WriteString(announce(t, api), numbered(mib-1))
		require.NoError(t, err)
		awaitHeld(t, api, (n+1)*(mib+1))
	}
	requireOverloaded(t, api.Do(request{Key: "k", Body: numbered(mib)}))
	api.Do(request{Key: "k", Body: numbered(mib), Header: bob}).RequireFresh(t, 201)
}

func TestAScopeThatReadsTheBodyCannotTurnOverloadIntoItsOwnRefusal(t *testing.T) {
	w := apitest.New(t)
	api := budgeted(w, options{Config: config{Scope: func(c *gin.Context) string {
		var body struct{ User string }
		_ = c.BindJSON(&body) // answers 400 after an error
		return body.User
	}}}, apitest.Created)
	from := func(user string) request {
		return request{Key: "k", Body: fmt.Sprintf(`{"user":%q,"pad":%q}`, user, numbered(mib/2))}
	}
	fillShare(t, api)
	requireOverloaded(t, api.Do(from("alice")))
	api.Do(from("bob")).RequireFresh(t, 201)
	others := private.Of(api.Store).Budget().Hold("others")
	others.Force(testBudget)
	defer others.Release()
	requireOverloaded(t, api.Do(from("carol")))
	w.RequireRuns(1)
}

func TestOnlyAFewLargeBodiesAreFingerprintedAtOnce(t *testing.T) {
	const large, size = 12, 200_000
	w, gate := apitest.New(t), apitest.NewGate(t)
	var started atomic.Int32
	api := budgeted(w, options{Config: config{FingerprintBody: func(body []byte) []byte {
		if len(body) == size {
			started.Add(1)
			gate.Pass(t.Context())
		}
		return nil
	}}}, apitest.Created)
	var replies []func() apitest.Reply
	for i := range large {
		replies = append(replies, api.Go(request{Key: strconv.Itoa(i), Body: numbered(size)}))
	}
	gate.Entered()
	awaitHeld(t, api, large*(size+1))
	api.Pay("small").RequireFresh(t, 201)
	assert.LessOrEqual(t, started.Load(), int32(4))
	gate.Open()
	for _, reply := range replies {
		reply().RequireFresh(t, 201)
	}
}

func TestACompressedBodyHasOneFingerprintWhateverSizeItStates(t *testing.T) {
	w, plain := apitest.New(t), strings.Repeat("x", 200_000)
	api := budgeted(w, options{}, apitest.Created)
	zipped := func(body []byte) request {
		return request{Key: "k", Body: string(body), Header: http.Header{"Content-Encoding": {"gzip"}}}
	}
	// A gzip body states the size of its last member only.
	honest, understated := zipped(gzipped(plain)), zipped(append(gzipped(plain[:199_990]), gzipped(plain[199_990:])...))
	first := api.Do(request{Key: "k", Body: plain}).RequireFresh(t, 201)
	api.Do(honest).RequireReplayOf(t, first)
	api.Do(understated).RequireReplayOf(t, first)

	fillShare(t, api)
	requireOverloaded(t, api.Do(understated))
	api.Do(zipped(gzipped("small"))).RequireRefusal(t, 422, "idempotency_key_reused")
}

func TestOneScopeCannotTakeEveryWaitersPlace(t *testing.T) {
	w, gate := apitest.New(t), apitest.NewGate(t)
	api := budgeted(w, options{Records: records.Config{MaxWaiters: 100}}, gate.Before(apitest.Created))
	running := api.Go(request{Key: "k"})
	gate.Entered()
	replies := make(chan apitest.Reply, 100)
	for range cap(replies) {
		go func() { replies <- api.Pay("k") }()
	}
	apitest.Receive(t, replies).RequireRefusal(t, 409, "idempotency_key_in_use")
	_, err := api.Store.Wait(t.Context(), records.Request{Scope: "bob"})
	require.ErrorIs(t, err, records.ErrNotFound, "bob got a place, and so the record was read")
	gate.Open()
	first := running()
	for range 99 {
		apitest.Receive(t, replies).RequireReplayOf(t, first)
	}
}
