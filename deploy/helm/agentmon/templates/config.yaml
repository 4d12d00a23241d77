apiVersion: v1
kind: ConfigMap
metadata:
  name: agentmon
  namespace: {{ .Release.Namespace }}
data:
  config.yaml: |
    {{- include "agentmon.config" . | nindent 4 }}
  {{- if (.Values.drill).enabled }}
  {{- if not (and .Values.drill.policy.spec (.Values.drill.policy.metadata).name) }}
  {{- fail "drill.enabled needs drill.policy: an AgentPolicy, with metadata.name and spec" }}
  {{- end }}
  drill-policy.yaml: |
    {{- toYaml .Values.drill.policy | nindent 4 }}
  {{- end }}
