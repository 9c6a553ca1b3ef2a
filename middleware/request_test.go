package middleware_test

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/gin-gonic/gin"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payonce/payonce/internal/testsupport/apitest"
	"github.com/payonce/payonce/middleware"
	"github.com/payonce/payonce/records"
)

const countRecords = `SELECT count(*) FROM payonce.idempotency_records`

func echo(c *gin.Context) {
	body, _ := c.GetRawData()
	c.Data(201, "application/octet-stream", body)
}

func TestABadKeyIsRefusedAndLeavesNoRecord(t *testing.T) {
	w := apitest.New(t)
	api := w.Start(options{}, apitest.Created)
	api.Pay("").RequireRefusal(t, 400, "idempotency_key_missing").RequireRetry(t, "false")
	for _, header := range []http.Header{
		{"Idempotency-Key": {""}}, {"Idempotency-Key": {`""`}}, {"Idempotency-Key": {`" "`}},
		{"Idempotency-Key": {strings.Repeat("k", 256)}}, {"Idempotency-Key": {"clé"}}, {"Idempotency-Key": {"a\tb"}},
		{"Idempotency-Key": {`"open`}}, {"Idempotency-Key": {`"a"b`}}, {"Idempotency-Key": {`"a\b"`}},
		{"Idempotency-Key": {`"a";`}}, {"Idempotency-Key": {`"a";V=1`}}, {"Idempotency-Key": {`"a";v=`}}, {"Idempotency-Key": {`"a", "b"`}},
	} {
		api.Do(request{Header: header}).RequireRefusal(t, 400, "idempotency_key_invalid").RequireRetry(t, "false")
	}
	for _, header := range []http.Header{{"Idempotency-Key": {"a", "b"}}, {"Idempotency-Key": {"a"}, "X-Idempotency-Key": {"A"}}} {
		api.Do(request{Header: header}).RequireRefusal(t, 400, "idempotency_key_invalid").RequireRetry(t, "")
	}
	w.RequireRuns(0)
	require.Zero(t, w.Int(countRecords))
	require.Equal(t, middleware.Observation{Outcome: middleware.OutcomeRefused, Code: "idempotency_key_missing", Status: 400, Route: "POST /pay"}, api.Event(0))
}

func TestSpellingsOfOneKeyAreOneKey(t *testing.T) {
	w := apitest.New(t)
	api := w.Start(options{}, apitest.Created)
	const uuid = "0b9c1f0e-6a52-4c1e-9d0a-5f3b7c2e8a41"
	first := api.Pay(uuid).RequireFresh(t, 201)
	for _, header := range []http.Header{
		{"Idempotency-Key": {`"` + uuid + `"`}}, {"Idempotency-Key": {strings.ToUpper(uuid)}}, {"X-Idempotency-Key": {uuid}},
		{"Idempotency-Key": {uuid, uuid}, "X-Idempotency-Key": {strings.ToUpper(uuid)}},
	} {
		api.Do(request{Header: header}).RequireReplayOf(t, first)
	}
	first = api.Pay(`a"b\c`)
	api.Pay(`"a\"b\\c"`).RequireReplayOf(t, first)
	for _, other := range []string{"order", "ORDER", strings.Repeat("k", 255), "'; DROP TABLE x; --"} {
		api.Pay(other).RequireFresh(t, 201)
	}
	w.RequireRuns(6)
}

func TestAKeyIsRefusedForAnotherRequestInEveryState(t *testing.T) {
	w, gate := apitest.New(t), apitest.NewGate(t)
	api := w.Start(options{}, func(c *gin.Context) {
		switch records.State(c.GetHeader("Idempotency-Key")) {
		case records.Running:
			gate.Pass(c.Request.Context())
		case records.Released:
			release(c)
		case records.Unknown:
			c.Status(500)
		}
	})
	running := api.Go(request{Key: "running"})
	gate.Entered()
	for _, key := range []string{"finished", "released", "unknown"} {
		api.Pay(key)
	}
	for _, key := range []string{"running", "finished", "released", "unknown"} {
		require.EqualValues(t, key, w.Record(key).State)
		for _, other := range []request{{Body: `{"amount":99}`}, {Path: "/refund"}, {Path: "/pay?dry=1"}, {Method: "PATCH"}} {
			other.Key = key
			api.Do(other).RequireRefusal(t, 422, "idempotency_key_reused").RequireRetry(t, "false")
		}
	}
	gate.Open()
	running().RequireFresh(t, 200)
	api.Do(request{Key: "path", Path: "/accounts/1"}).RequireFresh(t, 200)
	api.Do(request{Key: "path", Path: "/accounts/2"}).RequireRefusal(t, 422, "idempotency_key_reused")
	w.RequireRuns(5)
}

