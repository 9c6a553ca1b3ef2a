// Package loopback serves the console to one person on their own machine, with no sign-in but a link
// that works once.
package loopback

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/payonce/payonce/console"
	"github.com/payonce/payonce/encryption"
)

const cookieName = "payonce_console"

// ErrNotLoopback means that an address is malformed, or could be reached from another machine.
var ErrNotLoopback = errors.New("the address must be on loopback, with a port, as in 127.0.0.1:8090")

// Config configures a [Server].
type Config struct {
	// Addr is a loopback address. Port 0 takes a free one.
	Addr string
	// Name and Role are those of whoever opens the link.
	Name    string
	Role    console.Role
	Pool    *pgxpool.Pool
	Keyring *encryption.Keyring
	// Logger defaults to slog.Default().
	Logger *slog.Logger
}

// Server is a running console.
type Server struct {
	console *console.Console
	http    *http.Server
	origin  string
	served  chan struct{}

	// A browser sends a cookie to every port of a host, but only under the cookie's path. So the path is
	// random, and other programs on this machine never get the session.
	prefix, token, session string
	opened                 atomic.Bool
}

// CheckAddr returns [ErrNotLoopback], or nil.
func CheckAddr(addr string) error {
	host, port, err := net.SplitHostPort(addr)
	if err != nil || !isLoopback(host) {
		return ErrNotLoopback
	}
	if _, err := strconv.ParseUint(port, 10, 16); err != nil {
		return ErrNotLoopback
	}
	return nil
}

func isLoopback(host string) bool {
	addr, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || (err == nil && addr.IsLoopback())
}

// Start listens, and serves until [Server.Close].
func Start(ctx context.Context, cfg Config) (*Server, error) {
	if err := CheckAddr(cfg.Addr); err != nil {
		return nil, err
	}
	s := &Server{prefix: "/" + strings.ToLower(rand.Text()), token: rand.Text(), session: rand.Text(), served: make(chan struct{})}
	var err error
	s.console, err = console.New(ctx, console.Config{
		Pool: cfg.Pool, Keyring: cfg.Keyring, Logger: cfg.Logger, Prefix: s.prefix,
		Authorize: func(r *http.Request) (string, console.Role) {
			if !s.signedIn(r) {
				return "", console.NoAccess
			}
			return cfg.Name, cfg.Role
		},
	})
	if err != nil {
		return nil, err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", cfg.Addr)
	if err != nil {
		s.console.Close()
		return nil, fmt.Errorf("serve the console: %w", err)
	}
	s.origin = "http://" + listener.Addr().String()
	s.http = &http.Server{Handler: http.HandlerFunc(s.serve), ReadTimeout: time.Minute, WriteTimeout: 2 * time.Minute}
	go func() {
		defer close(s.served)
		_ = s.http.Serve(listener) // it waits out what is temporary, so only Close ends it
	}()
	return s, nil
}

// Link signs in the first browser that opens it.
func (s *Server) Link() string { return s.origin + "/open?token=" + s.token }

// Close stops serving, and waits for the item that each action is at.
func (s *Server) Close() {
	s.http.Close()
	<-s.served
	s.console.Close()
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	// A web page can point a name of its own at 127.0.0.1, and the browser then lets it read the answers.
	// Any port will do, for the sake of ssh -L.
	if !isLoopback((&url.URL{Host: r.Host}).Hostname()) {
		http.Error(w, "The console answers only to localhost and loopback addresses.", http.StatusMisdirectedRequest)
		return
	}
	if r.URL.Path != "/open" {
		s.console.ServeHTTP(w, r)
		return
	}
	w.Header().Set("Cache-Control", "no-store")
	if r.Method != http.MethodGet || !same(r.URL.Query().Get("token"), s.token) || s.opened.Swap(true) {
		http.Error(w, "This link is wrong, or has been used. Go back to the tab that opened it, or start the console again.", http.StatusForbidden)
		return
	}
	http.SetCookie(w, &http.Cookie{Name: cookieName, Value: s.session, Path: s.prefix, HttpOnly: true, SameSite: http.SameSiteLaxMode})
	http.Redirect(w, r, s.prefix+"/", http.StatusSeeOther)
}

func (s *Server) signedIn(r *http.Request) bool {
	cookie, err := r.Cookie(cookieName)
	return err == nil && same(cookie.Value, s.session)
}

func same(a, b string) bool { return subtle.ConstantTimeCompare([]byte(a), []byte(b)) == 1 }
