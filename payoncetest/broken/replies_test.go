package broken

import (
	"context"
	"errors"

	"github.com/payonce/payonce/attempt"
)

// misreadReplies take a call whose outcome is in doubt for one that has failed.
func misreadReplies() []mistake {
	return []mistake{{
		name: "ServerErrorTakenForADecline", app: handler(reserve, step("send", declinedBy(attempt.ErrInDoubt, transfer)), settle),
		at: "lost/504_when_step_send_calls", rule: noFalseNo, but: "a final 400 after POST /transfers",
		advice: "is no decline", cure: theSoundHandler,
	}, {
		name: "TimeOutTakenForADecline", app: handler(reserve, step("send", declinedBy(context.DeadlineExceeded, transfer)), settle),
		at: "lost/time-out_when_step_send_calls", rule: noFalseNo, but: "a final 400 after POST /transfers",
		advice: "is no decline", cure: theSoundHandler,
	}, {
		name: "EmptySearchTakenForAnAnswer", app: handler(reserve, sendOnce{emptyMeansFailed: true}.run, refusedIfUnsent, settle),
		at: "lost/call_when_step_send_calls", rule: sameAnswer, but: "its status is 400",
		advice: "An empty search proves nothing", cure: stepOnceWithFind,
	}}
}

func declinedBy(target error, s stage) stage {
	return func(ctx context.Context, e env, p *payout) error {
		err := s(ctx, e, p)
		if errors.Is(err, target) {
			p.Refusal = "declined"
			return nil
		}
		return err
	}
}

func refusedIfUnsent(_ context.Context, _ env, p *payout) error {
	if p.Transfer == "" {
		p.Refusal = "declined"
	}
	return nil
}
