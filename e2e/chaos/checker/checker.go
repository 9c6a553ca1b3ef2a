package checker

import (
	"fmt"
	"maps"
	"slices"
)

// Rule names an invariant.
type Rule string

// The invariants.
const (
	PaidOnce          Rule = "no transfer twice"
	OneAnswer         Rule = "no two different final answers"
	SuccessIsPaid     Rule = "no success without its transfer"
	FailureIsNotPaid  Rule = "no transfer for a declined or released key"
	RefusalIsTrue     Rule = "no final refusal for a key that moved money"
	LedgerBalances    Rule = "the ledger balances"
	RerunFinishes     Rule = "every Rerun key finishes"
	AccountedFor      Rule = "every key that arrived is in an operator's list"
	AnswerIsKept      Rule = "a stored answer is kept"
	NothingUnasked    Rule = "no money moves for a key that nobody sent"
	NothingUnfinished Rule = "no record is left unfinished"
	NothingHeld       Rule = "no funds stay reserved"
	NeverSentAgain    Rule = "without ResendAfter no call is sent again, but at an operator's word"
	SettledFinishes   Rule = "a payout that an operator settled finishes, by exactly one call"
	RequestIsErased   Rule = "no saved request outlasts its record's end"
)

// Violation is a rule that one key broke.
type Violation struct {
	Rule Rule
	Key  string
	// Evidence is all that the history holds about the key.
	Evidence string
}

func (v Violation) String() string { return fmt.Sprintf("%s: key %s: %s", v.Rule, v.Key, v.Evidence) }

// story is the history of one key.
type story struct {
	Payout
	Calls     []Call
	Transfers []Transfer
	Ledger    []Entry
	sent      bool
}

// Check returns every violation, ordered by key.
func Check(h History) []Violation {
	stories := h.stories()
	var violations []Violation
	for _, key := range slices.Sorted(maps.Keys(stories)) {
		for _, rule := range stories[key].broken(h.AskedAgain, h.Operated) {
			violations = append(violations, Violation{rule, key, fmt.Sprintf("%+v", *stories[key])})
		}
	}
	return violations
}

// LeftListed returns the keys that are rightly unfinished: the provider cannot find their call, and
// their route never sends one again.
func LeftListed(h History) map[string]bool {
	keys := map[string]bool{}
	for key, s := range h.stories() {
		if s.leftListed() {
			keys[key] = true
		}
	}
	return keys
}

func (h History) stories() map[string]*story {
	stories := make(map[string]*story, len(h.Payouts))
	of := func(key string) *story {
		if stories[key] == nil {
			stories[key] = &story{}
		}
		return stories[key]
	}
	for _, p := range h.Payouts {
		stories[p.Key] = &story{Payout: p, sent: true}
	}
	for _, c := range h.Calls {
		of(c.Key).Calls = append(of(c.Key).Calls, c)
	}
	for _, t := range h.Transfers {
		of(t.Key).Transfers = append(of(t.Key).Transfers, t)
	}
	for _, e := range h.Ledger {
		of(e.Key).Ledger = append(of(e.Key).Ledger, e)
	}
	return stories
}

func (s *story) broken(askedAgain, operated bool) (rules []Rule) {
	if !s.sent {
		return []Rule{NothingUnasked}
	}
	finished, mayWait := s.Listed == Finished, !operated && s.leftListed()
	for _, check := range []struct {
		rule  Rule
		holds bool
	}{
		{PaidOnce, len(s.Transfers) <= 1},
		{OneAnswer, s.oneAnswer()},
		{SuccessIsPaid, !slices.ContainsFunc(s.Answers, s.unpaidSuccess)},
		{FailureIsNotPaid, len(s.Transfers) == 0 || (s.Listed != Released && !s.answered(StatusDeclined))},
		{RefusalIsTrue, !s.movedMoney() || !slices.ContainsFunc(s.Answers, Answer.refuses)},
		{LedgerBalances, s.balances()},
		{RerunFinishes, !askedAgain || s.Route == Default || mayWait || (finished && len(s.Answers) > 0)},
		{AccountedFor, s.accountedFor(askedAgain)},
		{AnswerIsKept, finished || !slices.ContainsFunc(s.Answers, func(a Answer) bool { return a.Stored })},
		{NothingUnfinished, !s.unfinished() || mayWait},
		{NothingHeld, s.balance(Held) == 0 || (mayWait && s.balance(Held) == s.Amount)},
		{NeverSentAgain, s.Route != NeverResend || len(s.Calls) <= 1+s.Settled},
		{SettledFinishes, s.Settled == 0 || (finished && s.callsTaken() == 1)},
		{RequestIsErased, !s.Saved || s.unfinished()},
	} {
		if !check.holds {
			rules = append(rules, check.rule)
		}
	}
	return rules
}

