package records

import (
	"context"
	"time"
)

// StepWrite is a member of a batch for [Store.SendStepWrites]. Without a Call it stores a result.
type StepWrite struct {
	Claim      *Claim
	Name, Call string
}

// SendStepWrites sends exactly these writes as one batch, with no second try.
func (s *Store) SendStepWrites(ctx context.Context, writes ...StepWrite) ([]bool, error) {
	return s.sendStepWrites(ctx, column(writes, func(w StepWrite) stepWrite {
		if w.Call == "" {
			return stepWrite{claim: w.Claim, name: w.Name, result: w.Claim.sealResult(w.Name, []byte("1"))}
		}
		return stepWrite{claim: w.Claim, name: w.Name, call: w.Call, deadline: time.Now().Add(time.Hour)}
	}))
}
