package console

import (
	"fmt"

	"github.com/payonce/payonce/internal/operate"
)

func actionAddress(id string) string { return address("action", "id", id) }

func actionTitle(a operate.Action) string {
	w := wordsFor(a.Kind)
	return w.verb + " " + plural(a.Total, w.noun)
}

func actionState(a operate.Action) cell {
	switch {
	case a.Running():
		return badge("under way", plain)
	case a.Pending > 0:
		return badge("stopped", bad)
	case a.Done == a.Total:
		return badge("done", good)
	case a.Done == 0:
		return badge("not done", bad)
	}
	return badge(fmt.Sprintf("%s of %s done", count(a.Done), count(a.Total)), warn)
}

func (c *Console) actionLog(v *visit) error {
	found, err := c.service.BrowseActions(v.ctx, v.param("after"))
	if err != nil {
		return err
	}
	l := &list{Page: "actions", Intro: "What people have done through the console, newest first. It is kept for good.", Empty: "Nobody has done anything yet."}
	l.Table = tableOf("", []string{"Action", "Result", "By", "Reason", "Started"}, found.Items, func(a operate.Action) row {
		return row{Cells: []cell{{Text: actionTitle(a), Href: actionAddress(a.ID)}, actionState(a), words(a.By), words(a.Reason), v.when(a.StartedAt)}}
	})
	return l.show(v, "Actions", found.Next)
}

type progress struct {
	operate.Action
	State  cell
	Notice notice
	Facts  []fact
	// Missed has the items that were not changed, so that nobody has to look for them among hundreds.
	Missed, Rest table
}

// Tried counts the items that have a result.
func (p progress) Tried() int { return p.Total - p.Pending }

func (c *Console) action(v *visit) error {
	id, err := formID(v)
	if err != nil {
		return err
	}
	a, exists, err := c.service.FindAction(v.ctx, id)
	if err != nil {
		return err
	}
	if !exists {
		return noSuch("action")
	}
	items, err := c.service.Items(v.ctx, id)
	if err != nil {
		return err
	}
	w := wordsFor(a.Kind)
	columns := []string{capital(w.noun), "Result", "Detail"}
	page := progress{
		Action: a, State: actionState(a), Notice: actionNotice(a),
		Facts:  []fact{{"By", words(a.By)}, {"Reason", words(a.Reason)}, {"Started", v.when(a.StartedAt)}},
		Missed: table{Heading: "Not done", Columns: columns}, Rest: table{Heading: "Items", Columns: columns},
	}
	finished := 0
	for _, item := range items {
		target, detail := targetLink(a.Kind, item.Subject, item.Source), words(capital(item.Detail))
		if item.Finished {
			finished++
		}
		switch {
		case item.Result == operate.ResultDone && item.Finished:
			page.Rest.add(target, badge(w.done, good), words("The record is finished."))
		case item.Result == operate.ResultDone:
			page.Rest.add(target, badge(w.done, good), detail)
		case item.Result == operate.ResultPending && a.Running():
			page.Rest.add(target, badge("waiting", plain), detail)
		case item.Result == operate.ResultPending:
			page.Missed.add(target, badge("no result", warn), detail)
		case item.Result == operate.ResultFailed:
			page.Missed.add(target, badge(item.Result, bad), words("The database gave an error, perhaps after making the change. The service's log has the cause."))
		default:
			page.Missed.add(target, badge(item.Result, bad), detail)
		}
	}
	if a.Kind == operate.ActionResume || a.Kind == operate.ActionSettle {
		page.Facts = append(page.Facts, fact{"Records finished by now", cell{Text: count(finished) + " of " + count(a.Total), Note: "load this page again to see more"}})
	}
	if a.Running() {
		v.w.Header().Set("Refresh", "1")
	}
	return v.show("action", actionTitle(a), page)
}

func actionNotice(a operate.Action) notice {
	w := wordsFor(a.Kind)
	done := fmt.Sprintf("%s of %s %s.", count(a.Done), plural(a.Total, w.noun), w.done)
	switch {
	case a.Running():
		return notice{Tone: plain, Headline: done, Why: "This page loads again every second. The action goes on if you leave it."}
	case a.Pending > 0:
		return notice{bad, done, "The process that ran this action has stopped. It may have changed the first item that has no result.",
			"Look at those items, and select them again if they still need it."}
	case a.Done == a.Total:
		return notice{Tone: good, Headline: done}
	}
	return notice{bad, done, "The reasons are below.", "Look at each as it is now, and decide again."}
}

func traceMoments(traces []operate.Trace) (moments []moment) {
	for _, t := range traces {
		if t.Result == operate.ResultDone {
			moments = append(moments, moment{At: t.StartedAt, Tone: plain, Title: t.By + " " + wordsFor(t.Kind).did, Text: t.Reason,
				Link: link{Text: actionTitle(t.Action), Href: actionAddress(t.ID)}})
		}
	}
	return moments
}
