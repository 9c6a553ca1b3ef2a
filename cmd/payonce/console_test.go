package main

import (
	"bufio"
	"context"
	"io"
	"net"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/alecthomas/kong"
	"github.com/google/uuid"
	"github.com/stretchr/testify/require"

	"github.com/payonce/payonce/internal/operate"
	"github.com/payonce/payonce/records"
)

// tab is a browser that has opened the link of a running console command.
type tab struct {
	t              *testing.T
	client         *http.Client
	base, overview string
	// stop ends the command's context, and returns its exit code.
	stop func() int
}

func (d *desk) openConsole(args ...string) *tab {
	d.t.Helper()
	ctx, cancel := context.WithCancel(d.t.Context())
	printed, stdout := io.Pipe()
	exited := make(chan int, 1)
	go func() {
		defer stdout.Close()
		exited <- run(ctx, append([]string{"console"}, args...), func(name string) string { return d.env[name] }, strings.NewReader(""), stdout, d.t.Output())
	}()
	jar, err := cookiejar.New(nil)
	require.NoError(d.t, err)
	b := &tab{t: d.t, client: &http.Client{Jar: jar, Transport: &http.Transport{DisableKeepAlives: true}}}
	b.stop = sync.OnceValue(func() int {
		cancel()
		select {
		case code := <-exited:
			return code
		case <-time.After(waitLimit):
			d.t.Error("the command outlived its context")
			return -1
		}
	})
	d.t.Cleanup(func() { b.stop() })

	link, err := bufio.NewReader(printed).ReadString('\n')
	require.NoError(d.t, err)
	require.Regexp(d.t, `^http://127\.0\.0\.1:\d+/open\?token=\w+\n$`, link)
	resp, err := b.client.Get(strings.TrimSpace(link))
	require.NoError(d.t, err)
	defer resp.Body.Close()
	page, err := io.ReadAll(resp.Body)
	require.NoError(d.t, err)
	require.Equal(d.t, http.StatusOK, resp.StatusCode, "%s", page)
	b.base, b.overview = resp.Request.URL.String(), string(page)
	return b
}

// finish sends the last form of resolving a record with a response, and returns the status.
func (b *tab) finish(seen records.Record) int {
	resp, err := b.client.PostForm(b.base+"resolve", url.Values{
		"hash": {seen.KeyHash.String()}, "seen": {seen.Version()}, "stage": {"confirm"}, "id": {uuid.NewString()},
		"outcome": {"happened"}, "status": {"201"}, "body": {`{"id":"po_shop"}`}, "reason": {"the provider has it"},
	})
	require.NoError(b.t, err)
	defer resp.Body.Close()
	return resp.StatusCode
}

func TestTheConsolesLinkServesTheOverviewUntilTheCommandEnds(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	d.crash("k", 0)
	b := d.openConsole()
	require.Regexp(t, `(?s)<title>Overview.*can act.*POST /pay`, b.overview)

	base, err := url.Parse(b.base)
	require.NoError(t, err)
	idle, err := net.Dial("tcp", base.Host)
	require.NoError(t, err)
	defer idle.Close()
	require.Zero(t, b.stop())
	_, _ = io.WriteString(idle, "GET / HTTP/1.0\r\n\r\n") // a closed connection may fail here or in the read
	answer, _ := io.ReadAll(idle)
	require.Empty(t, string(answer), "the server has stopped too")
}

func TestTheConsoleActsOnlyInItsRoleAndUnderItsName(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	d.crash("k", 0)
	seen := d.record("k")
	for role, shown := range map[string]string{"view": "can view", "bodies": "can see bodies"} {
		b := d.openConsole("--role", role)
		require.Contains(t, b.overview, shown)
		require.Equal(t, http.StatusForbidden, b.finish(seen), role)
	}
	require.Equal(t, seen, d.record("k"))
	require.Zero(t, d.count("actions"))

	require.Equal(t, http.StatusOK, d.openConsole("--by", " night shift ").finish(seen))
	d.await(1, "idempotency_resolutions WHERE resolved_by = 'night shift'")
	require.Zero(t, d.count("idempotency_records WHERE position('po_shop' IN response) > 0"), "the response is encrypted")
}

func TestTheConsoleRefusesABadAddressOrRoleBeforeItConnects(t *testing.T) {
	t.Parallel()
	d := &desk{t: t} // with no database, a command that let these through would fail before it listened
	for _, addr := range []string{":8090", "0.0.0.0:8090", "192.0.2.1:8090", "shop.example:8090", "127.0.0.1", "127.0.0.1:80900"} {
		got := d.run(exitUsage, "console --listen", addr)
		require.Contains(t, got.err, "--listen: the address must be on loopback")
		require.Empty(t, got.out)
	}
	require.Contains(t, d.run(exitUsage, "console --role admin").err, "--role")
}

func TestTheConsoleAndStatusAgreeOnWhatNeedsAttention(t *testing.T) {
	t.Parallel()
	var cli commands
	_, err := kong.Must(&cli).Parse([]string{"status"})
	require.NoError(t, err)
	thresholds, err := cli.Status.thresholds()
	require.NoError(t, err)
	require.Equal(t, operate.DefaultThresholds(), thresholds)
}
