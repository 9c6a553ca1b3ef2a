package console

import (
	"context"
	"net/http"
	"time"

	"github.com/google/uuid"

	"github.com/payonce/payonce/internal/operate"
)

// quickAction is how long a request waits for its action, so that a short one needs no page of progress.
const quickAction = time.Second

// wording is how the pages speak of one kind of action.
type wording struct {
	verb, noun string
	// effect is what it will do, did is what its author did, and done is the result for one target.
	effect, did, done string
}

func wordsFor(kind operate.ActionKind) wording {
	return map[operate.ActionKind]wording{
		operate.ActionResolve: {verb: "Resolve", noun: "record", did: "resolved it", done: "resolved"},
		operate.ActionSettle:  {verb: "Settle", noun: "step", did: "settled a step", done: "settled"},
		operate.ActionResume: {verb: "Resume", noun: "record", did: "asked for it to be resumed now", done: "made due",
			effect: "The pause before the next try ends, and the service sends the saved request again. " +
				"Finished steps are skipped, and a repeated call has the same downstream key."},
		operate.ActionReplay: {verb: "Replay", noun: "event", did: "asked for a replay", done: "requested",
			effect: "A running receiver calls its handler again, with the stored bytes. An event that is done is never handled twice."},
		operate.ActionRetry: {verb: "Retry", noun: "message", did: "retried it", done: "revived",
			effect: "The outbox sends it again, with the same id and bytes. A recipient that acted on an earlier try can tell by the id."},
		operate.ActionDrop: {verb: "Drop", noun: "message", did: "dropped it", done: "dropped",
			effect: "The message is deleted for good, and is never delivered."},
	}[kind]
}

func previewLink(text string, kind operate.ActionKind, target operate.Target) link {
	return link{Text: text, Href: address("preview", "kind", string(kind), "pick", pick(target))}
}

// targetLink leads to the page of what an action is about.
func targetLink(kind operate.ActionKind, subject, source string) cell {
	switch kind {
	case operate.ActionReplay:
		return code(subject, eventAddress(source, subject))
	case operate.ActionRetry, operate.ActionDrop:
		return code(subject, messageAddress(operate.Target{Subject: subject, Source: source}))
	}
	return recordLink(subject)
}

type preview struct {
	Kind           operate.ActionKind
	ID             uuid.UUID
	Effect, Button string
	Picks          []string
	Warnings       []string
	// More says that the filters select more than one action takes.
	More            bool
	Chosen, LeftOut table
	// Mistake and Reason are set if the form has come back.
	Mistake, Reason string
}

// preview shows what an action would do, to the targets that were picked or to all that a list's filters select.
func (c *Console) preview(v *visit) error {
	kind := operate.ActionKind(v.param("kind"))
	found, err := c.candidates(v, kind)
	if err != nil {
		return err
	}
	return v.showPreview(preview{Kind: kind}, found)
}

func (c *Console) candidates(v *visit, kind operate.ActionKind) (found operate.Page[operate.Candidate], err error) {
	switch {
	case v.param("all") == "":
		return c.service.Preview(v.ctx, kind, picked(v))
	case kind == operate.ActionResume:
		_, query, err := recordList(v)
		if err != nil {
			return found, err
		}
		return c.service.PreviewResume(v.ctx, query)
	case kind == operate.ActionReplay:
		l, query, err := eventList(v)
		if err != nil {
			return found, err
		}
		return c.service.PreviewReplay(v.ctx, l.text("state"), query)
	case kind == operate.ActionRetry:
		box, err := c.service.Messages(v.ctx)
		if err != nil {
			return found, err
		}
		return box.PreviewRetry(v.ctx, v.typed("topic"))
	}
	return found, problem{http.StatusBadRequest, "that action does not work in bulk"}
}

