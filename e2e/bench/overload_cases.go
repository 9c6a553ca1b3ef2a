package main

import (
	"bytes"
	"compress/gzip"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"strings"
)

// heads returns a function that makes the line and headers of each request with that body.
type heads func(body []byte) func(scope int) string

// overload is one kind of flood.
type overload struct {
	contender           string
	clients             int
	body                func() []byte
	head, bystanderHead heads
	// scoped says that the flood can be spread over several scopes.
	scoped bool
	// slowReply, if set, is the size of a stored response, which clients do not read until the flood ends.
	slowReply int64
}

func waitingDuplicates() overload {
	return overload{
		contender: floodedAPI, clients: 500, scoped: true, bystanderHead: guardedHead(route, "", rand.Text),
		body: largeJSON, head: guardedHead(slowRoute, "", sameKey),
	}
}

func slowReplays() overload {
	return overload{
		contender: floodedAPI, clients: 150, scoped: true, bystanderHead: guardedHead(route, "", rand.Text), slowReply: exportBytes,
		body: func() []byte { return []byte("{}") }, head: guardedHead(exportRoute, "", sameKey),
	}
}

func compressedBodies() overload {
	body := func() []byte {
		var out bytes.Buffer
		w := gzip.NewWriter(&out)
		_, _ = w.Write(largeJSON()) // a buffer takes everything
		_ = w.Close()
		return out.Bytes()
	}
	return overload{
		contender: floodedAPI, clients: 500, scoped: true, bystanderHead: guardedHead(route, "", rand.Text),
		body: body, head: guardedHead(importRoute, "Content-Encoding: gzip\r\n", rand.Text),
	}
}

func largeEvents() overload {
	// Random text, which Postgres cannot shrink.
	body := func() []byte {
		text := []byte(`{"data":"`)
		for len(text) < 25_000_000 {
			text = append(text, rand.Text()...)
		}
		return append(text, `"}`...)
	}
	return overload{contender: floodedReceiver, clients: 20, body: body, head: gitHubHead, bystanderHead: gitHubHead}
}

// largeJSON is just under 1 MiB, and compresses to 2 KB.
func largeJSON() []byte {
	const item = `{"amount":1},`
	return []byte("[" + strings.Repeat(item, (1<<20-3)/len(item)) + "0]")
}

func sameKey() string { return blankKey }

func guardedHead(path, headers string, key func() string) heads {
	return func(body []byte) func(int) string {
		return func(scope int) string {
			return fmt.Sprintf("POST %s HTTP/1.1\r\nHost: bench\r\n%s: flood-%d\r\n%s: %s\r\n%sContent-Type: application/json\r\nContent-Length: %d\r\n\r\n",
				path, scopeHeader, scope, keyHeader, key(), headers, len(body))
		}
	}
}

// gitHubHead gives each request a new id. The signature does not cover it, and so is made once.
func gitHubHead(body []byte) func(int) string {
	mac := hmac.New(sha256.New, []byte(eventKey))
	mac.Write(body)
	signature := mac.Sum(nil)
	return func(int) string {
		return fmt.Sprintf("POST %s HTTP/1.1\r\nHost: bench\r\nX-GitHub-Delivery: %s\r\nX-GitHub-Event: push\r\n"+
			"X-Hub-Signature-256: sha256=%x\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n",
			eventRoute, rand.Text(), signature, len(body))
	}
}
