package console

import (
	"bytes"
	"context"
	"embed"
	"errors"
	"html/template"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/payonce/payonce/encryption"
	"github.com/payonce/payonce/internal/operate"
	"github.com/payonce/payonce/internal/visible"
)

//go:embed templates assets
var files embed.FS

// Package template keeps text from becoming markup. The functions text and lines also spell out the
// characters that would hide or reorder it.
func parseTemplates() (*template.Template, error) {
	funcs := template.FuncMap{"text": visible.Text, "lines": visibleLines, "sentence": sentence, "count": count}
	return template.New("").Funcs(funcs).ParseFS(files, "templates/*.html")
}

func serveAsset(v *visit) error {
	v.w.Header().Set("Cache-Control", "private, max-age=300")
	v.w.Header().Set("Content-Type", map[string]string{"console.css": "text/css; charset=utf-8", "icon.svg": "image/svg+xml"}[v.page])
	http.ServeFileFS(v.w, v.r, files, "assets/"+v.page)
	return nil
}

// visit is one request from a person who has passed Authorize.
type visit struct {
	console *Console
	w       http.ResponseWriter
	r       *http.Request
	ctx     context.Context
	page    string
	name    string
	role    Role
	now     time.Time
}

// param is a value from the address or the form, exactly as it was sent.
func (v *visit) param(name string) string { return v.r.Form.Get(name) }

// typed is a value from a one-line field, without the spaces that pasting adds.
func (v *visit) typed(name string) string { return strings.TrimSpace(v.param(name)) }

// layout is what every template gets.
type layout struct {
	Title, Name, Role string
	Sections          []link
	Page              any
}

// section names the entry of the menu that a page belongs to.
func section(page string) string {
	switch page {
	case "record", "event", "message", "payment", "payout", "action":
		return page + "s"
	case "resolve", "settle":
		return "records"
	}
	return page
}

func (v *visit) show(template, title string, page any) error {
	return v.showAs(http.StatusOK, template, title, page)
}

// showAs renders the whole page before it sends any, so that a failure never leaves half of one.
func (v *visit) showAs(status int, template, title string, page any) error {
	data := layout{Title: title, Name: v.name, Role: v.role.describe(), Page: page}
	data.Sections = []link{{Text: "Overview", Href: "./", Current: v.page == ""}}
	for _, name := range []string{"Records", "Events", "Messages", "Payments", "Payouts", "Actions"} {
		href := strings.ToLower(name)
		data.Sections = append(data.Sections, link{Text: name, Href: href, Current: section(v.page) == href})
	}
	var out bytes.Buffer
	if err := v.console.templates.ExecuteTemplate(&out, template+".html", data); err != nil {
		return err
	}
	v.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	v.w.WriteHeader(status)
	_, _ = out.WriteTo(v.w) // it fails only if the browser has gone
	return nil
}

// redirect leaves href relative. http.Redirect would resolve it against a path that may have been stripped.
func (v *visit) redirect(href string) error {
	v.w.Header().Set("Location", href)
	v.w.WriteHeader(http.StatusSeeOther)
	return nil
}

// address makes a link from a page and pairs of names and values. It leaves empty values out.
func address(page string, pairs ...string) string { return addressWith(page, nil, pairs...) }

// addressWith is address, with the pairs set in a copy of base.
func addressWith(page string, base url.Values, pairs ...string) string {
	query := url.Values{}
	for name := range base {
		pairs = append([]string{name, base.Get(name)}, pairs...)
	}
	for i := 0; i < len(pairs); i += 2 {
		query.Set(pairs[i], pairs[i+1])
		if pairs[i+1] == "" {
			query.Del(pairs[i])
		}
	}
	return strings.TrimSuffix(page+"?"+query.Encode(), "?")
}

// problem is a request that the console itself turns down.
type problem struct {
	status int
	text   string
}

func (p problem) Error() string { return p.text }

// explain returns the status and the words for an error. Anything but a refusal is a failure, whose
// text may name the database's host, and so goes only to the log.
func explain(err error) problem {
	if p, ok := errors.AsType[problem](err); ok {
		return p
	}
	if e, ok := errors.AsType[*operate.Error](err); ok {
		statuses := map[operate.Kind]int{operate.Invalid: http.StatusBadRequest, operate.NotFound: http.StatusNotFound, operate.Refused: http.StatusConflict}
		return problem{statuses[e.Kind], e.Text}
	}
	if errors.Is(err, encryption.ErrKeyMissing) {
		return problem{http.StatusConflict, "this is encrypted with a key that the console lacks; give it the service's keyring"}
	}
	return problem{http.StatusServiceUnavailable, "the database did not answer in time, or gave an error; the service's log has the cause"}
}

func (v *visit) fail(err error) {
	p := explain(err)
	if p.status == http.StatusServiceUnavailable {
		v.console.cfg.Logger.ErrorContext(v.ctx, "payonce: a console page failed", "page", v.page, "error", err)
	}
	titles := map[int]string{http.StatusForbidden: "Not allowed", http.StatusNotFound: "Not found", http.StatusServiceUnavailable: "That did not work"}
	title, ok := titles[p.status]
	if !ok {
		title = "Refused"
	}
	v.w.Header().Del("Refresh")
	if v.showAs(p.status, "problem", title, p.text) != nil {
		http.Error(v.w, title, p.status)
	}
}

// wantsBodies reports whether this page was asked to show bodies. It checks the role, and logs who looked.
func (v *visit) wantsBodies(subject string) (bool, error) {
	if v.param("bodies") == "" {
		return false, nil
	}
	if v.role < SeeBodies {
		return false, problem{http.StatusForbidden, "your role does not let you see bodies"}
	}
	v.console.cfg.Logger.InfoContext(v.ctx, "payonce: an operator asked for bodies", "by", v.name, "page", v.page, "subject", subject)
	return true, nil
}

// bodiesLink offers to show or hide this page's bodies, or is empty if the role does not allow them.
func (v *visit) bodiesLink() link {
	switch {
	case v.role < SeeBodies:
		return link{}
	case v.param("bodies") != "":
		return link{Text: "Hide bodies", Href: addressWith(v.page, v.r.Form, "bodies", "")}
	}
	return link{Text: "Show bodies", Href: addressWith(v.page, v.r.Form, "bodies", "1") + "#bodies"}
}
