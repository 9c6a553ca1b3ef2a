//go:build browser

package console

import (
	"flag"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/payonce/payonce/console"
	"github.com/payonce/payonce/internal/testsupport/incidents"
)

var screenshots = flag.String("screenshots", "", "save a picture of every screen in this `directory`")

// faultsScript lists what is wrong with the page as it is laid out now.
const faultsScript = `[
	document.documentElement.scrollWidth > document.documentElement.clientWidth && "it scrolls sideways",
	getComputedStyle(document.body).marginTop != "0px" && "its style sheet is missing",
	...performance.getEntriesByType("resource").map(r => !r.name.startsWith(%q) && "it loads " + r.name),
	...[...document.querySelectorAll("a, button, select, textarea, input:not([type=hidden])")].map(e =>
		!(e.ariaLabel || e.labels?.[0]?.innerText || e.textContent).trim() && "it has a control without a name: " + e.outerHTML),
].filter(Boolean)`

// inspect checks the present page at both widths.
func (o *operator) inspect(name string) {
	o.t.Helper()
	for size, width := range map[string]int64{"desktop": 1280, "phone": 375} {
		require.NoError(o.t, chromedp.Do(o.ctx, chromedp.EmulateViewport(width, 640)))
		assert.Empty(o.t, evaluate[[]string](o, fmt.Sprintf(faultsScript, o.base)), "%s on a %s", name, size)
		if *screenshots != "" {
			o.photograph(name + "." + size)
		}
	}
}

func (o *operator) photograph(name string) {
	for _, scheme := range []string{"light", "dark"} {
		features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}
		_, err := chromedp.Call(o.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: features})
		require.NoError(o.t, err)
		picture, err := chromedp.Run(o.ctx, chromedp.FullScreenshot(100))
		require.NoError(o.t, err)
		require.NoError(o.t, os.WriteFile(filepath.Join(*screenshots, name+"."+scheme+".png"), picture, 0o600))
	}
}

func (o *operator) inspectAll(state string, addresses map[string]string) {
	o.t.Helper()
	for name, address := range addresses {
		require.Equal(o.t, http.StatusOK, o.open(address), name)
		o.inspect(state + "-" + name)
	}
}

var sections = map[string]string{
	"overview": "", "records": "records?state=all", "events": "events?state=all", "messages": "messages?state=all",
	"payments": "payments?state=all", "payouts": "payouts?state=all", "actions": "actions", "search": "search?q=po_wire",
}

func TestEveryEmptyScreenFits(t *testing.T) {
	o := signIn(t, incidents.New(t), console.Act)
	o.inspectAll("empty", sections)
	require.Equal(t, http.StatusNotFound, o.open("payout?id=po_none"))
	o.inspect("empty-missing")
}

func TestEveryFullScreenFits(t *testing.T) {
	s := incidents.New(t)
	sample := s.Fill()
	outage := incidents.Orders(9, incidents.Order{ID: "po_8f3k", Scope: "initech"})
	long := incidents.Order{ID: strings.Repeat("W", 200), Scope: strings.Repeat("M", 200)}
	s.Strand(append(outage, long)...)
	s.Age(40*time.Minute, outage[:6]...)
	s.Age(2*time.Hour, outage[:2]...)
	s.Age(7*time.Hour, sample.Refund)
	story := func(order incidents.Order) string { return "record?hash=" + order.Hash().String() }
	o := signIn(t, s, console.Act)

	o.open("messages")
	o.follow("msg_1")
	o.inspect("full-message")
	o.follow("Drop")
	o.inspect("full-drop")
	o.fill("Reason", "the shop has closed")
	o.follow("Drop 1 message")
	o.await("dropped.")

	o.open("events")
	o.follow("Replay all that match")
	o.inspect("full-preview")
	s.Deliver("evt_1", "transfer.returned")
	o.fill("Reason", "the wallet exists now")
	o.follow("Replay 2 events")
	o.await("Not done")
	o.inspect("full-action")

	o.open(story(sample.Refund))
	o.follow("Resolve the record")
	o.inspect("full-resolve")
	o.open(story(sample.Wire))
	o.follow("Settle this step")
	o.inspect("full-settle")
	o.reviewSettlement()
	o.inspect("full-confirm")

	o.inspectAll("full", sections)
	o.inspectAll("full", map[string]string{
		"story-doubt": story(sample.Wire), "story-unknown": story(sample.Refund), "story-paid": story(sample.Paid) + "&bodies=1", "story-long": story(long),
		"event": "event?source=bank&id=evt_1&bodies=1", "payout": "payout?id=po_twice", "payment": "payment?id=pay_refunded",
	})

	o.reviewSettlement()
	s.Send(sample.Wire)
	o.follow("Confirm")
	o.inspect("full-stale")
}