func (v *visit) showPreview(page preview, found operate.Page[operate.Candidate]) error {
	w := wordsFor(page.Kind)
	noun := capital(w.noun)
	page.ID, page.Effect, page.More = uuid.New(), w.effect, found.More
	page.Chosen, page.LeftOut = table{Heading: "Selected", Columns: []string{noun, "What it is"}}, table{Heading: "Left out", Columns: []string{noun, "Why"}}
	var warnings []string
	for _, candidate := range found.Items {
		target := targetLink(page.Kind, candidate.Subject, candidate.Source)
		if candidate.Refusal != "" {
			page.LeftOut.add(target, words(capital(candidate.Refusal)))
			continue
		}
		page.Picks = append(page.Picks, pick(candidate.Target))
		page.Chosen.add(target, words(candidate.About))
		for _, warning := range candidate.Warnings {
			warnings = append(warnings, warning.Text)
		}
	}
	page.Warnings = tally(warnings, len(page.Picks))
	page.Button = w.verb + " " + plural(len(page.Picks), w.noun)
	switch {
	case len(page.Picks) == 0:
		return v.showAs(http.StatusConflict, "preview", "Nothing to "+string(page.Kind), page)
	case page.Mistake != "":
		return v.showAs(http.StatusBadRequest, "preview", page.Button+"?", page)
	}
	return v.show("preview", page.Button+"?", page)
}

// tally gives each warning once, with the number of targets that it is about.
func tally(warnings []string, targets int) (distinct []string) {
	times := map[string]int{}
	for _, text := range warnings {
		if times[text]++; times[text] == 1 {
			distinct = append(distinct, text)
		}
	}
	for i, text := range distinct {
		if targets > 1 {
			distinct[i] = "for " + count(times[text]) + " of them, " + text
		}
	}
	return distinct
}

// run carries out what a preview showed.
func (c *Console) run(v *visit) error {
	id, err := formID(v)
	if err != nil {
		return err
	}
	order := operate.Order{ID: id, Kind: operate.ActionKind(v.param("kind")), By: v.name, Reason: v.typed("reason"), Targets: picked(v)}
	task, mistake := c.service.NewTask(order)
	if mistake == nil {
		return c.start(v, id, task)
	}
	found, err := c.service.Preview(v.ctx, order.Kind, order.Targets)
	if err != nil {
		return err
	}
	return v.showPreview(preview{Kind: order.Kind, Mistake: inFormWords(mistake), Reason: order.Reason}, found)
}

func formID(v *visit) (uuid.UUID, error) {
	id, err := uuid.Parse(v.param("id"))
	if err != nil {
		return id, problem{http.StatusBadRequest, "the action's id is missing or damaged"}
	}
	return id, nil
}

// start logs an action, runs it in the background, and leads to its page. That page is read from the
// database, so any process can serve it, and closing it stops nothing.
func (c *Console) start(v *visit, id uuid.UUID, task operate.Task) error {
	select {
	case c.actions <- struct{}{}:
	default:
		return problem{http.StatusTooManyRequests, "other actions are under way, and nothing was changed; send the form again in a moment"}
	}
	begun, ended := make(chan error, 1), make(chan struct{})
	started := c.tasks.Go(func(ctx context.Context) {
		defer close(ended)
		defer func() { <-c.actions }()
		c.perform(ctx, v.name, id, task, begun)
	})
	if !started {
		<-c.actions
		return problem{http.StatusConflict, "the console is shutting down, and nothing was changed"}
	}
	if err := <-begun; err != nil {
		return err
	}
	select {
	case <-ended:
	case <-time.After(quickAction):
	}
	return v.redirect(actionAddress(id.String()))
}

// perform does not use the request's context. A second click ends the first request, and must not leave
// its action logged and never run.
func (c *Console) perform(ctx context.Context, by string, id uuid.UUID, task operate.Task, begun chan<- error) {
	limited, cancel := context.WithTimeout(ctx, pageTimeout)
	defer cancel()
	fresh, err := task.Begin(limited)
	begun <- err
	if !fresh {
		return
	}
	logger := c.cfg.Logger.With("action", id.String(), "by", by)
	logger.InfoContext(ctx, "payonce: an operator began an action")
	if err := task.Run(ctx); err != nil {
		logger.ErrorContext(ctx, "payonce: an operator's action stopped", "error", err)
	}
}
