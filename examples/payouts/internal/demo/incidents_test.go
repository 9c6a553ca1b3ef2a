package demo

import (
	"html"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// browser is signed in to the console.
type browser struct {
	client *http.Client
	base   string
}

// open gets a page, or posts the form to it, and returns what is between its header and its footer.
func (b *browser) open(t require.TestingT, address string, form url.Values) string {
	resp, err := func() (*http.Response, error) {
		if form != nil {
			return b.client.PostForm(b.base+address, form)
		}
		return b.client.Get(b.base + address)
	}()
	require.NoError(t, err)
	defer resp.Body.Close()
	page, err := io.ReadAll(resp.Body)
	require.NoError(t, err)
	require.Equal(t, http.StatusOK, resp.StatusCode, "%s", page)
	if b.base == "" {
		b.base = resp.Request.URL.String()
	}
	_, content, _ := strings.Cut(string(page), "<main")
	return html.UnescapeString(content)
}

// link returns the first address on the page that leads to the named one.
func link(t require.TestingT, page, name string) string {
	found := regexp.MustCompile(`href="(` + name + `\?[^"]*)"`).FindStringSubmatch(page)
	require.NotNil(t, found, "no link to %s in %s", name, page)
	return found[1]
}

// findIncidents does what serve's last lines invite its reader to do.
func findIncidents(t *testing.T, out string) {
	jar, err := cookiejar.New(nil)
	require.NoError(t, err)
	b := &browser{client: &http.Client{Jar: jar, Transport: &http.Transport{DisableKeepAlives: true}}}
	words := strings.Fields(out)
	b.open(t, words[len(words)-1], nil)

	lineOf := func(name string) string {
		line := regexp.MustCompile(`(?m)^  ` + name + `  +(.*)`).FindStringSubmatch(out)
		require.NotNil(t, line, name)
		return line[1]
	}
	idsOf := func(name string) []string {
		ids := regexp.MustCompile(`po_\w+|evt_\d+|[0-9a-f-]{36}`).FindAllString(lineOf(name), -1)
		require.NotEmpty(t, ids, name)
		return ids
	}
	require.Len(t, idsOf("being resumed"), stranded)
	for name, list := range map[string]string{
		"finished": "records?state=finished", "in conflict": "payouts?state=conflicts", "failed event": "events", "dead message": "messages",
		"being resumed": "records?state=resumable", "in doubt": "records?state=resumable",
	} {
		for _, id := range idsOf(name) {
			// Repeated, since a record is running during each try.
			require.EventuallyWithT(t, func(c *assert.CollectT) { assert.Contains(c, b.open(c, list, nil), id, name) }, 40*time.Second, 100*time.Millisecond)
		}
	}
	require.Contains(t, b.open(t, "search?q="+idsOf("returned")[0], nil), ">returned<")

	wire := "search?q=" + idsOf("in doubt")[0]
	require.Contains(t, b.open(t, wire, nil), ">pending<")
	require.EventuallyWithT(t, func(c *assert.CollectT) { // a try in between makes the form stale
		story := b.open(c, link(c, b.open(c, wire, nil), "record"), nil)
		b.open(c, link(c, story, "settle"), url.Values{
			"stage": {"confirm"}, "id": {uuid.NewString()}, "outcome": {"happened"}, "reason": {"the bank's list has it"},
			"body": {regexp.MustCompile(`\{.*\}`).FindString(lineOf("in doubt"))},
		})
	}, 40*time.Second, 100*time.Millisecond)
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		assert.Regexp(c, `(?s)>finished 201<.*>paid<`, b.open(c, wire, nil))
	}, 40*time.Second, 100*time.Millisecond)

	resp, err := b.client.Get(regexp.MustCompile(`(?m)^Bank .*, at (.*)`).FindStringSubmatch(out)[1] + "/transfers")
	require.NoError(t, err)
	defer resp.Body.Close()
	transfers, err := io.ReadAll(resp.Body)
	require.NoError(t, err)
	require.Equal(t, 1, strings.Count(string(transfers), forgottenDestination), "the wire was sent once")
}
