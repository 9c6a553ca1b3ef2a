// Package checker judges a run of payouts by the provider's log, the ledger and what clients
// saw. It imports nothing of the library, and does no I/O.
package checker

// History is everything known about a run, once its faults have stopped.
type History struct {
	// AskedAgain says that every key has been sent once more since then. Until that, a key may never
	// have arrived, and its client may never have heard an answer.
	AskedAgain bool
	// Operated says that an operator has settled the calls that stayed in doubt, so no record may be left.
	Operated  bool
	Payouts   []Payout
	Calls     []Call
	Transfers []Transfer
	Ledger    []Entry
}

// Payout is one key.
type Payout struct {
	Key    string
	Amount int64
	Route  Route
	// Answers are the final ones: those that did not tell the client to ask again.
	Answers []Answer
	// Listed is the list in which an operator finds the key, or "" if it is in none.
	Listed State
	// InDoubt says that the list shows the call to the provider as in doubt.
	InDoubt bool
	// Saved says that the database holds the request.
	Saved bool
	// Settled counts the times that an operator found that its call had never happened.
	Settled int
	// Detail helps to explain a violation. No rule reads it.
	Detail string
}

// Route is the way in which a payout is made, and is finished without its client.
type Route string

// Only Keyed has a provider that de-duplicates.
const (
	// Default is never rerun, and is reconciled.
	Default Route = "default"
	// Keyed is resumed, and repeats its call under the same key.
	Keyed Route = "keyed"
	// Resend is resumed, searches for its call, and repeats one that is still not found much later.
	Resend Route = "resend"
	// NeverResend is resumed, and only searches.
	NeverResend Route = "never-resend"
)

// State names one of an operator's lists.
type State string

// The states in which a record may rest.
const (
	Finished State = "finished"
	Released State = "released"
	Unknown  State = "unknown"
	// HalfDone was released after it may have had an effect. Like Unknown, it is unfinished.
	HalfDone State = "half done"
)

// The statuses of a final answer.
const (
	StatusPaid     = 201
	StatusInvalid  = 400
	StatusDeclined = 402
)

// Answer is a final answer.
type Answer struct {
	Status int
	Body   string
	// Transfer is the provider's id, as the body gives it.
	Transfer string
	// Run tells the handler's runs apart.
	Run string
	// Stored says that the answer came with a promise to remember it.
	Stored   bool
	Replayed bool
}

// Call is a call that reached the provider, and that it did not turn away as busy.
type Call struct {
	Key string
	// Lost says that the provider dropped it, and so will never find it.
	Lost bool
}

// Transfer is a line of the provider's log: money that left.
type Transfer struct {
	ID, Key string
	Amount  int64
}

// Entry is one side of a posting.
type Entry struct {
	Key, Posting, Account string
	Amount                int64
}

// The ledger's accounts. Money goes from the wallet to paid, on a Rerun route by way of held.
const (
	Wallet = "wallet"
	Held   = "held"
	Paid   = "paid"
)