func TestOtherMethodsAndUnmatchedRoutesPassThrough(t *testing.T) {
	w := apitest.New(t)
	api := w.Start(options{}, apitest.Created)
	api.Do(request{Method: "PUT"}).RequireFresh(t, 201)
	api.Do(request{Method: "GET", Key: "k"}).RequireFresh(t, 201)
	api.Do(request{Path: "/nowhere", Key: "k"}).RequireFresh(t, 404)
	require.Zero(t, w.Int(countRecords))

	custom := w.Start(options{Config: config{Methods: []string{"put"}, Headers: []string{"request-key"}}}, apitest.Created)
	custom.Pay("").RequireFresh(t, 201)
	assert.Contains(t, custom.Do(request{Method: "PUT", Key: "k"}).RequireRefusal(t, 400, "idempotency_key_missing").Body, "Request-Key")
	put := request{Method: "PUT", Header: http.Header{"Request-Key": {"k"}}}
	first := custom.Do(put)
	custom.Do(put).RequireReplayOf(t, first)
	w.RequireRuns(4)
}

func TestKeyOptionalRunsEachKeylessRequestUnderItsOwnRecord(t *testing.T) {
	w := apitest.New(t)
	api := w.Start(options{Config: config{KeyOptional: true}}, apitest.Created)
	api.Pay("").RequireFresh(t, 201)
	api.Pay("").RequireFresh(t, 201)
	api.Pay("clé").RequireRefusal(t, 400, "idempotency_key_invalid")
	require.Equal(t, 2, w.Int(countRecords))
	w.RequireRuns(2)
}

func TestFingerprintOptionsDecideWhatTheSameRequestIs(t *testing.T) {
	w := apitest.New(t)
	stamp := regexp.MustCompile(`,"at":\d+`)
	api := w.Start(options{Config: config{
		FingerprintHeaders: []string{"account"},
		FingerprintBody:    func(body []byte) []byte { return stamp.ReplaceAll(body, nil) },
	}}, echo)
	from := func(account, body string) request {
		return request{Key: "k", Body: body, Header: http.Header{"Account": {account}, "Other": {body}}}
	}
	first := api.Do(from("1", `{"amount":10,"at":1}`)).RequireFresh(t, 201)
	require.JSONEq(t, `{"amount":10,"at":1}`, first.Body)
	api.Do(from("1", `{"amount":10,"at":2}`)).RequireReplayOf(t, first)
	api.Do(from("2", `{"amount":10,"at":1}`)).RequireRefusal(t, 422, "idempotency_key_reused")
	api.Do(from("1", `{"amount":11,"at":1}`)).RequireRefusal(t, 422, "idempotency_key_reused")
}

func TestTheHandlerReadsTheBodyAsItWasSent(t *testing.T) {
	w := apitest.New(t)
	greedy := func(c *gin.Context) string { _, _ = c.GetRawData(); return "alice" }
	api := w.Start(options{Config: config{Scope: greedy}}, echo)
	zipped := string(gzipped(`{ "b":1, "a":2 }`))
	first := api.Do(request{Key: "k", Body: zipped, Header: http.Header{"Content-Encoding": {"gzip"}}})
	require.Equal(t, zipped, first.Body)
	api.Do(request{Key: "k", Body: `{"a":2,"b":1}`}).RequireReplayOf(t, first)
}

func TestABodyOverTheLimitIsRefused(t *testing.T) {
	w := apitest.New(t)
	api := w.Start(options{Config: config{MaxRequestBytes: 100}}, apitest.Created)
	long := strings.Repeat("x", 101)
	api.Do(request{Key: "k", Body: long}).RequireRefusal(t, 413, "request_body_too_large").RequireRetry(t, "")
	api.Do(request{Key: "k", Body: string(gzipped(long)), Header: http.Header{"Content-Encoding": {"gzip"}}}).
		RequireRefusal(t, 413, "request_body_too_large")
	raw(t, api, "Transfer-Encoding: chunked", "65\r\n"+long+"\r\n0\r\n\r\n").RequireRefusal(t, 413, "request_body_too_large")
	w.RequireRuns(0)
	api.Do(request{Key: "k", Body: long[1:]}).RequireFresh(t, 201)
}

