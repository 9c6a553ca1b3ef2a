package console

import (
	"html"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/payonce/payonce/internal/testsupport/apitest"
	"github.com/payonce/payonce/internal/testsupport/incidents"
)

func TestMain(m *testing.M) { apitest.Main(m) }

// desk is a console at the root, on a service's database.
type desk struct {
	*incidents.Service
	console *Console
	// role is that of the next requests.
	role Role

	mu  sync.Mutex
	log strings.Builder
}

func newDesk(t *testing.T) *desk {
	t.Helper()
	d := &desk{Service: incidents.New(t), role: Act}
	d.console = d.mount(Config{Keyring: d.Keyring})
	return d
}

func (d *desk) mount(cfg Config) *Console {
	cfg.Pool, cfg.Logger = d.Pool, slog.New(slog.NewTextHandler(d, nil))
	if cfg.Authorize == nil {
		cfg.Authorize = func(*http.Request) (string, Role) { return "on-call", d.role }
	}
	c, err := New(d.T.Context(), cfg)
	require.NoError(d.T, err)
	d.T.Cleanup(c.Close)
	return c
}

func (d *desk) Write(p []byte) (int, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.log.Write(p)
}

func (d *desk) logged() string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.log.String()
}

func (d *desk) actions() int { return d.Int(`SELECT count(*) FROM payonce.actions`) }

// shown is a page as a browser got it.
type shown struct {
	*httptest.ResponseRecorder
	d *desk
}

func newRequest(address string, form url.Values) *http.Request {
	if form == nil {
		return httptest.NewRequest(http.MethodGet, "/"+strings.TrimPrefix(address, "./"), nil)
	}
	r := httptest.NewRequest(http.MethodPost, "/"+address, strings.NewReader(form.Encode()))
	r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	return r
}

func (d *desk) serve(r *http.Request) shown {
	page := shown{httptest.NewRecorder(), d}
	d.console.ServeHTTP(page.ResponseRecorder, r)
	return page
}

// post follows redirects, and waits for an action to end. Without a form it is a GET.
func (d *desk) post(address string, form url.Values) shown {
	d.T.Helper()
	page := d.serve(newRequest(address, form))
	if page.Code == http.StatusSeeOther {
		address = page.Header().Get("Location")
		apitest.Eventually(d.T, "the action to end", func() bool {
			page = d.serve(newRequest(address, nil))
			return page.Header().Get("Refresh") == ""
		})
	}
	return page
}

func (d *desk) get(address string) shown { d.T.Helper(); return d.post(address, nil) }

func (d *desk) story(o incidents.Order) shown {
	d.T.Helper()
	return d.get(recordAddress(o.Hash().String()))
}

var (
	tags    = regexp.MustCompile(`<[^>]*>`)
	anchors = regexp.MustCompile(`(?s)<a [^>]*?href="([^"]*)"[^>]*>(.*?)</a>`)
	hidden  = regexp.MustCompile(`<input type="hidden" name="(\w+)" value="([^"]*)"`)
	posts   = regexp.MustCompile(`method="post" action="([^"]*)"`)
)

func (p shown) content() string {
	_, content, _ := strings.Cut(p.Body.String(), "</header>")
	return content
}

func plainText(markup string) string {
	return html.UnescapeString(strings.Join(strings.Fields(tags.ReplaceAllString(markup, " ")), " "))
}

func (p shown) text() string { return plainText(p.content()) }

// is requires a status, and phrases in the given order.
func (p shown) is(status int, phrases ...string) shown {
	p.d.T.Helper()
	rest := p.text()
	require.Equal(p.d.T, status, p.Code, "%s\n%s", rest, p.d.logged())
	for _, phrase := range phrases {
		var found bool
		_, rest, found = strings.Cut(rest, phrase)
		require.True(p.d.T, found, "%q is missing, or out of order, in:\n%s", phrase, p.text())
	}
	return p
}

func (p shown) reads(phrases ...string) shown { p.d.T.Helper(); return p.is(http.StatusOK, phrases...) }

func (p shown) links() (links []link) {
	for _, match := range anchors.FindAllStringSubmatch(p.content(), -1) {
		href, _, _ := strings.Cut(html.UnescapeString(match[1]), "#")
		links = append(links, link{Href: href, Text: plainText(match[2])})
	}
	return links
}

// linkTo is the address of the first link whose text starts so, or empty.
func (p shown) linkTo(text string) string {
	for _, l := range p.links() {
		if strings.HasPrefix(l.Text, text) {
			return l.Href
		}
	}
	return ""
}

func (p shown) follow(text string) shown {
	p.d.T.Helper()
	href := p.linkTo(text)
	require.NotEmpty(p.d.T, href, "no link %q in:\n%s", text, p.text())
	return p.d.get(href)
}

// form is what the page's form would send, with these pairs of names and values filled in.
func (p shown) form(pairs ...string) (address string, values url.Values) {
	p.d.T.Helper()
	values = url.Values{}
	for _, field := range hidden.FindAllStringSubmatch(p.content(), -1) {
		values.Add(field[1], html.UnescapeString(field[2]))
	}
	for i := 0; i < len(pairs); i += 2 {
		values.Set(pairs[i], pairs[i+1])
	}
	action := posts.FindStringSubmatch(p.content())
	require.NotNil(p.d.T, action, "no form in:\n%s", p.text())
	return html.UnescapeString(action[1]), values
}

func (p shown) submit(pairs ...string) shown { p.d.T.Helper(); return p.d.post(p.form(pairs...)) }

// crawl visits each page that links lead to from the given ones.
func (d *desk) crawl(visit func(address string, page shown), queue ...string) {
	seen := map[string]bool{}
	for ; len(queue) > 0; queue = queue[1:] {
		// The chart's links move with the clock.
		address := queue[0]
		if name := regexp.MustCompile(`(since|before)=[^&]*`).ReplaceAllString(address, "$1"); !seen[name] {
			seen[name] = true
			page := d.get(address)
			visit(address, page)
			for _, l := range page.links() {
				queue = append(queue, l.Href)
			}
		}
	}
}

var everyList = []string{"./", "records?state=all", "events?state=all", "messages?state=all", "payments?state=all", "payouts?state=all", "actions"}
