package main

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/payonce/payonce/hashing"
	"github.com/payonce/payonce/internal/operate"
)

// consolePage is one request to the console, and the answer that it must get.
type consolePage struct {
	address string
	// link, if set, is the text of a link on that page, and the page behind it is the one measured.
	link string
	// status is 200 if it is zero.
	status int
	// shows must be in the body, or in a redirect's address.
	shows string
}

func (p consolePage) String() string {
	address := regexp.MustCompile(`([0-9a-f]{6})[0-9a-f]{58}`).ReplaceAllString(p.address, "$1…")
	return strings.TrimSuffix("`/"+address+"`, then "+p.link, ", then ")
}

const (
	someRows = "<td"
	noRows   = `<p class="empty"`
	nextPage = "Next page"

	// The first payout's id, by historyFillSQL.
	paidPayout = "po-c4ca4238a0b92382"
)

// showing makes a page of each address in a list with spaces between them.
func showing(shows, prefix, addresses string) (pages []consolePage) {
	for address := range strings.FieldsSeq(addresses) {
		pages = append(pages, consolePage{address: prefix + address, shows: shows})
	}
	return pages
}

// consolePages has every route that a GET reaches. records is the size of the smaller database.
func consolePages(records int) []consolePage {
	return slices.Concat(
		[]consolePage{{shows: "Stuck payouts"}, {address: "console.css", shows: "body"}, {address: "icon.svg", shows: "<svg"}},
		recordPages(records), eventPages(), messagePages(), moneyPages(), searchPages(), actionPages())
}

func backlogHash(state string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(state+"1"))) }

func recordPages(records int) []consolePage {
	unknown := "record?hash=" + backlogHash("unknown")
	pages := slices.Concat(
		showing(someRows, "records?state=", `unfinished unknown half-done resumable running finished released all unfinished&scope=troubled
			all&scope=shop-1 all&resource=pay-000000001 finished&resource=also-pay-000000001 unknown&resource=late-1`),
		showing(noRows, "records?state=", `unfinished&scope=none resumable&route=none finished&scope=none released&route=none all&scope=none
			all&before=2001-01-01T00:00:00 all&since=2999-01-01T00:00:00 all&resource=none unfinished&resource=none`),
		showing("late-1", "records.csv?state=", "unfinished unknown half-done resumable running all&resource=late-1"),
		[]consolePage{
			{address: "records", link: nextPage, shows: someRows},
			{address: "records?state=finished", link: nextPage, shows: someRows},
			{address: "records.csv?state=all", status: http.StatusBadRequest, shows: "whole table"},
			{address: unknown, shows: "Its payouts"},
			{address: "record?hash=" + backlogHash("released"), shows: "resumed now"},
			{address: "record?bodies=1&hash=" + hashing.Key(scope, knownKey).String(), shows: "Response body"},
			{address: "record?hash=" + backlogHash("none"), status: http.StatusNotFound, shows: "such record"},
			{address: unknown, link: "Resolve the record", shows: `name="reason"`},
			{address: unknown, link: "Settle this step", shows: `name="reason"`},
		})
	if records > operate.ScanSize {
		pages = append(pages, consolePage{address: "records?state=finished&scope=none", link: nextPage, shows: noRows})
	}
	return pages
}

func eventPages() []consolePage {
	return slices.Concat(
		showing(someRows, "events?state=", "stuck failed pending running done all stuck&source=provider-1 all&type=type-1"),
		showing(noRows, "events?state=", "stuck&source=provider-2 failed&type=none done&source=none all&type=none all&before=2001-01-01T00:00:00"),
		showing("Payload", "event?bodies=1&source=provider-1&id=", "failed-1 event-000000001"),
		[]consolePage{
			{address: "events", link: nextPage, shows: someRows},
			{address: "events?state=done", link: nextPage, shows: someRows},
			{address: "event?source=provider-1&id=none", status: http.StatusNotFound, shows: "such event"},
			{address: "event?id=failed-1", shows: "Its last attempt failed"},
		})
}

func messagePages() []consolePage {
	return slices.Concat(
		showing(someRows, "messages?state=", "dead waiting all"),
		showing(noRows, "messages?state=", "all&topic=none"),
		[]consolePage{
			{address: "messages?state=all", link: nextPage, shows: someRows},
			{address: "messages", link: "discarded-1", shows: "given up"},
		})
}

func moneyPages() []consolePage {
	const common = "attention stuck conflicts waiting all attention&prefix=late- "
	return slices.Concat(
		showing(someRows, "payments?state=", common+"capturing captured succeeded all&prefix=pay-"),
		showing(noRows, "payments?state=", "pending authorized failed canceled partially_refunded refunded attention&prefix=pay- all&prefix=none"),
		showing(someRows, "payouts?state=", common+"pending paid all&prefix=po-c"),
		// A sixteenth of the payouts start with po-c.
		showing(noRows, "payouts?state=", "in_transit failed canceled returned reversed attention&prefix=po-c failed&prefix=po-c all&prefix=none"),
		showing(someRows, "payment?id=", "pay-000000001 late-1 early-1"),
		showing(someRows, "payout?id=", paidPayout+" late-1 early-1"),
		[]consolePage{
			{address: "payments", link: nextPage, shows: someRows},
			{address: "payments?state=all", link: nextPage, shows: someRows},
			{address: "payouts", link: nextPage, shows: someRows},
			{address: "payouts?state=attention&prefix=late-1", shows: ">late-1<"},
			{address: "payouts?state=paid", link: nextPage, shows: someRows},
			{address: "payment?id=none", status: http.StatusNotFound, shows: "such payment"},
			{address: "payout?id=none", status: http.StatusNotFound, shows: "such payout"},
		})
}

func searchPages() []consolePage {
	leadsTo := func(page, text string) consolePage {
		return consolePage{address: "search?q=" + url.QueryEscape(text), status: http.StatusSeeOther, shows: page + "?"}
	}
	return slices.Concat(
		showing(someRows, "search?q=", "late-1 pay-000000001"),
		// The second is tried in three spellings, and each space as the one between a scope and a key.
		showing("Nothing", "search?q=", "none +%22a+b+c+d+e+f+g+h+i%22"),
		[]consolePage{
			{address: "search", shows: "Search"},
			leadsTo("record", backlogHash("unknown")), leadsTo("record", scope+" "+knownKey), leadsTo("record", "also-pay-000000001"),
			leadsTo("event", "event-000000001"), leadsTo("message", "discarded-1"), leadsTo("payout", paidPayout),
		})
}

func actionPages() []consolePage {
	nothing := func(query string) consolePage {
		return consolePage{address: "preview?all=1&" + query, status: http.StatusConflict, shows: "Nothing to"}
	}
	return slices.Concat(
		showing(someRows, "", "actions action?id=00000000-0000-0000-0000-000000000001"),
		showing("Selected", "preview?all=1&kind=", "resume resume&state=all replay&state=failed replay&state=all retry"),
		[]consolePage{
			nothing("kind=resume&state=finished"), nothing("kind=resume&state=all&scope=none"),
			nothing("kind=replay&state=done"), nothing("kind=replay&state=all&source=provider-2"), nothing("kind=retry&topic=none"),
			{address: "record?hash=" + backlogHash("released"), link: "Resume now", shows: "Selected"},
			{address: "event?source=provider-1&id=failed-1", link: "Replay", shows: "Selected"},
		})
}