func TestABodyCutShortLeavesTheKeyUnused(t *testing.T) {
	w := apitest.New(t)
	api := w.Start(options{}, apitest.Created)
	raw(t, api, "Content-Length: 13", `{"amou`).RequireRefusal(t, 400, "request_body_invalid").RequireRetry(t, "true")
	raw(t, api, "Content-Length: 13", ``).RequireRefusal(t, 400, "request_body_invalid")
	api.Pay("k").RequireFresh(t, 201)
	w.RequireRuns(1)
}

func TestAnEmptyBodyIsTheSameHoweverItIsFramed(t *testing.T) {
	api := apitest.New(t).Start(options{}, apitest.Created)
	first := raw(t, api, "Transfer-Encoding: chunked", "0\r\n\r\n").RequireFresh(t, 201)
	raw(t, api, "Content-Length: 0", "").RequireReplayOf(t, first)
}

// raw sends a request that net/http's client would not, and stops sending.
func raw(t *testing.T, api *apitest.API, header, body string) apitest.Reply {
	conn, err := net.Dial("tcp", api.Listener.Addr().String())
	require.NoError(t, err)
	defer func() { _ = conn.Close() }()
	require.NoError(t, conn.SetDeadline(time.Now().Add(30*time.Second)))
	_, err = fmt.Fprintf(conn, "POST /pay HTTP/1.1\r\nHost: api\r\nUser: alice\r\nIdempotency-Key: k\r\n%s\r\n\r\n%s", header, body)
	require.NoError(t, err)
	require.NoError(t, conn.(*net.TCPConn).CloseWrite())
	res, err := http.ReadResponse(bufio.NewReader(conn), nil)
	require.NoError(t, err)
	defer func() { _ = res.Body.Close() }()
	text, err := io.ReadAll(res.Body)
	return apitest.Reply{Status: res.StatusCode, Header: res.Header, Body: string(text), Err: err}
}

func TestABodyReadByAnEarlierMiddlewareIsNeverTakenForEmpty(t *testing.T) {
	w := apitest.New(t)
	after := func(reader gin.HandlerFunc) *apitest.API {
		return w.Start(options{Before: []gin.HandlerFunc{reader}}, echo)
	}
	cached := after(func(c *gin.Context) { _ = c.ShouldBindBodyWithJSON(new(struct{})) })
	require.JSONEq(t, `{"amount":10}`, cached.Pay("json").Body)
	cached.Do(request{Key: "json", Body: `{"amount":99}`}).RequireRefusal(t, 422, "idempotency_key_reused")

	parsed := after(func(c *gin.Context) { c.PostForm("csrf") })
	form := http.Header{"Content-Type": {"application/x-www-form-urlencoded"}}
	parsed.Do(request{Key: "form", Body: "amount=10", Header: form}).RequireFresh(t, 201)
	parsed.Do(request{Key: "form", Body: "amount=99", Header: form}).RequireRefusal(t, 422, "idempotency_key_reused")

	drained := after(func(c *gin.Context) { _, _ = c.GetRawData() })
	drained.Pay("gone").RequireRefusal(t, 500, "idempotency_misconfigured")
	assert.Contains(t, drained.Log(), "consumed the request body")
	w.RequireRuns(2)
}

func TestWhatScopeDoesToAParsedFormIsNoPartOfTheRequest(t *testing.T) {
	w := apitest.New(t)
	parse := []gin.HandlerFunc{func(c *gin.Context) { c.PostForm("csrf") }}
	changing := w.Start(options{Before: parse, Config: config{Scope: func(c *gin.Context) string {
		c.Request.PostForm.Set("checked_by", "this instance")
		return "alice"
	}}}, apitest.Created)
	form := request{Key: "k", Body: "amount=10", Header: http.Header{"Content-Type": {"application/x-www-form-urlencoded"}}}
	first := w.Start(options{Before: parse}, apitest.Created).Do(form).RequireFresh(t, 201)
	changing.Do(form).RequireReplayOf(t, first)
}

func TestAnEmptyScopeIsTheServersMistake(t *testing.T) {
	w := apitest.New(t)
	api := w.Start(options{}, apitest.Created)
	api.Do(request{Key: "k", Header: http.Header{"User": nil}}).RequireRefusal(t, 500, "idempotency_scope_missing")
	api.Event(0)
	assert.Contains(t, api.Log(), "mount authentication before")
	w.RequireRuns(0)
}

