# Prometheus alert rules. The runbook in docs/operations.md has an entry under each name.
groups:
  - name: fullbook
    rules:
      - alert: FullbookNodeDown
        expr: up{job="fullbook"} == 0
        for: 2m
        labels: {severity: warning}
        annotations: {summary: "A node does not answer scrapes"}

      - alert: FullbookServerDown
        expr: fullbook_server_up == 0
        for: 1m
        labels: {severity: critical}
        annotations: {summary: "A node cannot reach {{ $labels.server }}"}

      - alert: FullbookBidsStuck
        expr: max by (job) (fullbook_outbox_age_seconds) > 30
        for: 1m
        labels: {severity: critical}
        annotations: {summary: "Bids have passed the gate and are not settling"}

      - alert: FullbookBidsFailing
        expr: >
          sum by (job) (rate(fullbook_bids_total{outcome=~"unavailable|internal_error"}[5m]))
          > 0.05 * sum by (job) (rate(fullbook_bids_total[5m]))
        for: 2m
        labels: {severity: critical}
        annotations: {summary: "Over 5% of bids get a server error"}

      - alert: FullbookSettlementFailed
        expr: sum by (job) (increase(fullbook_bids_total{outcome="settlement_failed"}[15m])) > 0
        labels: {severity: critical}
        annotations: {summary: "Postgres could not write a bid"}

      - alert: FullbookSlowStage
        expr: histogram_quantile(0.99, sum by (job, stage, le) (rate(fullbook_stage_seconds_bucket[5m]))) > 1
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "The {{ $labels.stage }} stage takes over a second"}

      - alert: FullbookMessagesParked
        expr: max by (job) (fullbook_parked_messages) > 0
        labels: {severity: critical}
        annotations: {summary: "The settler has parked a message"}

      - alert: FullbookGatesRebuilding
        expr: sum by (job) (increase(fullbook_rebuilds_total[10m])) > 0
        for: 30m
        labels: {severity: warning}
        annotations: {summary: "Gates are lost again and again"}

      - alert: FullbookBreaks
        expr: max by (job) (fullbook_breaks) > 0
        labels: {severity: critical}
        annotations: {summary: "Reconciliation found breaks"}

      - alert: FullbookNotReconciled
        expr: time() - max by (job) (fullbook_reconciled_timestamp_seconds) > 26 * 3600
        for: 30m
        labels: {severity: warning}
        annotations: {summary: "The daily reconciliation has not run"}

      - alert: FullbookWebhookFailing
        expr: max by (job) (fullbook_webhooks_failing) > 0
        for: 30m
        labels: {severity: warning}
        annotations: {summary: "A webhook endpoint takes no deliveries"}

      - alert: FullbookPaused
        expr: max by (job, activity) (fullbook_paused) == 1
        for: 1h
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.activity }} are still paused"}
