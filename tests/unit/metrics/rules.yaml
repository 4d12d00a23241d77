# For `promtool test rules`. The node `ill` has every trouble, `well` has none, and `brief` has each for too short a time.
# `ill-pod` is down, under the job that the chart's PodMonitor gives it.
rule_files: [../../../deploy/monitoring/rules.yaml]
tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="agentmon", instance="ill"}', values: 0x20}
      - {series: 'up{job="agentmon", instance="well"}', values: 1x20}
      - {series: 'up{job="agentmon", instance="brief"}', values: 1x19 0}
      - {series: 'up{job="another", instance="well"}', values: 0x20}
      - {series: 'up{job="some-namespace/agentmon", instance="ill-pod"}', values: 0x20}
      - {series: 'up{job="some-namespace/agentmon", instance="well"}', values: 1x20}
      - {series: 'up{job="agentmon/another", instance="well"}', values: 0x20}
      - {series: 'up{job="not-agentmon", instance="well"}', values: 0x20}
      - {series: 'agentmon_ready{instance="ill"}', values: 0x20}
      - {series: 'agentmon_ready{instance="well"}', values: 1x20}
      - {series: 'agentmon_ready{instance="brief"}', values: 1x19 0}
      - {series: 'agentmon_open_incidents{instance="ill"}', values: 1x20}
      - {series: 'agentmon_open_incidents{instance="well"}', values: 0x20}
      - {series: 'agentmon_open_incidents{instance="brief"}', values: 0x10 1x9}
      - {series: 'agentmon_sink_failing_seconds{instance="ill"}', values: 0+60x20}
      - {series: 'agentmon_sink_failing_seconds{instance="brief"}', values: 0x19 60}
      - {series: 'agentmon_record_failing{instance="ill"}', values: 1x20}
      - {series: 'agentmon_record_failing{instance="well"}', values: 0x20}
      - {series: 'agentmon_record_failing{instance="brief"}', values: 0x19 1}
      - {series: 'agentmon_record_disk_full{instance="ill"}', values: 1x20}
      - {series: 'agentmon_record_disk_full{instance="well"}', values: 0x20}
      - {series: 'agentmon_record_disk_full{instance="brief"}', values: 0x19 1}
      - {series: 'agentmon_unrecorded_total{instance="ill"}', values: 0x18 7 7}
      - {series: 'agentmon_unrecorded_total{instance="well"}', values: 0 7x19}
      - {series: 'agentmon_ring_used_bytes{instance="ill"}', values: 60x20}
      - {series: 'agentmon_ring_size_bytes{instance="ill"}', values: 100x20}
      - {series: 'agentmon_ring_used_bytes{instance="brief"}', values: 10x19 90}
      - {series: 'agentmon_ring_size_bytes{instance="brief"}', values: 100x20}
      - {series: 'agentmon_config_refused{instance="ill"}', values: 1x20}
      - {series: 'agentmon_config_refused{instance="well"}', values: 0x20}
      - {series: 'agentmon_config_refused{instance="brief"}', values: 0x19 1}
      - {series: 'agentmon_lockdowns{instance="ill"}', values: 1x20}
      - {series: 'agentmon_lockdowns{instance="well"}', values: 0x20}
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="AgentmonDown", instance="ill"}', value: 1}
          - {labels: '{alertname="AgentmonDown", instance="ill-pod"}', value: 1}
          - {labels: '{alertname="AgentmonNotReady", instance="ill"}', value: 1}
          - {labels: '{alertname="AgentmonIncidentOpen", instance="ill"}', value: 1}
          - {labels: '{alertname="AgentmonSinkFailing", instance="ill"}', value: 1}
          - {labels: '{alertname="AgentmonRecordFailing", instance="ill"}', value: 1}
          - {labels: '{alertname="AgentmonRecordDiskFull", instance="ill"}', value: 1}
          - {labels: '{alertname="AgentmonRefusalsUnrecorded", instance="ill"}', value: 1}
          - {labels: '{alertname="AgentmonRingFilling", instance="ill"}', value: 1}
          - {labels: '{alertname="AgentmonConfigRefused", instance="ill"}', value: 1}
          - {labels: '{alertname="AgentmonLockdown", instance="ill"}', value: 1}
