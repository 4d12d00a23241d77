apiVersion: v1
kind: ConfigMap
metadata:
  name: agentmon
  namespace: {{ .Release.Namespace }}
data:
  config.yaml: |
    {{- include "agentmon.config" . | nindent 4 }}
  {{- with (.Values.gateway).caBundle }}
  {{- if contains "PRIVATE KEY" . }}
  {{- fail "gateway.caBundle goes into a ConfigMap: take the private key out of it" }}
  {{- end }}
  gateway-ca.pem: {{ quote . }}
  {{- end }}
  {{- if (.Values.drill).enabled }}
  {{- if not (and .Values.drill.policy.spec (.Values.drill.policy.metadata).name) }}
  {{- fail "drill.enabled needs drill.policy: an AgentPolicy, with metadata.name and spec" }}
  {{- end }}
  drill-policy.yaml: |
    {{- toYaml .Values.drill.policy | nindent 4 }}
  {{- end }}
---
# For `agentmon credential`, whose user need not see the rest of the config.
apiVersion: v1
kind: ConfigMap
metadata:
  name: agentmon-credentials
  namespace: {{ .Release.Namespace }}
data:
  credentials.json: {{ .Values.credentials | default dict | toJson | quote }}
