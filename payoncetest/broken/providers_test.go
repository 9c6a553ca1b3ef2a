package broken

import (
	"context"
	"crypto/rand"
	"net/http"
	"time"

	"github.com/payonce/payonce/attempt"
	"github.com/payonce/payonce/payoncetest"
)

var stepOnceWithFind = cure{"StepOnceWithFind", handler(reserve, sendOnce{}.run, settle).atBankThat(payoncetest.IgnoresKeys)}

// wrongSteps rely on a de-duplication that does not happen.
func wrongSteps() []mistake {
	return []mistake{{
		name: "StepAtABankThatIgnoresKeys", app: sound.atBankThat(payoncetest.IgnoresKeys),
		at: afterTheCall, rule: sameEffects, but: paidTwice, advice: "Call it in a StepOnce, with a Find", cure: stepOnceWithFind,
	}, {
		name: "StepAtABankThatForgetsKeys", app: sound.atBankThat(payoncetest.ForgetsKeys),
		at: lostReply, rule: sameEffects, but: paidTwice, advice: "RerunWindow",
		cure: cure{"StepOnceAtABankThatForgetsKeys", stepOnceWithFind.app.atBankThat(payoncetest.ForgetsKeys)},
	}, {
		name: "CallThatNetHTTPRepeats", app: handler(reserve, keepingGetBody(sendOnce{}.run), settle).atBankThat(payoncetest.IgnoresKeys),
		at: "clean/repeats", rule: "net/http cannot repeat a call to a provider that ignores keys", but: "POST /transfers",
		advice: "clear its GetBody", cure: stepOnceWithFind,
	}, {
		name: "CallWithNoKey", app: handler(reserve, step("send", underKey(fixed(""), transfer)), settle),
		at: lostReply, rule: sameEffects, but: paidTwice, advice: "send the step's key", cure: theSoundHandler,
	}, {
		name: "TokenThatCountsAsAnEffect", app: handler(reserve, step("send", underKey(fixed(""), fetchToken), transfer), settle),
		at: lostReply, rule: sameEffects, but: "POST /token", advice: "set Provider.IsEffect", cure: theSoundHandler,
	}, {
		name: "MistypedIgnore", app: sound.atBankThat(payoncetest.IgnoresKeys).with(func(a *app) { a.test.Ignore = []string{"tries", "walet.held"} }),
		at: lostReply, rule: sameEffects, but: paidTwice, advice: `No run has had a table or a field for Ignore's ["walet.held"]`, cure: stepOnceWithFind,
	}, {
		name: "CallWithAKeyOfItsOwn", app: handler(reserve, step("send", underKey(rand.Text, transfer)), settle),
		at: lostReply, rule: sameKey, but: "POST /transfers", advice: "send the step's key", cure: theSoundHandler,
	}, {
		name: "ResendAfterAnEmptySearch", app: handler(reserve, sendOnce{findSends: true}.run, settle).atBankThat(payoncetest.IgnoresKeys),
		at: lostReply + "/and_the_search_lags", rule: sameEffects, but: paidTwice, advice: "An empty search proves nothing", cure: stepOnceWithFind,
	}, {
		name: "ResendAtABankThatForgetsKeys", app: handler(reserve, sendOnce{findSends: true}.run, settle).atBankThat(payoncetest.ForgetsKeys),
		at: lostReply + "/and_the_search_lags", rule: sameEffects, but: paidTwice, advice: "An empty search proves nothing", cure: stepOnceWithFind,
	}}
}

func keepingGetBody(s stage) stage {
	return func(ctx context.Context, e env, p *payout) error {
		e.keepsGetBody = true
		return s(ctx, e, p)
	}
}

func fetchToken(ctx context.Context, e env, _ *payout) error {
	_, err := e.call(ctx, http.MethodPost, "/token", nil)
	return err
}

func underKey(key func() string, s stage) stage {
	return func(ctx context.Context, e env, p *payout) error {
		e.key = key()
		return s(ctx, e, p)
	}
}

// sendOnce is the step "send" as a StepOnce. Its zero value is sound, and each field trusts an empty search.
type sendOnce struct {
	emptyMeansFailed, findSends bool
	resendAfter                 time.Duration
}

func (s sendOnce) run(ctx context.Context, e env, p *payout) error {
	do := func(ctx context.Context, key string) (payout, error) {
		e.key = key
		return e.on(ctx, *p, transfer)
	}
	find := func(ctx context.Context, key string) (result payout, found bool, err error) {
		result = *p
		result.Transfer, err = e.call(ctx, http.MethodGet, "/transfers/"+key, nil)
		if err == nil && result.Transfer == "" && s.findSends {
			result, err = do(ctx, key)
		}
		return result, result.Transfer != "" || s.emptyMeansFailed, err
	}
	return p.take(attempt.StepOnce(ctx, "send", attempt.Once[payout]{Do: do, Find: find, ResendAfter: s.resendAfter}))
}
