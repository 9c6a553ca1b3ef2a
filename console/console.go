package console

import (
	"context"
	"errors"
	"fmt"
	"html/template"
	"net/http"
	"path"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/payonce/payonce/internal/db"
	"github.com/payonce/payonce/internal/operate"
	"github.com/payonce/payonce/internal/tasks"
)

const (
	pageTimeout = 30 * time.Second
	// maxFormBytes has room for the largest action, and for a step's largest result.
	maxFormBytes = 8 << 20
	// maxActions bounds the actions under way in one process, and so leaves it connections for pages.
	maxActions = 3

	contentPolicy = "default-src 'none'; style-src 'self'; img-src 'self'; form-action 'self'; frame-ancestors 'none'; base-uri 'none'"
)

// Console is the operator's web page. It is safe for concurrent use.
type Console struct {
	cfg       Config
	pool      *pgxpool.Pool
	service   *operate.Service
	templates *template.Template
	routes    map[string]route
	origins   http.CrossOriginProtection

	tasks   *tasks.Group
	actions chan struct{} // holds one value for each action under way
}

// route is one page. All are at one level, so that the same relative links work from each.
type route struct {
	role    Role
	methods string
	serve   func(*visit) error
}

// New checks cfg and the database's schema. The error names each mistake in cfg.
func New(ctx context.Context, cfg Config) (*Console, error) {
	cfg = cfg.withDefaults()
	if err := cfg.check(); err != nil {
		return nil, err
	}
	templates, err := parseTemplates()
	if err != nil {
		return nil, fmt.Errorf("console: %w", err)
	}
	pool, err := db.Spare(ctx, cfg.Pool)
	if err != nil {
		return nil, fmt.Errorf("console: %w", err)
	}
	service, err := operate.Open(ctx, pool, cfg.Keyring)
	if err != nil {
		pool.Close()
		return nil, fmt.Errorf("console: %w", err)
	}
	c := &Console{cfg: cfg, pool: pool, service: service, templates: templates, tasks: tasks.NewGroup(), actions: make(chan struct{}, maxActions)}

	const get, post, both = "GET, HEAD", "POST", "GET, HEAD, POST"
	c.routes = map[string]route{
		"":            {View, get, c.overview},
		"search":      {View, both, c.search},
		"records":     {View, get, c.records},
		"records.csv": {View, get, c.exportRecords},
		"record":      {View, get, c.record},
		"events":      {View, get, c.events},
		"event":       {View, get, c.event},
		"messages":    {View, get, c.messages},
		"message":     {View, get, c.message},
		"payments":    {View, get, c.payments},
		"payment":     {View, get, c.payment},
		"payouts":     {View, get, c.payouts},
		"payout":      {View, get, c.payout},
		"actions":     {View, get, c.actionLog},
		"action":      {View, get, c.action},
		"resolve":     {Act, both, c.resolve},
		"settle":      {Act, both, c.settle},
		"preview":     {Act, both, c.preview},
		"run":         {Act, post, c.run},
		"console.css": {View, get, serveAsset},
		"icon.svg":    {View, get, serveAsset},
	}
	return c, nil
}

// Close stops each action after its present item, logs the rest as skipped, and closes the console's
// own connections. Call it after the HTTP server has shut down.
func (c *Console) Close() {
	c.tasks.Close()
	c.service.Close()
	c.pool.Close()
}

// ServeHTTP serves one page. Every request passes the same checks, in this order, before any page's code runs.
func (c *Console) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("Content-Security-Policy", contentPolicy)
	header.Set("X-Frame-Options", "DENY")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Cache-Control", "no-store")
	// With no-referrer, a browser would blank the Origin by which its posts over plain HTTP are checked.
	header.Set("Referrer-Policy", "same-origin")
	r.Body = http.MaxBytesReader(w, r.Body, maxFormBytes)

	name, role := c.cfg.Authorize(r)
	if role < View || role > Act || strings.TrimSpace(name) == "" {
		http.Error(w, "You have no access to the payonce console.", http.StatusForbidden)
		return
	}
	if r.URL.Path == c.cfg.Prefix {
		addSlash(w, r)
		return
	}
	page, underPrefix := strings.CutPrefix(r.URL.Path, c.cfg.Prefix+"/")
	route, known := c.routes[page]
	if !underPrefix || !known {
		http.Error(w, "There is no such page. If every page says so, set console.Config.Prefix to where the console is mounted.", http.StatusNotFound)
		return
	}

	ctx, cancel := context.WithTimeout(r.Context(), pageTimeout)
	defer cancel()
	v := &visit{console: c, w: w, r: r.WithContext(ctx), ctx: ctx, page: page, name: name, role: role, now: time.Now()}
	err := c.admit(v, route)
	if err == nil {
		err = route.serve(v)
	}
	if err != nil {
		v.fail(err)
	}
}

func (c *Console) admit(v *visit, route route) error {
	if !strings.Contains(", "+route.methods+",", " "+v.r.Method+",") {
		v.w.Header().Set("Allow", route.methods)
		return problem{http.StatusMethodNotAllowed, "this page does not take that method"}
	}
	if c.origins.Check(v.r) != nil {
		return problem{http.StatusForbidden, "the form was sent from another site; behind a proxy, pass the browser's Host header on"}
	}
	if v.role < route.role {
		return problem{http.StatusForbidden, "your role does not let you change anything"}
	}
	err := v.r.ParseForm()
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return problem{http.StatusRequestEntityTooLarge, "the form is over 8 MiB; the payonce command can read a body from a file"}
	}
	if err != nil {
		return problem{http.StatusBadRequest, "the address or the form is damaged"}
	}
	return nil
}

// addSlash redirects to the overview. Only the address that the browser sent has its last part, which
// http.StripPrefix removes from the URL.
func addSlash(w http.ResponseWriter, r *http.Request) {
	sent, _, _ := strings.Cut(r.RequestURI, "?")
	w.Header().Set("Location", "./"+path.Base(sent)+"/")
	w.WriteHeader(http.StatusSeeOther)
}
