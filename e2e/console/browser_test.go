//go:build browser

package console

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/require"

	"github.com/payonce/payonce/console"
	"github.com/payonce/payonce/internal/testsupport/apitest"
	"github.com/payonce/payonce/internal/testsupport/incidents"
)

func TestMain(m *testing.M) { apitest.Main(m) }

const (
	prefix = "/ops/payonce/"
	// patience only ends a test that has hung.
	patience = 5 * time.Minute
	// maxTabs is more than any page has controls.
	maxTabs = 200
)

// operator is a person at a browser, signed in to a console that is mounted under a prefix.
type operator struct {
	t    *testing.T
	ctx  context.Context
	base string
	role atomic.Int64
}

func signIn(t *testing.T, s *incidents.Service, role console.Role) *operator {
	o := &operator{t: t}
	o.role.Store(int64(role))
	pages, err := console.New(t.Context(), console.Config{
		Pool: s.Pool, Keyring: s.Keyring, Prefix: prefix, Logger: slog.New(slog.DiscardHandler),
		Authorize: func(*http.Request) (string, console.Role) { return "on-call", console.Role(o.role.Load()) },
	})
	require.NoError(t, err)
	t.Cleanup(pages.Close)
	mux := http.NewServeMux()
	mux.Handle(prefix, pages)
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)

	o.base, o.ctx = server.URL+prefix, startChromium(t)
	require.NoError(t, chromedp.Do(o.ctx, chromedp.EmulateViewport(1280, 800)))
	_, err = chromedp.Call(o.ctx, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: true})
	require.NoError(t, err)
	return o
}

func startChromium(t *testing.T) context.Context {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.DisableGPU, chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"), chromedp.WSURLReadTimeout(patience))
	if path, err := exec.LookPath("chromium"); err == nil { // or else chromedp looks where Chrome is installed
		options = append(options, chromedp.ExecPath(path))
	}
	if os.Geteuid() == 0 { // Chromium does not start as root without it
		options = append(options, chromedp.NoSandbox)
	}
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	return ctx
}

// load does something that leads to another page, and returns that page's status.
func (o *operator) load(step chromedp.Action[chromedp.Void]) int {
	o.t.Helper()
	response, err := chromedp.RunResponse(o.ctx, step)
	require.NoError(o.t, err)
	return int(response.Status)
}

// open types an address, which is relative to the console's.
func (o *operator) open(address string) int {
	o.t.Helper()
	return o.load(chromedp.Navigate(o.base + address))
}

func (o *operator) reload() { o.t.Helper(); o.load(chromedp.Reload()) }

// evaluate reads the page through the debugger, which works while the page's own scripts are off.
func evaluate[T any](o *operator, expression string) T {
	o.t.Helper()
	value, err := chromedp.Run(o.ctx, chromedp.Evaluate[T](expression))
	require.NoError(o.t, err)
	return value
}

// text is what can be read below the menu, with each run of spaces and line ends as one space.
func (o *operator) text() string {
	o.t.Helper()
	return strings.Join(strings.Fields(evaluate[string](o, `document.querySelector("main").innerText`)), " ")
}

// reads requires the page to show the phrases, in this order.
func (o *operator) reads(phrases ...string) {
	o.t.Helper()
	text := o.text()
	rest := text
	for _, phrase := range phrases {
		var found bool
		_, rest, found = strings.Cut(rest, phrase)
		require.True(o.t, found, "%q is missing, or out of order, in:\n%s", phrase, text)
	}
}

// await leaves a page to load itself again until it shows a phrase.
func (o *operator) await(phrase string) {
	o.t.Helper()
	shows := chromedp.Evaluate[bool](fmt.Sprintf(`document.readyState == "complete" && document.body.innerText.includes(%q)`, phrase))
	require.Eventually(o.t, func() bool {
		shown, err := chromedp.Run(o.ctx, shows) // it fails between two pages
		return err == nil && shown
	}, patience, 100*time.Millisecond)
}

const focusScript = `(e => ({
	Name: e == document.body ? "" : (e.ariaLabel || e.labels?.[0]?.innerText || e.innerText).trim(),
	Outlined: getComputedStyle(e).outlineStyle != "none",
}))(document.activeElement)`

// tabTo presses Tab until a control whose name starts with the given one has the focus, visibly.
func (o *operator) tabTo(name string) {
	o.t.Helper()
	for range maxTabs {
		o.press(kb.Tab)
		focus := evaluate[struct {
			Name     string
			Outlined bool
		}](o, focusScript)
		if strings.HasPrefix(focus.Name, name) {
			require.True(o.t, focus.Outlined, "%q does not show that it has the focus", name)
			return
		}
	}
	require.Fail(o.t, "Tab does not reach "+name, o.text())
}

func (o *operator) press(keys string) {
	o.t.Helper()
	require.NoError(o.t, chromedp.Do(o.ctx, chromedp.KeyEvent(keys)))
}

// fill types into a field. A space ticks a check box or a radio button.
func (o *operator) fill(name, keys string) { o.t.Helper(); o.tabTo(name); o.press(keys) }

// follow presses Enter on a link or a button, and returns the status of the page that it leads to.
func (o *operator) follow(name string) int {
	o.t.Helper()
	o.tabTo(name)
	return o.load(chromedp.KeyEvent(kb.Enter))
}

func (o *operator) search(text string) {
	o.t.Helper()
	o.fill("Search", text)
	require.Equal(o.t, http.StatusOK, o.load(chromedp.KeyEvent(kb.Enter)))
}

// framedAddress is what the page's one frame holds.
func (o *operator) framedAddress() string {
	o.t.Helper()
	tree, err := chromedp.Call(o.ctx, page.GetFrameTree, struct{}{})
	require.NoError(o.t, err)
	require.Len(o.t, tree.FrameTree.ChildFrames, 1)
	return tree.FrameTree.ChildFrames[0].Frame.URL
}
