# For `promtool test rules`: an hour in which all is well, and then everything goes wrong.
rule_files: [../ops/alerts.yml]
tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="fullbook"}', values: 1x60 0x90}
      - {series: 'fullbook_server_up{server="redis"}', values: 1x60 0x90}
      - {series: fullbook_outbox_age_seconds, values: 1x60 60+60x90}
      - {series: 'fullbook_bids_total{outcome="accepted"}', values: 0+100x151}
      - {series: 'fullbook_bids_total{outcome="unavailable"}', values: 0+1x60 70+10x90}
      - {series: 'fullbook_bids_total{outcome="settlement_failed"}', values: 0x60 1+1x90}
      - {series: 'fullbook_stage_seconds_bucket{stage="gate",le="0.5"}', values: 0+10x60 600x90}
      - {series: 'fullbook_stage_seconds_bucket{stage="gate",le="4"}', values: 0+10x151}
      - {series: 'fullbook_stage_seconds_bucket{stage="gate",le="+Inf"}', values: 0+10x151}
      - {series: fullbook_parked_messages, values: 0x60 1x90}
      - {series: fullbook_rebuilds_total, values: 0x25 40x34 41+1x90}
      - {series: fullbook_breaks, values: 0x60 2x90}
      - {series: fullbook_reconciled_timestamp_seconds, values: "-90000x151"}
      - {series: fullbook_webhooks_failing, values: 0x60 1x90}
      - {series: 'fullbook_paused{activity="bids"}', values: 0x60 1x90}
    promql_expr_test:
      - {expr: count(ALERTS), eval_time: 59m, exp_samples: []}
      - {expr: 'count(ALERTS{alertstate="firing"})', eval_time: 150m, exp_samples: [{value: 12}]}
