package release_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/payonce/payonce/internal/operate"
	"github.com/payonce/payonce/internal/testsupport/apitest"
	"github.com/payonce/payonce/outbox"
	"github.com/payonce/payonce/webhook"
)

// desk carries out actions as the console does.
type desk struct {
	*apitest.World
	*operate.Service
}

func openDesk(t *testing.T, w *apitest.World) desk {
	service, err := operate.Open(t.Context(), w.Pool, keyring(t))
	require.NoError(t, err)
	t.Cleanup(service.Close)
	return desk{w, service}
}

func (d desk) begin(task operate.Task, err error) operate.Task {
	require.NoError(d.T, err)
	fresh, err := task.Begin(d.T.Context())
	require.NoError(d.T, err)
	require.True(d.T, fresh)
	return task
}

func (d desk) order(kind operate.ActionKind, targets ...operate.Target) operate.Task {
	preview, err := d.Preview(d.T.Context(), kind, targets)
	require.NoError(d.T, err)
	for i, candidate := range preview.Items {
		targets[i] = candidate.Target
	}
	return d.begin(d.NewTask(operate.Order{ID: uuid.New(), Kind: kind, By: "ops", Reason: "asked", Targets: targets}))
}

func (d desk) target(key string) operate.Target {
	return operate.Target{Subject: d.World.Record(key).KeyHash.String()}
}

func (d desk) settle(key string, decision operate.StepDecision) {
	record := d.World.Record(key)
	decision.SeenVersion, decision.Step, decision.By, decision.Reason = record.Version(), "send", "ops", "asked"
	checked, err := decision.Check()
	require.NoError(d.T, err)
	plan, err := d.PlanStep(d.T.Context(), record, checked)
	require.NoError(d.T, err)
	require.NoError(d.T, d.begin(d.StepTask(uuid.New(), plan)).Run(d.T.Context()))
}

func writeActions(t *testing.T, w *apitest.World) {
	ctx, d := t.Context(), openDesk(t, w)
	d.settle("given its result", operate.StepDecision{Result: []byte(`"by hand"`)})
	time.Sleep(time.Until(w.Record("never happened").Begun[0].Deadline) + time.Second)
	d.settle("never happened", operate.StepDecision{NeverHappened: true})

	record := w.Record("resolved")
	checked, err := operate.Decision{SeenVersion: record.Version(), By: "ops", Reason: "asked", Release: true}.Check()
	require.NoError(t, err)
	plan, err := d.PlanResolution(ctx, record, checked)
	require.NoError(t, err)
	require.NoError(t, d.begin(d.ResolutionTask(uuid.New(), plan)).Run(ctx))

	require.NoError(t, d.order(operate.ActionResume, d.target("hurried"), d.target("paid")).Run(ctx))
	w.Exec(`ALTER TABLE payonce.idempotency_resumes ADD CONSTRAINT broken CHECK (hurried_at IS NULL) NOT VALID`)
	require.Error(t, d.order(operate.ActionResume, d.target("declined"), d.target("own")).Run(ctx))
	w.Exec(`ALTER TABLE payonce.idempotency_resumes DROP CONSTRAINT broken`)
	d.order(operate.ActionResume, d.target("in doubt")) // and its process dies

	fails := func(context.Context, webhook.Event) error { return errors.New("no such wallet") }
	require.Equal(t, 503, receiver(t, w, webhook.Config{Source: "replayed", Handle: fails, ReplayInterval: -1})("failed"))
	require.NoError(t, d.order(operate.ActionReplay, operate.Target{Subject: "failed", Source: "replayed"}).Run(ctx))

	box := openOutbox(t, w, outbox.Config{RescueAfter: 24 * time.Hour})
	box.Handle("acted on", func(context.Context, outbox.Delivery) error { return outbox.Permanent(errors.New("gone")) })
	kinds := []operate.ActionKind{operate.ActionRetry, operate.ActionDrop}
	for _, kind := range kinds {
		inTx(t, w, func(tx pgx.Tx) error {
			_, err := box.Add(ctx, tx, outbox.Message{ID: string(kind), Topic: "acted on"})
			return err
		})
	}
	require.NoError(t, box.Start(ctx))
	var dead []outbox.Entry
	apitest.Eventually(t, "the messages to die", func() bool {
		dead, err = box.List(ctx, outbox.Filter{State: outbox.Dead, Topic: "acted on"})
		return err == nil && len(dead) == len(kinds)
	})
	require.NoError(t, box.Shutdown(ctx))
	for _, message := range dead {
		require.NoError(t, d.order(operate.ActionKind(message.ID), operate.MessageTarget(message)).Run(ctx))
	}
}

func checkActions(t *testing.T, w *apitest.World) {
	ctx, d := t.Context(), openDesk(t, w)
	window, err := d.BrowseActions(ctx, "")
	require.NoError(t, err)
	var log []string
	for _, action := range window.Items {
		items, err := d.Items(ctx, uuid.MustParse(action.ID))
		require.NoError(t, err)
		line := fmt.Sprintf("%s by %s, %s:", action.Kind, action.By, action.Reason)
		for _, item := range items {
			line += fmt.Sprintf(" %q", item.Result)
		}
		log = append(log, line)
	}
	require.ElementsMatch(t, []string{
		`settle by ops, asked: "done"`, `settle by ops, asked: "done"`, `resolve by ops, asked: "done"`,
		`resume by ops, asked: "done" "refused"`, `resume by ops, asked: "failed" "skipped"`, `resume by ops, asked: ""`,
		`replay by ops, asked: "done"`, `retry by ops, asked: "done"`, `drop by ops, asked: "done"`,
	}, log)
	traces, err := d.Traces(ctx, d.target("hurried"), w.Record("hurried").CreatedAt)
	require.NoError(t, err)
	require.Len(t, traces, 1)

	// What the operator asked for is still carried out.
	done := make(chan string, 10)
	receiver(t, w, webhook.Config{Source: "replayed", ReplayInterval: 50 * time.Millisecond, Handle: func(_ context.Context, event webhook.Event) error {
		done <- event.ID
		return nil
	}})
	require.Equal(t, "failed", apitest.Receive(t, done))
	box := openOutbox(t, w, outbox.Config{})
	box.Handle("acted on", func(_ context.Context, delivery outbox.Delivery) error { done <- delivery.ID; return nil })
	require.NoError(t, box.Start(ctx))
	require.Equal(t, "retry", apitest.Receive(t, done))
}
