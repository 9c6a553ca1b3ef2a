package loopback_test

import (
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payonce/payonce/console"
	"github.com/payonce/payonce/internal/loopback"
	"github.com/payonce/payonce/internal/testsupport/testenv"
	"github.com/payonce/payonce/migrations"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func start(t *testing.T) *loopback.Server {
	t.Parallel()
	pool := testenv.Pool(t, testenv.DatabaseURL(t))
	require.NoError(t, migrations.Up(t.Context(), pool))
	server, err := loopback.Start(t.Context(), loopback.Config{Addr: "127.0.0.1:0", Name: "night shift", Role: console.View, Pool: pool})
	require.NoError(t, err)
	t.Cleanup(server.Close)
	return server
}

// visit is one request. Its host is only the header: the connection always goes to the address.
type visit struct {
	method, address, host string
	cookie                *http.Cookie
}

type answer struct {
	status         int
	location, body string
	cookies        []*http.Cookie
}

// send follows no redirect.
func (v visit) send(t *testing.T) answer {
	req, err := http.NewRequestWithContext(t.Context(), v.method, v.address, nil)
	require.NoError(t, err)
	req.Host = v.host
	if v.cookie != nil {
		req.AddCookie(v.cookie)
	}
	resp, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(req)
	require.NoError(t, err)
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	require.NoError(t, err)
	return answer{resp.StatusCode, resp.Header.Get("Location"), string(body), resp.Cookies()}
}

// signIn opens the link, and returns the visit that it leads to.
func signIn(t *testing.T, server *loopback.Server) visit {
	opened := visit{address: server.Link()}.send(t)
	require.Equal(t, http.StatusSeeOther, opened.status)
	require.Len(t, opened.cookies, 1)
	origin, _, _ := strings.Cut(server.Link(), "/open")
	return visit{address: origin + opened.location, cookie: opened.cookies[0]}
}

func TestTheLinkSignsInOneOfTheBrowsersThatOpenIt(t *testing.T) {
	server := start(t)
	answers := make([]answer, 8)
	var browsers sync.WaitGroup
	for i := range answers {
		browsers.Go(func() { answers[i] = visit{address: server.Link()}.send(t) })
	}
	browsers.Wait()
	statuses, cookies := map[int]int{}, 0
	for _, got := range answers {
		statuses[got.status]++
		cookies += len(got.cookies)
	}
	require.Equal(t, map[int]int{http.StatusSeeOther: 1, http.StatusForbidden: 7}, statuses)
	require.Equal(t, 1, cookies)
}

func TestAWrongTokenOrMethodSignsNobodyInAndLeavesTheLinkUnused(t *testing.T) {
	server := start(t)
	link := server.Link()
	bare, _, _ := strings.Cut(link, "?")
	for _, wrong := range []visit{
		{address: bare}, {address: bare + "?token="}, {address: link[:len(link)-1]}, {address: link + "A"},
		{address: link, method: http.MethodHead}, {address: link, method: http.MethodPost},
	} {
		got := wrong.send(t)
		assert.Equal(t, http.StatusForbidden, got.status, wrong)
		assert.Empty(t, got.cookies, wrong)
	}
	require.Equal(t, http.StatusOK, signIn(t, server).send(t).status)
}

func TestOnlyTheSessionsCookieOpensAPage(t *testing.T) {
	server := start(t)
	overview := signIn(t, server)
	got := overview.send(t)
	require.Equal(t, http.StatusOK, got.status)
	require.Regexp(t, `night shift.*can view`, got.body)

	session := overview.cookie
	require.True(t, session.HttpOnly)
	require.Equal(t, http.SameSiteLaxMode, session.SameSite)
	require.Regexp(t, `^/\w{26}$`, session.Path, "or the browser would send it to other programs' ports")
	require.True(t, strings.HasSuffix(overview.address, session.Path+"/"))

	_, token, _ := strings.Cut(server.Link(), "token=")
	for _, cookie := range []*http.Cookie{nil, {Name: session.Name}, {Name: session.Name, Value: token}, {Name: session.Name, Value: session.Value[1:]}} {
		assert.Equal(t, http.StatusForbidden, visit{address: overview.address, cookie: cookie}.send(t).status, cookie)
	}
}

func TestAForeignHostHeaderIsRefusedEvenWithTheLinkOrTheCookie(t *testing.T) {
	server := start(t)
	link, err := url.Parse(server.Link())
	require.NoError(t, err)
	require.Equal(t, http.StatusMisdirectedRequest, visit{address: server.Link(), host: "shop.example"}.send(t).status)

	overview := signIn(t, server)
	for _, overview.host = range []string{"shop.example:" + link.Port(), "localhost.example", "127.0.0.1.example", "192.0.2.1", "0.0.0.0"} {
		assert.Equal(t, http.StatusMisdirectedRequest, overview.send(t).status, overview.host)
	}
	// Through ssh -L, the browser has a name and a port of its own.
	for _, overview.host = range []string{"localhost:9000", "LOCALHOST", "127.0.0.1:9000", "[::1]:9000"} {
		assert.Equal(t, http.StatusOK, overview.send(t).status, overview.host)
	}
}

func TestOnlyALoopbackAddressWithAPortIsAccepted(t *testing.T) {
	for _, addr := range []string{"127.0.0.1:0", "127.8.9.1:65535", "[::1]:8090", "localhost:8090"} {
		assert.NoError(t, loopback.CheckAddr(addr), addr)
	}
	for _, addr := range []string{
		"", "8090", ":8090", "0.0.0.0:8090", "[::]:8090", "192.0.2.1:8090", "[2001:db8::1]:8090", "[::ffff:192.0.2.1]:8090",
		"shop.example:8090", "localhost.example:8090", "http://127.0.0.1:8090",
		"127.0.0.1", "127.0.0.1:", "127.0.0.1:65536", "127.0.0.1:-1", "127.0.0.1:8090/",
	} {
		assert.ErrorIs(t, loopback.CheckAddr(addr), loopback.ErrNotLoopback, addr)
	}
	// With no pool, Start could not get as far as listening.
	_, err := loopback.Start(t.Context(), loopback.Config{Addr: ":8090"})
	assert.ErrorIs(t, err, loopback.ErrNotLoopback)
}
