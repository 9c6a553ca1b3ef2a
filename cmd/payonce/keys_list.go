package main

import (
	"time"

	"github.com/payonce/payonce/internal/operate"
	"github.com/payonce/payonce/internal/sheet"
)

type keysListCmd struct {
	State      *string   `enum:"unfinished,unknown,half-done,resumable,running,finished,canceled,released,all" help:"One of ${enum}. Default: unfinished (unknown and half-done), or all with --scope or --resource-id."`
	Scope      string    `help:"Only this caller's records."`
	ResourceID string    `help:"Only records with this resource id."`
	Route      string    `help:"Only records of this route, such as 'POST /payouts'."`
	Since      time.Time `placeholder:"TIME" help:"Only records created at or after this time, such as '2026-01-31 15:04' (UTC)."`
	Before     time.Time `placeholder:"TIME" help:"Only records created before this time."`
	listFlags
}

func (c keysListCmd) Run(a *app) error {
	if !c.Before.IsZero() && !c.Since.Before(c.Before) {
		return exitUsage.because("--before must be later than --since; a date alone means the start of that day")
	}
	if err := a.open(); err != nil {
		return err
	}
	query := operate.RecordQuery{Scope: c.Scope, ResourceID: c.ResourceID, Route: c.Route, Since: c.Since, Before: c.Before}
	if c.State != nil {
		query.State = *c.State
	}
	found, err := a.service.Records(a.ctx, query, int(c.Limit))
	if err != nil {
		return err
	}
	noun := "matching records"
	if query == (operate.RecordQuery{}) {
		noun = "unknown records or half-done ones"
	}
	if c.Route != "" && len(found.Items) == 0 {
		a.tell("--route must be exactly as the ROUTE column has it, such as 'POST /payouts/:id/cancel'.")
	}
	if !c.CSV {
		return viewPage(found, viewRecord).print(a, c.listFlags, noun, recordTable)
	}
	if err := sheet.WriteRecords(a.stdout, found.Items); err != nil {
		return err
	}
	a.reportExport(len(found.Items), found.More, noun)
	return nil
}

func recordTable(p tabular, items []recordView) {
	p.row("HASH", "STATE", "ATTEMPT", "TRIES", "NEXT", "CREATED", "SCOPE", "ROUTE", "RESOURCE")
	for _, r := range items {
		p.row(r.Hash, r.describeState(), r.Attempt, r.Tries, r.Next, r.CreatedAt, r.Scope, r.Route, r.describeResource())
	}
}
