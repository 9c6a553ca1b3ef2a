package operate

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/payonce/payonce/payment"
	"github.com/payonce/payonce/payout"
	"github.com/payonce/payonce/records"
)

// Money says what a record shows about its request's money.
type Money string

// The values of [Money].
const (
	MoneyUnmoved   Money = "unmoved"   // nothing ran, or nothing that could have an effect
	MoneyUncertain Money = "uncertain" // it may have moved
	MoneyDone      Money = "done"      // the request succeeded
	MoneyRefused   Money = "refused"   // its stored answer is not a success
)

// Verdict is a record in plain words, for someone who has a customer on the line.
type Verdict struct {
	Money Money
	// Headline says whether money may have moved, Why gives the evidence, and Advice the next thing to do.
	Headline, Why, Advice string
}

const noNewKey = " Do not ask the customer to pay again: a new key could pay twice."

// Judge says no more than the record proves. payonce sees steps and answers, never the money itself.
// money is the record's, from [Service.MoneyOf].
func Judge(r records.Record, money Matches) Verdict {
	v := judgeMoney(r)
	v.Advice = advise(r)
	if v.Money == MoneyUnmoved && isReportedOn(r, money) {
		return Verdict{Money: MoneyUncertain, Headline: "Money may have moved.",
			Why:    "The provider has reported on its payout or payment since the request arrived, although the record shows no effect.",
			Advice: "Read that log before the request is sent again." + noNewKey}
	}
	return v
}

// isReportedOn says whether a provider has named a reference for the record's money since its request
// arrived. Older facts are about some other request, such as the capture that this one refunds.
func isReportedOn(r records.Record, money Matches) bool {
	isNews := func(reference string, at time.Time) bool { return reference != "" && !at.Before(r.CreatedAt) }
	return slices.ContainsFunc(money.Payouts, func(p payout.Payout) bool {
		return slices.ContainsFunc(p.Log, func(e payout.Entry) bool { return isNews(e.Reference, e.RecordedAt) })
	}) || slices.ContainsFunc(money.Payments, func(p payment.Payment) bool {
		return slices.ContainsFunc(p.Log, func(e payment.Entry) bool { return isNews(e.Reference, e.RecordedAt) })
	})
}

func judgeMoney(r records.Record) Verdict {
	uncertain := func(why string) Verdict {
		return Verdict{Money: MoneyUncertain, Headline: "Money may have moved.", Why: why}
	}
	doubted, finished := stepNames(StepsInDoubt(r), func(s records.BegunStep) string { return s.Name }), stepNames(r.Steps, func(s records.Step) string { return s.Name })
	switch {
	case r.Canceled && r.Attempts == 0: // a key can also be canceled once it is released
		return Verdict{Money: MoneyUnmoved, Headline: "No money moved.", Why: "The client gave this key up before anything ran."}
	case r.State == records.Finished && !r.Canceled:
		return judgeAnswer(r)
	case r.State == records.Running:
		return Verdict{Money: MoneyUncertain, Headline: "Money may be moving now.", Why: "The handler is running."}
	case doubted != "":
		return uncertain(fmt.Sprintf("The provider was called in %s, and nobody knows what came of it.", doubted))
	case FindStepGap(r) == GapUnmarked:
		return uncertain("An attempt ran on a release that does not record which calls it begins, so one may be missing below.")
	case finished != "":
		return uncertain(fmt.Sprintf("The request did not finish, but %s did, and nothing undoes a finished step.", finished))
	case r.MayHaveEffect:
		return uncertain("The request did not finish, and its handler may have made a call that payonce does not see.")
	case len(r.Decisions) > 0 && r.Decisions[len(r.Decisions)-1].Attempt == r.Attempts:
		return Verdict{Money: MoneyUnmoved, Headline: "An operator found that no money moved.", Why: "Their reason is below."}
	}
	return Verdict{Money: MoneyUnmoved, Headline: "There is no sign that money moved.",
		Why: "The request ended with no effect that payonce knows of. It cannot see a call made outside a step."}
}

