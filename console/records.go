package console

import (
	"bytes"
	"net/http"
	"strconv"

	"github.com/payonce/payonce/internal/operate"
	"github.com/payonce/payonce/internal/sheet"
	"github.com/payonce/payonce/records"
)

// maxExported bounds the memory of one export.
const maxExported = 10_000

func recordList(v *visit) (*list, operate.RecordQuery, error) {
	l := &list{
		Page:  "records",
		Intro: "A record is one idempotency key and its request. Unfinished ones come first, oldest first; then the rest, newest first.",
		Empty: "No records match.",
		States: []choice{
			{Value: operate.StateUnfinished, Text: "Unknown or half-done"},
			{Value: string(records.Unknown), Text: "Unknown"},
			{Value: operate.StateHalfDone, Text: "Half-done"},
			{Value: operate.StateResumable, Text: "Being resumed"},
			{Value: string(records.Running), Text: "Running"},
			{Value: string(records.Finished), Text: "Finished or canceled"},
			{Value: string(records.Released), Text: "Released"},
			{Value: operate.StateAll, Text: "All"},
		},
		Fields: append([]field{{Name: "scope", Label: "Scope"}, {Name: "route", Label: "Route"}, {Name: "resource", Label: "Resource id"}}, spanFields("Created")...),
	}
	err := l.read(v)
	return l, operate.RecordQuery{
		State: l.text("state"), Scope: l.text("scope"), Route: l.text("route"), ResourceID: l.text("resource"),
		Since: l.time("since"), Before: l.time("before"),
	}, err
}

// exportable is true of the queries that an index serves whole.
func exportable(q operate.RecordQuery) bool {
	return q.ResourceID != "" || (q.State != operate.StateAll && q.State != string(records.Finished) && q.State != string(records.Released))
}

func (c *Console) records(v *visit) error {
	l, query, err := recordList(v)
	if err != nil {
		return err
	}
	found, err := c.service.BrowseRecords(v.ctx, query, v.param("after"))
	if err != nil {
		return err
	}
	l.Table = v.recordTable("", found.Items)
	l.offer(v, operate.ActionResume)
	if exportable(query) && len(found.Items) > 0 {
		l.Export = addressWith("records.csv", l.filters)
	}
	return l.show(v, "Records", found.Next)
}

func (c *Console) exportRecords(v *visit) error {
	_, query, err := recordList(v)
	if err != nil {
		return err
	}
	if !exportable(query) {
		return problem{http.StatusBadRequest, "that would read the whole table; for finished records, use `payonce keys list --csv`"}
	}
	found, err := c.service.Records(v.ctx, query, maxExported)
	if err != nil {
		return err
	}
	if found.More {
		return problem{http.StatusBadRequest, "over 10,000 records match; narrow the filters, or use `payonce keys list --csv`"}
	}
	var out bytes.Buffer
	if err := sheet.WriteRecords(&out, found.Items); err != nil {
		return err
	}
	v.w.Header().Set("Content-Type", "text/csv; charset=utf-8")
	v.w.Header().Set("Content-Disposition", `attachment; filename="records.csv"`)
	_, _ = out.WriteTo(v.w) // it fails only if the browser has gone
	return nil
}

func (v *visit) recordTable(heading string, found []records.Record) table {
	return tableOf(heading, []string{"Record", "State", "Next", "Route", "Scope", "Resource", "Created"}, found, func(r records.Record) row {
		resource := code("", "")
		if ids := operate.ResourceIDs(r); len(ids) > 0 {
			resource.Text = ids[0]
			if len(ids) > 1 {
				resource.Note = "and " + count(len(ids)-1) + " more"
			}
		}
		hash := r.KeyHash.String()
		line := row{Cells: []cell{
			recordLink(hash), recordState(r), v.recordNext(r), words(r.Route), words(r.Scope), resource, v.when(r.CreatedAt),
		}}
		if operate.FindNext(r) == operate.NextResume {
			line.Pick = pick(operate.Target{Subject: hash})
		}
		return line
	})
}

func recordAddress(hash string) string { return address("record", "hash", hash) }

func recordLink(hash string) cell { return code(hash[:min(len(hash), 12)], recordAddress(hash)) }

func recordState(r records.Record) cell {
	switch {
	case r.Canceled:
		return badge(operate.StateCanceled, plain)
	case r.HalfDone():
		return badge(operate.StateHalfDone, warn)
	case r.State == records.Unknown:
		return badge(r.State, bad)
	case r.State == records.Finished && r.Status < 300:
		return badge("finished "+strconv.Itoa(r.Status), good)
	case r.State == records.Finished:
		return badge("finished "+strconv.Itoa(r.Status), plain)
	}
	return badge(r.State, plain)
}

func (v *visit) recordNext(r records.Record) cell {
	next := words(map[operate.Next]string{
		operate.NextAttempt:  "Its attempt",
		operate.NextResume:   "A resume",
		operate.NextRetry:    "Its client's retry",
		operate.NextDecision: "A decision",
	}[operate.FindNext(r)])
	if r.NextResume.After(v.now) {
		next.Note = v.when(r.NextResume).Note
	}
	return next
}
