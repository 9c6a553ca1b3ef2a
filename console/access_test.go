package console

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payonce/payonce/internal/testsupport/incidents"
	"github.com/payonce/payonce/internal/testsupport/testenv"
)

func TestNewNamesEachMistake(t *testing.T) {
	t.Parallel()
	_, err := New(t.Context(), Config{Prefix: "ops"})
	for _, mistake := range []string{"Pool is nil", "Authorize is nil", "Prefix must start with a slash"} {
		require.ErrorContains(t, err, mistake)
	}
	_, err = New(t.Context(), Config{Pool: testenv.Pool(t, testenv.DatabaseURL(t)), Authorize: func(*http.Request) (string, Role) { return "", NoAccess }})
	require.ErrorContains(t, err, "migrat")
}

func TestNobodyGetsInWithoutANameAndARole(t *testing.T) {
	d := newDesk(t)
	for name, role := range map[string]Role{"none": NoAccess, "below": -1, "above": Act + 1, "": Act, " ": Act} {
		d.console = d.mount(Config{Authorize: func(*http.Request) (string, Role) { return name, role }})
		for page := range d.console.routes {
			assert.Equal(t, http.StatusForbidden, d.get(page).Code, "%q at %q", name, page)
		}
	}
}

func TestEachRoleIsOfferedWhatItMayDoAndRefusedTheRest(t *testing.T) {
	d := newDesk(t)
	d.Fill()
	needs := func(address string) Role {
		page, _, _ := strings.Cut(address, "?")
		switch {
		case page == "resolve" || page == "settle" || page == "preview":
			return Act
		case strings.Contains(address, "bodies=1"):
			return SeeBodies
		}
		return View
	}
	offered, withSecret := map[Role][]string{}, map[string]bool{}
	d.crawl(func(address string, page shown) {
		require.Equal(t, http.StatusOK, page.Code, "%s: %s", address, page.text())
		offered[needs(address)] = append(offered[needs(address)], address)
		if strings.Contains(page.Body.String(), incidents.Secret) {
			require.Equal(t, SeeBodies, needs(address), "%s shows a body unasked", address)
			name, _, _ := strings.Cut(address, "?")
			withSecret[name] = true
		}
	}, everyList...)
	require.Equal(t, map[string]bool{"record": true, "event": true, "message": true}, withSecret)
	require.Contains(t, d.logged(), `asked for bodies" by=on-call`)
	require.NotContains(t, d.logged(), incidents.Secret)

	d.role = View
	d.crawl(func(address string, _ shown) { require.Equal(t, View, needs(address), address) }, everyList...)
	for _, address := range append(offered[SeeBodies], offered[Act]...) {
		d.get(address).is(http.StatusForbidden)
	}
	d.role = SeeBodies
	d.get(offered[SeeBodies][0]).reads("Bodies")
	for _, address := range append(offered[Act], "run") {
		d.post(address, url.Values{"stage": {"confirm"}}).is(http.StatusForbidden, "Your role")
	}
	require.Zero(t, d.actions(), "following links changes nothing")
}

func TestOnlyAPostFromTheConsoleItselfActs(t *testing.T) {
	d := newDesk(t)
	order := incidents.Order{ID: "re_1", Path: incidents.Refunds}
	d.Strand(order)
	resolve, form := d.story(order).follow("Resolve").submit("stage", "review", "outcome", "never", "reason", "asked").form("stage", "confirm")

	for name, value := range map[string]string{"Sec-Fetch-Site": "same-site", "Origin": "https://other.example"} {
		r := newRequest(resolve, form)
		r.Header.Set(name, value)
		d.serve(r).is(http.StatusForbidden, "another site")
	}
	d.get(resolve + "&" + form.Encode()).reads("What happened?")
	d.get("run").is(http.StatusMethodNotAllowed)
	d.post(resolve, url.Values{"body": {strings.Repeat("x", maxFormBytes)}}).is(http.StatusRequestEntityTooLarge)
	require.Empty(t, d.RecordOf(order).Decisions)

	r := newRequest(resolve, form)
	r.Header.Set("Sec-Fetch-Site", "same-origin")
	page := d.serve(r).is(http.StatusSeeOther)
	require.Contains(t, page.Header().Get("Content-Security-Policy"), "frame-ancestors 'none'")
	require.Equal(t, "no-store", page.Header().Get("Cache-Control"))
	require.Equal(t, 1, d.actions())
}

func TestItWorksWhereverItIsMounted(t *testing.T) {
	d := newDesk(t)
	d.Finish(incidents.Order{ID: "re_1", Path: incidents.Refunds})
	for name, handler := range map[string]http.Handler{
		"a prefix":            d.mount(Config{Prefix: "/ops/pay/"}),
		"stripped":            http.StripPrefix("/ops/pay", d.console),
		"partly stripped off": http.StripPrefix("/ops", d.mount(Config{Prefix: "/pay"})),
	} {
		server := httptest.NewServer(handler)
		t.Cleanup(server.Close)
		for from, to := range map[string]string{"/ops/pay": "/ops/pay/", "/ops/pay/search?q=re_1": "/ops/pay/record", "/ops/pay/console.css": "/ops/pay/console.css"} {
			response, err := server.Client().Get(server.URL + from)
			require.NoError(t, err)
			require.NoError(t, response.Body.Close())
			assert.Equal(t, http.StatusOK, response.StatusCode, "%s: %s", name, from)
			assert.Equal(t, to, response.Request.URL.Path, name)
		}
	}
	require.Contains(t, d.get("ops/pay/").Body.String(), "set console.Config.Prefix")
}

func TestStoredTextStaysText(t *testing.T) {
	d := newDesk(t)
	const hostile = `=1+1"><xmp>'` + "\u202e"
	d.console = d.mount(Config{Keyring: d.Keyring, Authorize: func(*http.Request) (string, Role) { return hostile, Act }})
	order := incidents.Order{ID: hostile, Scope: hostile}
	d.Strand(order)
	d.Deliver(hostile, hostile)
	d.Kill(hostile)
	d.story(order).follow("Settle").submit("stage", "review", "outcome", "happened", "body", hostile, "reason", hostile).is(http.StatusBadRequest)
	d.get("events").follow("Replay all").submit("reason", hostile).reads("1 of 1")

	pages := map[string]bool{}
	d.crawl(func(address string, page shown) {
		require.Equal(t, http.StatusOK, page.Code, "%s: %s", address, page.text())
		name, _, _ := strings.Cut(address, "?")
		if name == "records.csv" {
			require.Contains(t, page.Body.String(), `'=1+1`)
			require.NotRegexp(t, `(?m)(^|,)"?=`, page.Body.String())
		} else {
			require.NotContains(t, page.Body.String(), "<xmp", address)
			require.NotContains(t, page.text(), "\u202e", address)
		}
		pages[name] = pages[name] || strings.Contains(page.text(), `=1+1"><xmp>'\u202e`)
	}, append(everyList, address("search", "q", hostile))...)
	for _, name := range []string{"records", "record", "events", "event", "messages", "message", "payouts", "payout", "actions", "action", "search", "preview", "settle"} {
		assert.True(t, pages[name], "%s does not show the text", name)
	}
}

func TestADatabaseErrorGoesOnlyToTheLog(t *testing.T) {
	d := newDesk(t)
	d.Exec(`ALTER TABLE payonce.actions RENAME TO elsewhere`)
	require.NotContains(t, d.get("actions").is(http.StatusServiceUnavailable, "the service's log has the cause").text(), "SQLSTATE")
	require.Contains(t, d.logged(), "SQLSTATE")
}
