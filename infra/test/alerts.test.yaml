# For `promtool test rules`.
rule_files: [../k8s/monitoring/alerts.yaml]
tests:
  - name: a healthy installation, with a restart and a burst that it works off, raises nothing
    interval: 1m
    input_series:
      - { series: 'up{job="agentdrift"}', values: 1x60 }
      - { series: 'agentdrift_ready{service="detector", instance="old"}', values: 1x20 stale }
      - { series: 'agentdrift_ready{service="detector", instance="new"}', values: _x22 0 1x37 }
      - { series: 'agentdrift_lag_messages{topic="traces.raw"}', values: 90000-1500x60 }
      - { series: 'agentdrift_lag_aging_messages{topic="traces.raw"}', values: 0x60 }
      - { series: 'agentdrift_lag_lost_messages{topic="traces.raw"}', values: 0x60 }
      - { series: 'agentdrift_http_requests_total{route="/v1/traces", status="200"}', values: 0+600x60 }
      - { series: 'agentdrift_http_requests_total{route="/v1/traces", status="503"}', values: 0+6x60 }
      - { series: 'agentdrift_published_items_total{topic="fingerprints"}', values: 0+6000x60 }
      - { series: agentdrift_refused_traces_total, values: 0+6x60 }
      - { series: agentdrift_dead_letters_total, values: 3x60 }
      - { series: 'agentdrift_task_done_timestamp_seconds{task="evaluation"}', values: 0+60x60 }
      - { series: 'agentdrift_task_period_seconds{task="evaluation"}', values: 300x60 }
      - { series: agentdrift_unjudged_runs, values: 20000x60 }
      - { series: agentdrift_oldest_undelivered_seconds, values: 30x60 }
      - { series: 'agentdrift_recent_deliveries{state="failed"}', values: 0x60 }
      - { series: 'agentdrift_failures_total{work="evaluation"}', values: 0x20 4x39 }
    promql_expr_test:
      - { expr: 'count_over_time(ALERTS{alertstate="firing"}[1h])', eval_time: 60m, exp_samples: [] }

  - name: a broken one raises every alert
    interval: 1m
    input_series:
      - { series: 'up{job="agentdrift"}', values: 0x60 }
      - { series: 'agentdrift_ready{service="detector"}', values: 1x20 stale }
      - { series: 'agentdrift_lag_messages{topic="traces.raw"}', values: 2000+100x60 }
      - { series: 'agentdrift_lag_aging_messages{topic="traces.raw"}', values: 5x60 }
      - { series: 'agentdrift_lag_lost_messages{topic="traces.raw"}', values: 0x20 9 0x38 }
      - { series: 'agentdrift_http_requests_total{route="/api/v1/traces", status="429"}', values: 0+60x60 }
      - { series: agentdrift_refused_traces_total, values: 0+6x60 }
      - { series: agentdrift_dead_letters_total, values: 0+1x60 }
      - { series: 'agentdrift_task_done_timestamp_seconds{task="evaluation"}', values: 0x60 }
      - { series: 'agentdrift_task_period_seconds{task="evaluation"}', values: 300x60 }
      - { series: agentdrift_unjudged_runs, values: 900000x60 }
      - { series: agentdrift_oldest_undelivered_seconds, values: 0+60x60 }
      - { series: 'agentdrift_failures_total{work="evaluation"}', values: 0+1x60 }
    promql_expr_test:
      - expr: count(count by (alertname) (ALERTS{alertstate="firing"}))
        eval_time: 60m
        exp_samples: [{ labels: '{}', value: 12 }]