func TestAScopeThatIsNotValidTextStillWorks(t *testing.T) {
	w := apitest.New(t)
	api := w.Start(options{Config: config{Scope: func(c *gin.Context) string { return "\x00\xff" + c.GetHeader("User") }}}, apitest.Created)
	first := api.Pay("k").RequireFresh(t, 201)
	api.Pay("k").RequireReplayOf(t, first)
}

func TestMountingTwiceIsReportedAndLeavesTheKeyUsable(t *testing.T) {
	w := apitest.New(t)
	once := w.Start(options{}, apitest.Created)
	twice := w.Start(options{After: []gin.HandlerFunc{once.Guard}}, apitest.Created)
	twice.Pay("k").RequireRefusal(t, 500, "idempotency_misconfigured")
	assert.Contains(t, once.Log(), "mounted twice")
	once.Pay("k").RequireFresh(t, 201)
	w.RequireRuns(1)
}

func TestOnErrorWritesRefusals(t *testing.T) {
	w := apitest.New(t)
	api := w.Start(options{Config: config{OnError: func(c *gin.Context, r middleware.Refusal) { c.String(r.Status, r.Code) }}}, apitest.Created)
	require.Equal(t, "idempotency_key_missing", api.Pay("").RequireFresh(t, 400).RequireRetry(t, "false").Body)
	silent := w.Start(options{Config: config{OnError: func(*gin.Context, middleware.Refusal) {}}}, apitest.Created)
	silent.Pay("").RequireFresh(t, 400)
	w.RequireRuns(0)
}

func TestKeysAndBodiesAreNeitherStoredNorLogged(t *testing.T) {
	w := apitest.New(t)
	api := w.Start(options{}, func(c *gin.Context) { c.Status(500) })
	api.Do(request{Key: "my-raw-key", Body: `{"card":"4242424242"}`})
	api.Event(0)
	var row string
	require.NoError(t, w.Pool.QueryRow(t.Context(), `SELECT r::text FROM payonce.idempotency_records r`).Scan(&row))
	require.Contains(t, api.Log(), w.Record("my-raw-key").KeyHash.String())
	for _, secret := range []string{"my-raw-key", "4242424242"} {
		assert.NotContains(t, api.Log()+row, secret)
		assert.False(t, bytes.Contains([]byte(row), fmt.Appendf(nil, "%x", secret)))
	}
}

func TestNewNamesEachMistakeAndItsCure(t *testing.T) {
	_, err := middleware.New(config{
		Resource: middleware.SingleTenant, Lease: 15, HandlerTimeout: -1, Retention: -1, RerunWindow: 6,
		MaxRequestBytes: -1, MaxResponseBytes: 1 << 40, Methods: []string{"POST, PUT"}, Headers: []string{""}, FingerprintHeaders: []string{"a:"},
	})
	for _, want := range []string{
		"Store is nil; pass the result of records.Open", "middleware.SingleTenant", "Resource needs a Locker", "Config.Lease",
		"Config.HandlerTimeout", "Config.Retention", "Config.RerunWindow", "Config.MaxRequestBytes", "Config.MaxResponseBytes",
		"Config.Methods", "Config.Headers", "Config.FingerprintHeaders",
	} {
		assert.ErrorContains(t, err, want)
	}
}

func TestMountingOnTwoNestedEnginesNeverWaitsOnItself(t *testing.T) {
	w := apitest.New(t)
	inner := w.Start(options{}, apitest.Created)
	w.Start(options{}, gin.WrapH(inner.Router)).Pay("k").RequireRefusal(t, 500, "idempotency_misconfigured").RequireRetry(t, "true")
	assert.Contains(t, inner.Log(), "mounted twice")
}

func TestAConsumedBodyOfUnknownLengthIsRefused(t *testing.T) {
	w := apitest.New(t)
	api := w.Start(options{Before: []gin.HandlerFunc{func(c *gin.Context) { _, _ = c.GetRawData() }}}, apitest.Created)
	raw(t, api, "Transfer-Encoding: chunked\r\nContent-Type: application/json", "2\r\n{}\r\n0\r\n\r\n").RequireRefusal(t, 500, "idempotency_misconfigured")
	w.RequireRuns(0)
}
