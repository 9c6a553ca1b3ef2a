# Prometheus alert rules for package telemetry. metrics.md explains each metric.
# Gauges describe the shared database, and every process reports the same value: take max, not sum.
groups:
  - name: payonce
    rules:
      # With resume.Config.Reconcile, raise "for" to 15m: a dead process's record is first offered to it after about 12.
      - alert: PayonceUnknownOutcomes
        expr: max(payonce_records_unknown) > 0
        for: 5m
        labels: {severity: page}
        annotations:
          summary: Nobody knows whether some requests took effect.
          description: Find them with `payonce keys list`, check them at the provider, and resolve them.

      - alert: PayonceUnfinishedRequests
        expr: max(payonce_records_unfinished_age_seconds) > 900
        labels: {severity: page}
        annotations:
          summary: A request that may have had an effect is unfinished after 15 minutes.
          description: Its provider is down or cannot find the call, or nothing is trying to finish it. Find it with `payonce keys list`.

      - alert: PayonceResumeRefused
        expr: sum by (route) (increase(payonce_resume_tries_total{outcome="refused"}[15m])) > 0
        labels: {severity: page}
        annotations:
          summary: "Resumed requests to {{ $labels.route }} do not reach their handler."
          description: Authentication does not accept resume.Caller, or the route has changed. The log names the cure.

      # No increase() here: the process stops resuming the route, so it may count only once. Its restart ends the alert.
      - alert: PayonceRouteUnguarded
        expr: sum by (route) (payonce_resume_tries_total{outcome="unguarded"}) > 0
        labels: {severity: page}
        annotations:
          summary: "{{ $labels.route }} has lost its idempotency guard, and retries can pay twice."
          description: Roll back, or mount the middleware again. Then check the route's payments with the provider.

      - alert: PayonceResumeFailing
        expr: sum by (route, kind) (increase(payonce_resume_tries_total{outcome="failed"}[15m])) > 0
        for: 20m
        labels: {severity: ticket}
        annotations:
          summary: "Tries to {{ $labels.kind }} records of {{ $labels.route }} keep failing."
          description: A saved request cannot be decrypted, or Reconcile returns errors. The log has them.

      - alert: PayonceSkippedSteps
        expr: sum(increase(payonce_incidents_total{kind="skipped_step"}[15m])) > 0
        labels: {severity: page}
        annotations:
          summary: A rerun succeeded without reaching a step that an earlier attempt began.
          description: If a deploy renamed the step, it may have paid twice. The log names the step and the record.

      - alert: PayonceStoreUnavailable
        expr: sum(rate(payonce_requests_total{code="idempotency_store_unavailable"}[5m])) > 0
        for: 6m
        labels: {severity: page}
        annotations:
          summary: Requests are being refused with 503.
          description: Postgres is unreachable or its synchronous standby is stalled, or Redis is down and a takeover or a resource lock needs it.

      - alert: PayonceOverloaded
        expr: sum by (route) (rate(payonce_requests_total{code="idempotency_overloaded"}[5m])) > 0
        for: 10m
        labels: {severity: ticket}
        annotations:
          summary: "{{ $labels.route }} keeps refusing requests for lack of room."
          description: Look for a client that floods it or reads slowly. If the load is real, raise MaxHeldBytes or add processes.

      - alert: PayonceServerMistake
        expr: sum by (route, code) (rate(payonce_requests_total{code=~"idempotency_scope_missing|idempotency_misconfigured|idempotency_record_unreadable"}[5m])) > 0
        labels: {severity: page}
        annotations:
          summary: "{{ $labels.route }} is refusing requests with {{ $labels.code }}."
          description: Retries cannot help. Check the last deploy's middleware order and encryption keys.

      - alert: PayonceUnsavedResponses
        expr: sum(increase(payonce_incidents_total{kind="unsaved"}[10m])) > 0
        labels: {severity: page}
        annotations:
          summary: An attempt's end could not be stored at once.
          description: It is being saved from memory. A restart before Postgres is back leaves its record unknown.

      - alert: PayonceTakeovers
        expr: sum by (kind) (increase(payonce_incidents_total{kind=~"takeover|replaced|webhook_takeover"}[15m])) > 0
        labels: {severity: ticket}
        annotations:
          summary: An attempt was taken over.
          description: A process died, froze or lost Postgres for longer than its lease.

      - alert: PayonceRedisTrouble
        expr: sum by (kind) (rate(payonce_incidents_total{kind=~"redis_bypassed|lock_lost"}[5m])) > 0
        for: 10m
        labels: {severity: ticket}
        annotations:
          summary: Redis is not answering, or is losing locks.
          description: No key runs twice for this, but takeovers and resource locks need Redis.

      - alert: PayonceKeysReused
        expr: sum by (route) (increase(payonce_requests_total{code="idempotency_key_reused",resumed!="true"}[15m])) > 10
        labels: {severity: ticket}
        annotations:
          summary: "Clients of {{ $labels.route }} send different requests under one key."
          description: Look for a client release that rebuilds the body on a retry, or shares keys.

      - alert: PayonceLongWaits
        expr: histogram_quantile(0.9, sum by (route, le) (rate(payonce_request_wait_seconds_bucket[10m]))) > 5
        for: 15m
        labels: {severity: ticket}
        annotations:
          summary: "Requests to {{ $labels.route }} wait long for a duplicate or a resource."
          description: The handler is slower than its clients' patience.

      - alert: PayonceWebhooksStuck
        expr: max(payonce_webhook_stuck_age_seconds) > 1800
        labels: {severity: page}
        annotations:
          summary: A received event is unfinished after 30 minutes.
          description: Find it with `payonce events list`, fix the cause, and replay it.

      - alert: PayonceWebhookSignatures
        expr: sum by (source) (rate(payonce_webhook_events_total{outcome="bad_signature"}[10m])) / sum by (source) (rate(payonce_webhook_events_total{kind="delivery"}[10m])) > 0.5
        for: 15m
        labels: {severity: ticket}
        annotations:
          summary: "Most deliveries from {{ $labels.source }} fail the signature check."
          description: Check for a rotated secret, or a wrong clock.

      # Lag counts from when a message is due, so a payout's poll that is delayed for hours adds none.
      - alert: PayonceOutboxLag
        expr: max(payonce_outbox_lag_seconds) > 300
        for: 5m
        labels: {severity: page}
        annotations:
          summary: Outbox messages are due and no worker is taking them.
          description: The workers are down or behind, or no process handles some topic.

      # It counts transactions, so an idle database does not raise it, and a busy one does within minutes.
      - alert: PayonceVacuumHeldBack
        expr: max(payonce_outbox_vacuum_lag) > 100000
        for: 2m
        labels: {severity: ticket}
        annotations:
          summary: A long transaction keeps Postgres from clearing dead rows, and the outbox is slowing down.
          description: Find it in pg_stat_activity, pg_prepared_xacts or pg_replication_slots, as the runbook shows, and end it.

      - alert: PayonceDeadMessages
        expr: max(payonce_outbox_dead) > 0
        labels: {severity: ticket}
        annotations:
          summary: The outbox gave up on some messages.
          description: Find them with `payonce outbox list`, fix the cause, and retry them.

      # Conflicts and waiting facts that are only a matter of order go away by themselves. On a busy system there is
      # always one, so "count > 0" with "for" would fire. These rules go by how long a single one has lasted.
      - alert: PayoncePaymentConflicts
        expr: max(payonce_payments_conflicts_age_seconds) > 900
        labels: {severity: page}
        annotations:
          summary: A payment's facts still contradict each other after 15 minutes, so the books may be wrong.
          description: Find it with `payonce payments conflicts`, settle it with the provider, and acknowledge it.

      - alert: PayoncePaymentFactsWaiting
        expr: max(payonce_payments_waiting_age_seconds) > 900
        labels: {severity: ticket}
        annotations:
          summary: The provider has reported on a payment that is still not created after 15 minutes.
          description: Money may have moved that the books lack. Find it with `payonce payments waiting`.

      - alert: PayoncePaymentsStuck
        expr: max(payonce_payments_stuck) > 0
        labels: {severity: ticket}
        annotations:
          summary: A capture or refund is unfinished past its deadline.
          description: The provider is no longer called. Find it with `payonce payments stuck`, and look it up there.

      - alert: PayoncePayoutConflicts
        expr: max(payonce_payouts_conflicts_age_seconds) > 900
        labels: {severity: page}
        annotations:
          summary: A payout's facts still contradict each other after 15 minutes, so the books may be wrong.
          description: Find it with `payonce payouts conflicts`, settle it with the provider, and acknowledge it.

      - alert: PayoncePayoutFactsWaiting
        expr: max(payonce_payouts_waiting_age_seconds) > 900
        labels: {severity: ticket}
        annotations:
          summary: The provider has reported on a payout that is still not created after 15 minutes.
          description: Money may have moved that the books lack. Find it with `payonce payouts waiting`.

      - alert: PayoncePayoutsStuck
        expr: max(payonce_payouts_stuck) > 0
        labels: {severity: ticket}
        annotations:
          summary: A payout's money is held past its deadline.
          description: Find it with `payonce payouts stuck`, and ask the provider what became of it.

      - alert: PayonceGaugesMissing
        expr: max by (table) (payonce_table_up) == 0 or absent(payonce_table_up)
        for: 5m
        labels: {severity: page}
        annotations:
          summary: No process can read the gauges, so the alerts on them cannot fire.
          description: Check Postgres, and that some process calls Observer.Watch and is scraped.
