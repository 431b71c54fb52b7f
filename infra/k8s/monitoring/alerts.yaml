# Alerts about Agent Drift itself. They expect its processes to be scraped as the job `agentdrift`.
groups:
  - name: agentdrift
    rules:
      - alert: AgentDriftGone
        expr: absent(up{job="agentdrift"} == 1)
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: No process of Agent Drift answers, so no agent is being watched.
      - alert: AgentDriftServiceDown
        expr: >-
          count by (namespace, service) (last_over_time(agentdrift_ready[1d]))
          unless count by (namespace, service) (agentdrift_ready == 1)
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: 'No replica of {{ $labels.service }} is ready. Run "agentdrift doctor".'
      - alert: AgentDriftLagNearsRetention
        expr: max by (namespace, service, topic) (agentdrift_lag_aging_messages) > 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: 'Unread messages of {{ $labels.topic }} are past half of their retention. Add replicas of {{ $labels.service }}.'
      - alert: AgentDriftMessagesLost
        expr: max by (namespace, service, topic) (max_over_time(agentdrift_lag_lost_messages[1h])) > 0
        labels: { severity: critical }
        annotations:
          summary: 'Kafka deleted messages of {{ $labels.topic }} before {{ $labels.service }} read them.'
      - alert: AgentDriftFallingBehind
        expr: max by (namespace, service, topic) (agentdrift_lag_messages > 1000 and deriv(agentdrift_lag_messages[10m]) >= 0)
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.service }} is not catching up on {{ $labels.topic }}, so drift is noticed late.'
      - alert: AgentDriftRefusingTraffic
        expr: >-
          sum by (namespace) (rate(agentdrift_http_requests_total{route=~"(/api)?/v1/traces", status=~"429|5.."}[5m]))
          / sum by (namespace) (rate(agentdrift_http_requests_total{route=~"(/api)?/v1/traces"}[5m])) > 0.05
        for: 10m
        labels: { severity: critical }
        annotations:
          summary: Senders are told to try again on over 5% of their requests, and may run out of room.
      - alert: AgentDriftRefusingTraces
        expr: >-
          sum by (namespace) (rate(agentdrift_refused_traces_total[15m]))
          > 0.01 * (sum by (namespace) (rate(agentdrift_published_items_total{topic="fingerprints"}[15m]))
          or 0 * sum by (namespace) (agentdrift_refused_traces_total))
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: Over 1% of traces are malformed. Their senders were told why.
      - alert: AgentDriftDeadLetters
        expr: sum by (namespace) (increase(agentdrift_dead_letters_total[1h])) > 0
        labels: { severity: warning }
        annotations:
          summary: Messages from Kafka could not be used. Run "agentdrift dead-letters".
      - alert: AgentDriftTaskOverdue
        expr: >-
          time() - max by (namespace, task) (agentdrift_task_done_timestamp_seconds)
          > 3 * max by (namespace, task) (agentdrift_task_period_seconds)
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: 'The task {{ $labels.task }} has missed three turns. Check Redis, and the log.'
      - alert: AgentDriftWatchBehind
        expr: max by (namespace) (min_over_time(agentdrift_unjudged_runs[10m])) > 500000
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Runs are stored faster than they are judged. Add replicas of the detector.
      - alert: AgentDriftDeliveriesFailing
        expr: max by (namespace) (agentdrift_oldest_undelivered_seconds) > 900 or max by (namespace) (agentdrift_recent_deliveries{state="failed"}) > 0
        labels: { severity: critical }
        annotations:
          summary: Alerts about drift are not reaching their integration. The dashboard lists each delivery's reason.
      - alert: AgentDriftWorkKeepsFailing
        expr: sum by (namespace, work) (rate(agentdrift_failures_total[5m])) > 0
        for: 20m
        labels: { severity: warning }
        annotations:
          summary: '"{{ $labels.work }}" keeps failing. The log has the cause.'
