package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	// socketBuffer keeps the kernel from taking a whole body off the hands of a client or of the API.
	socketBuffer = 64 << 10
	// retryAfter is the least that a refused client waits. A random part keeps them from coming in waves.
	retryAfter = time.Second
)

// flood is many clients that all start at once, and send again and again until stop is closed.
type flood struct {
	overload
	addr string
	body []byte
	stop chan none

	// fresh counts those of the served requests that ran a handler.
	served, fresh, refused atomic.Int64
}

// start returns a function that waits for every client's last answer.
func (f *flood) start(ctx context.Context, clients, scopes int) (wait func() error) {
	group, ctx := errgroup.WithContext(ctx)
	head := f.head(f.body)
	for i := range clients {
		group.Go(func() error { return f.client(ctx, func() string { return head(i % scopes) }) })
	}
	return group.Wait
}

func (f *flood) client(ctx context.Context, head func() string) error {
	var conn net.Conn
	defer func() {
		if conn != nil {
			_ = conn.Close()
		}
	}()
	for {
		if conn == nil {
			dialed, err := new(net.Dialer).DialContext(ctx, "tcp", f.addr)
			if err != nil {
				return err
			}
			conn = dialed
		}
		refused, closed, err := f.exchange(ctx, conn.(*net.TCPConn), head())
		if err != nil {
			return err
		}
		if closed {
			_ = conn.Close()
			conn = nil
		}
		if refused {
			f.pause(retryAfter + rand.N(retryAfter/2))
		}
		select {
		case <-f.stop:
			return nil
		default:
		}
	}
}

func (f *flood) pause(length time.Duration) {
	select {
	case <-f.stop:
	case <-time.After(length):
	}
}

// exchange sends one request and checks its answer.
func (f *flood) exchange(ctx context.Context, conn *net.TCPConn, head string) (refused, closed bool, err error) {
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	err = errors.Join(conn.SetDeadline(time.Now().Add(replyGrace)), conn.SetReadBuffer(socketBuffer), conn.SetWriteBuffer(socketBuffer))
	if err != nil {
		return false, true, err
	}
	// A refusal may come while the body is still being sent. If the write fails otherwise, so does the read.
	go func() { _, _ = (&net.Buffers{[]byte(head), f.body}).WriteTo(conn) }()
	res, err := http.ReadResponse(bufio.NewReader(conn), nil)
	if err != nil {
		return false, true, fmt.Errorf("read a reply to the flood: %w", err)
	}
	defer res.Body.Close()
	refused = res.StatusCode == http.StatusServiceUnavailable && res.Header.Get("Retry-After") != ""
	if f.slowReply > 0 && !refused {
		f.pause(replyGrace)
	}
	size, err := io.Copy(io.Discard, res.Body)
	switch {
	case err != nil:
		return refused, true, fmt.Errorf("read a reply to the flood: %w", err)
	// A duplicate outlasts its wait only if the rounds are long.
	case refused, res.StatusCode == http.StatusConflict:
		f.refused.Add(1)
		return true, res.Close, nil
	case res.StatusCode >= http.StatusMultipleChoices, f.slowReply > 0 && size != f.slowReply:
		return false, true, fmt.Errorf("the flood got %s, with %d bytes", res.Status, size)
	}
	f.served.Add(1)
	if res.Header.Get("Idempotent-Replayed") == "" {
		f.fresh.Add(1)
	}
	return false, res.Close, nil
}
