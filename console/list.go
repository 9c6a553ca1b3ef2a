package console

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/payonce/payonce/internal/operate"
)

// list is the page of any list: its filters, one window of rows, and what can be done with them.
type list struct {
	Page, Intro string
	// States are the choices of the first filter. The first is the default.
	States []choice
	Fields []field
	// Empty is what to say if nothing matches.
	Empty string

	Table       table
	First, Next string
	// Searching says that this window had no match, and the browser is about to load the next.
	Searching bool
	Stop      string
	// Bulk is the kind of action that the rows' check boxes are for.
	Bulk     operate.ActionKind
	BulkVerb string
	BulkAll  string
	Export   string

	filters url.Values
}

type choice struct {
	Value, Text string
	Selected    bool
}

type field struct {
	Name, Label, Value string
	Time               bool
}

func spanFields(label string) []field {
	return []field{{Name: "since", Label: label + " from (UTC)", Time: true}, {Name: "before", Label: "Before (UTC)", Time: true}}
}

// fieldTime is how a browser's date and time field spells its value.
const fieldTime = "2006-01-02T15:04:05"

// read takes the filters from the address.
func (l *list) read(v *visit) error {
	state := cmp.Or(v.param("state"), l.States[0].Value)
	i := slices.IndexFunc(l.States, func(c choice) bool { return c.Value == state })
	if i < 0 {
		return problem{http.StatusBadRequest, "this list has no such state"}
	}
	l.States[i].Selected = true
	l.filters = url.Values{"state": {state}}
	for i := range l.Fields {
		f := &l.Fields[i]
		f.Value = v.typed(f.Name)
		if f.Time && f.Value != "" {
			t, err := operate.ParseTime(f.Value)
			if err != nil {
				return err
			}
			f.Value = t.UTC().Format(fieldTime)
		}
		l.filters.Set(f.Name, f.Value)
	}
	return nil
}

func (l *list) text(name string) string { return l.filters.Get(name) }

// time is zero if the field is empty.
func (l *list) time(name string) time.Time {
	t, _ := time.Parse(fieldTime, l.filters.Get(name))
	return t
}

// offer adds check boxes for an action, if the role allows it and some row could take it.
func (l *list) offer(v *visit, kind operate.ActionKind) {
	if v.role < Act || !slices.ContainsFunc(l.Table.Rows, func(r row) bool { return r.Pick != "" }) {
		return
	}
	l.Table.Picks, l.Bulk, l.BulkVerb = true, kind, wordsFor(kind).verb
	l.BulkAll = addressWith("preview", l.filters, "kind", string(kind), "all", "1")
}

func (l *list) show(v *visit, title, next string) error {
	if v.param("after") != "" {
		l.First = addressWith(l.Page, l.filters)
	}
	if next != "" {
		l.Next = addressWith(l.Page, l.filters, "after", next)
	}
	// One page reads a bounded number of rows. Going on by itself saves a click for each that has no match.
	if next != "" && len(l.Table.Rows) == 0 && v.param("stop") == "" {
		l.Searching, l.Stop = true, addressWith(l.Page, l.filters, "after", v.param("after"), "stop", "1")
		v.w.Header().Set("Refresh", "1; url="+l.Next)
	}
	return v.show("list", title, l)
}

// pick is the value of a target's check box or hidden field. A browser would change a line break in
// a plain one.
func pick(t operate.Target) string {
	return url.Values{"id": {t.Subject}, "in": {t.Source}, "seen": {t.Seen}}.Encode()
}

func picked(v *visit) (targets []operate.Target) {
	for _, value := range v.r.Form["pick"] {
		parts, _ := url.ParseQuery(value) // what is damaged comes out empty, and is refused as that
		targets = append(targets, operate.Target{Subject: parts.Get("id"), Source: parts.Get("in"), Seen: parts.Get("seen")})
	}
	return targets
}

// unseen is pick for a row of a list. The preview then shows the target as it is, and that is what counts as seen.
func unseen(t operate.Target) string {
	t.Seen = ""
	return pick(t)
}
