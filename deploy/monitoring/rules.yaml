# Example alerting rules for Prometheus. They expect the daemons to be scraped as the job `agentmon` or `NAMESPACE/agentmon`.
groups:
  - name: agentmon
    rules:
      - alert: AgentmonDown
        expr: up{job=~"([^/]+/)?agentmon"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not answer. The kernel still enforces, but no alert leaves the node."
      - alert: AgentmonNotReady
        expr: agentmon_ready == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} is not ready. Its /readyz says why."
      - alert: AgentmonIncidentOpen
        expr: agentmon_open_incidents > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "An incident in {{ $labels.workspace }} is still not acknowledged. See `agentmon alerts`."
      - alert: AgentmonSinkFailing
        expr: agentmon_sink_failing_seconds > 300
        labels: {severity: critical}
        annotations:
          summary: "Alerts do not reach {{ $labels.sink }}. See `agentmon status`."
      - alert: AgentmonRecordFailing
        expr: agentmon_record_failing == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot write its record. Its agents' connections and programs are refused."
      - alert: AgentmonRecordDiskFull
        expr: agentmon_record_disk_full == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "The disk of the record on {{ $labels.instance }} is full. Make room before its reserve is used up."
      - alert: AgentmonRefusalsUnrecorded
        expr: increase(agentmon_unrecorded_total[10m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "Refusals in {{ $labels.workspace }} came faster than they could be recorded."
      - alert: AgentmonRingFilling
        expr: agentmon_ring_used_bytes / agentmon_ring_size_bytes > 0.5
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The record on {{ $labels.instance }} is falling behind."
      - alert: AgentmonConfigRefused
        expr: agentmon_config_refused == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} refused its config, and keeps the earlier one only until it restarts. See `agentmon status`."
      - alert: AgentmonLockdown
        expr: agentmon_lockdowns > 0
        labels: {severity: info}
        annotations:
          summary: "The workspace {{ $labels.workspace }} is locked down."