func judgeAnswer(r records.Record) Verdict {
	author := "The handler"
	if n := len(r.Decisions); n > 0 && r.Decisions[n-1].State == records.Finished {
		author = "An operator"
	}
	why := fmt.Sprintf("%s answered %d, and every retry gets that answer.", author, r.Status)
	switch {
	case r.Status < 300:
		return Verdict{Money: MoneyDone, Headline: "The request succeeded, so take its money as moved.",
			Why: why + " A provider can still fail or return a payment later."}
	case r.Status >= 500:
		return Verdict{Money: MoneyUncertain, Headline: "The request ended in an error, and money may have moved.", Why: why}
	case r.Status < 400:
		return Verdict{Money: MoneyUncertain, Headline: "The request ended in a redirect, and money may have moved.", Why: why}
	case len(r.Steps) > 0:
		return Verdict{Money: MoneyRefused, Headline: "The request was refused, after some of its steps had finished.",
			Why: why + " Nothing undoes a finished step, and only your own books show whether its money came back."}
	}
	return Verdict{Money: MoneyRefused, Headline: "The request was refused.", Why: why}
}

func advise(r records.Record) string {
	const ask = "Look each unfinished step's downstream key up at the provider, and search by amount and time too. "
	once := slices.ContainsFunc(StepsInDoubt(r), func(s records.BegunStep) bool { return s.Once })
	switch next := FindNext(r); {
	case next == NextNothing:
		return adviseOnAnswer(r)
	case next == NextAttempt:
		return "Wait, and load this page again." + noNewKey
	case next == NextResume && once:
		return "The service keeps trying, but will not simply repeat this call. If the record stays like this, " +
			"look the step's downstream key up at the provider, and settle the step." + noNewKey
	case next == NextResume && r.Tries == 0:
		return "Nothing: the service will resume it. If no try shows within a minute, no resumer has this route." + noNewKey
	case next == NextResume:
		return "Nothing: the service keeps resuming it. Once the cause is mended, you can resume it now." + noNewKey
	case next == NextRetry && !r.MayHaveEffect && len(r.Steps) > 0:
		return "Have the client retry with the same key while the record is kept; after that, its finished steps would run again. " +
			"If it never will, undo them in your own books." + noNewKey
	case next == NextRetry && !r.MayHaveEffect:
		return "Nothing. The client can send the request again with the same key."
	case next == NextRetry:
		return "Have the client retry with the same key. If it never will, ask the provider and resolve the record." + noNewKey
	case len(StepsInDoubt(r)) > 0 && r.RequestSaved:
		return "It will not finish by itself. " + ask + "Then settle the step, and the handler does the rest." + noNewKey
	case len(r.Begun) == 0:
		return "No handler will run again. Find out from the provider and your own books what happened, and resolve the record." + noNewKey
	}
	return "No handler will run again. " + ask + "Then resolve the record." + noNewKey
}

// adviseOnAnswer is for a finished record. Its client takes any answer but a success as leave to pay again.
func adviseOnAnswer(r records.Record) string {
	switch {
	case r.Canceled || r.Status < 300:
	case r.Status < 400 || r.Status >= 500:
		return "The answer cannot be changed. Find out from the provider and your own books what happened." + noNewKey
	case len(r.Steps) > 0:
		return "Check what those steps did before the customer pays again."
	}
	return "Nothing. This record is finished."
}

// StepsInDoubt returns the steps whose calls may have taken effect, although no result came back.
func StepsInDoubt(r records.Record) []records.BegunStep {
	return slices.DeleteFunc(slices.Clone(r.Begun), func(s records.BegunStep) bool { return !s.InDoubt })
}

// stepNames names the first few steps, and is empty if there are none.
func stepNames[T any](steps []T, name func(T) string) string {
	const most = 3
	var names []string
	for _, step := range steps[:min(len(steps), most)] {
		names = append(names, strconv.Quote(name(step)))
	}
	switch n := len(steps); {
	case n == 0:
		return ""
	case n == 1:
		return "step " + names[0]
	case n > most:
		return fmt.Sprintf("steps %s and %d more", strings.Join(names, ", "), n-most)
	}
	return "steps " + strings.Join(names[:len(names)-1], ", ") + " and " + names[len(names)-1]
}
