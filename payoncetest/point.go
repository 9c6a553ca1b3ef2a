package payoncetest

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
)

// action is something that a request does, and that has a point before and after it.
type action int

const (
	runsStep action = iota
	commits
	calls    // a provider, for an effect
	searches // a provider, which changes nothing
)

// point is a place in a request where a fault can strike.
type point struct {
	name string // such as "after step send calls"; the same in every run
	// title stands for the name in what the user reads, if it is set.
	title  string
	action action
	after  bool
	// detail is the statement or the call, where the name does not say it.
	detail string
	// step is the step that the point is in, or nil.
	step *step
	// strayWrite says that the commit is the application's own, and not that of a step.
	strayWrite bool
	// detached says that the call's context is not the handler's.
	detached bool
	// inProcess says that the call came through Process.Client, so its error can be chosen.
	inProcess bool
}

// changed reports whether a crash here leaves something behind that one at the point before does not.
func (p point) changed() bool { return p.after && (p.action == commits || p.action == calls) }

func (p point) String() string {
	name := cmp.Or(p.title, p.name)
	if p.detail == "" {
		return name
	}
	return fmt.Sprintf("%s (%s)", name, p.detail)
}

// step is one step of one attempt.
type step struct {
	name, key string
	// label stands for the name in points.
	label   string
	outside bool
}

// notInNames would need quoting in a -run flag, or would split the name there.
var notInNames = regexp.MustCompile(`[^A-Za-z0-9_-]+`)

// subtestName returns name as -run and Test.Skip know it.
func subtestName(name string) string {
	return strings.Trim(notInNames.ReplaceAllString(name, "_"), "_")
}

// faultKind is what goes wrong at a point.
type faultKind int

const (
	noFault faultKind = iota
	crashes
	freezes
	// losesReply lets a commit or a call take effect, and breaks the connection.
	losesReply
	// losesCall breaks the connection before the call has arrived.
	losesCall
	// answers504 lets a call take effect, and answers as a proxy does that has given up on the provider.
	answers504
	// timesOut lets a call take effect, and fails it as a client's own deadline would.
	timesOut
	// conflicts fails a step's transaction with a serialization failure, at each of its statements in turn.
	conflicts
)

// fault strikes at the point with that name. A loss is named by the point before it, and a conflict by the
// point before its step.
type fault struct {
	kind faultKind
	at   point
}

func (f fault) String() string {
	subject := strings.TrimPrefix(f.at.String(), "before ")
	switch f.kind {
	case crashes:
		return "a crash " + f.at.String()
	case freezes:
		return "a freeze " + f.at.String() + ", until another process has taken over"
	case losesReply:
		return "a lost reply when " + subject
	case losesCall:
		return "a call that never arrives when " + subject
	case answers504:
		return "a 504 when " + subject + ", although the call has taken effect"
	case timesOut:
		return "a time-out when " + subject + ", although the call has taken effect"
	case conflicts:
		return "a serialization failure in " + subject
	}
	return "none"
}
