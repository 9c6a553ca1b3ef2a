package main

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/payonce/payonce/internal/operate"
	"github.com/payonce/payonce/internal/visible"
)

// changeFlags belong to every command that changes data.
type changeFlags struct {
	DryRun bool `help:"Show what would change, and change nothing."`
	Yes    bool `help:"Do not ask."`
}

// confirm returns nil only if the operator agreed.
func (a *app) confirm(flags changeFlags, format string, args ...any) error {
	if flags.Yes {
		return nil
	}
	fmt.Fprintf(a.stderr, "%s [y/N] ", visible.Text(fmt.Sprintf(format, args...)))
	switch strings.ToLower(a.readLine()) {
	case "y", "yes":
		return nil
	case "":
		a.tell("")
		return exitRefused.because("no answer, so nothing was changed; pass --yes to go ahead without being asked")
	}
	return exitRefused.because("nothing was changed")
}

// readLine returns a trimmed line of at most the reader's 4 KiB, or "" if none comes. A read
// of stdin cannot be interrupted, so its goroutine is left behind then, and the command ends.
func (a *app) readLine() string {
	lines := make(chan string, 1)
	go func() {
		line, _ := a.stdin.ReadSlice('\n') // what came before an error is all there is
		// Windows PowerShell may begin a pipe with a byte order mark.
		lines <- strings.TrimSpace(strings.TrimPrefix(string(line), "\uFEFF"))
	}()
	select {
	case line := <-lines:
		return line
	case <-time.After(5 * time.Minute):
	case <-a.ctx.Done():
	}
	return ""
}

// progress runs work, and reports on stderr every two seconds and at the end. If work fails,
// the last line says how far it got.
func (a *app) progress(verb string, total int64, work func(operate.Progress) error) error {
	var done atomic.Int64
	start, stop := time.Now(), make(chan struct{})
	report := func() { a.tell("%s: %d of %d (%v)", verb, done.Load(), total, time.Since(start).Round(time.Second)) }
	var reporter sync.WaitGroup
	reporter.Go(func() {
		for {
			select {
			case <-time.After(2 * time.Second):
				report()
			case <-stop:
				report()
				return
			}
		}
	})
	defer reporter.Wait()
	defer close(stop)
	return work(func(rows int64) { done.Add(rows) })
}

// bulk shows the rows that a change has selected, asks, and applies the change.
type bulk[Row, T any] struct {
	changeFlags
	verb, noun string
	change     operate.Bulk[Row]
	view       func(Row) T
	table      func(tabular, []T)
}

type bulkResult[T any] struct {
	DryRun bool `json:"dry_run"`
	listing[T]
	Changed int64 `json:"changed"`
}

func (b bulk[Row, T]) run(a *app) error {
	selected := viewPage(b.change.Selected, b.view)
	result := bulkResult[T]{DryRun: b.DryRun, listing: selected}
	items := selected.Items
	preview := func(p page) { selected.draw(p, b.noun, b.table) }
	if b.DryRun || len(items) == 0 {
		return a.print(result, func(p page) {
			preview(p)
			p.line("Would %s %d. Nothing was changed.", strings.ToLower(b.verb), len(items))
		})
	}
	if err := drawOn(a.stderr, preview); err != nil {
		return err
	}
	if err := a.confirm(b.changeFlags, "%s these %s (%d)?", b.verb, b.noun, len(items)); err != nil {
		return err
	}
	err := a.progress(b.verb, int64(len(items)), func(progress operate.Progress) (err error) {
		result.Changed, err = b.change.Apply(a.ctx, progress)
		return err
	})
	if err != nil {
		return err
	}
	err = a.print(result, func(p page) {
		p.line("Changed %d; skipped %d that were busy or had moved on.", result.Changed, int64(len(items))-result.Changed)
	})
	if err == nil && result.Changed == 0 {
		return exitRefused.because("nothing was changed")
	}
	return err
}