func (s *story) unfinished() bool {
	return s.Listed != "" && s.Listed != Finished && s.Listed != Released
}

// leftListed is the one way to stay unfinished until an operator comes. The request must still be saved,
// so that the provider goes on being asked.
func (s *story) leftListed() bool {
	findable := len(s.Transfers) > 0 || s.callsTaken() > 0
	return s.Route == NeverResend && !findable && (s.Listed == Unknown || s.Listed == HalfDone) && s.InDoubt && s.Saved
}

// callsTaken counts the calls that the provider paid or declined.
func (s *story) callsTaken() (n int) {
	for _, c := range s.Calls {
		if !c.Lost {
			n++
		}
	}
	return n
}

func (s *story) balance(account string) (sum int64) {
	for _, e := range s.Ledger {
		if e.Account == account {
			sum += e.Amount
		}
	}
	return sum
}

func (a Answer) refuses() bool { return a.Status/100 != 2 }

// movedMoney counts funds that left the wallet and never came back, even with no transfer.
func (s *story) movedMoney() bool {
	return len(s.Transfers) > 0 || s.balance(Wallet) != 0
}

func (s *story) answered(status int) bool {
	return slices.ContainsFunc(s.Answers, func(a Answer) bool { return a.Status == status })
}

// oneAnswer holds stored answers to one run of the handler. An answer that went out while
// Postgres was away may be made again by a later run, which must then say the same.
func (s *story) oneAnswer() bool {
	runs, firsthand := map[string]bool{}, 0
	for _, a := range s.Answers {
		if a.Status != s.Answers[0].Status || a.Body != s.Answers[0].Body {
			return false
		}
		if a.Stored {
			runs[a.Run] = true
		}
		if a.Stored && !a.Replayed {
			firsthand++
		}
	}
	return len(runs) <= 1 && firsthand <= 1
}

func (s *story) unpaidSuccess(a Answer) bool {
	return a.Status == StatusPaid && !slices.Contains(s.Transfers, Transfer{ID: a.Transfer, Key: s.Key, Amount: s.Amount})
}

// accountedFor also refuses a final answer that the handler never gives, such as a false 422.
func (s *story) accountedFor(askedAgain bool) bool {
	odd := func(a Answer) bool {
		return a.Status != StatusPaid && a.Status != StatusDeclined && a.Status != StatusInvalid
	}
	arrived := askedAgain || len(s.Answers)+len(s.Calls)+len(s.Transfers)+len(s.Ledger) > 0
	return (s.Listed != "" || !arrived) && !slices.ContainsFunc(s.Answers, odd)
}

// balances wants each posting made once and summing to zero, and the books equal to the provider's log.
func (s *story) balances() bool {
	postings, seen := map[string]int64{}, map[[2]string]bool{}
	for _, e := range s.Ledger {
		side := [2]string{e.Posting, e.Account}
		if seen[side] {
			return false
		}
		seen[side] = true
		postings[e.Posting] += e.Amount
	}
	for _, sum := range postings {
		if sum != 0 {
			return false
		}
	}
	var sent int64
	for _, t := range s.Transfers {
		sent += t.Amount
	}
	return s.balance(Paid) == sent && s.balance(Wallet)+s.balance(Held) == -sent
}
