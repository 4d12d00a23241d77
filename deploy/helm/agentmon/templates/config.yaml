apiVersion: v1
kind: ConfigMap
metadata:
  name: agentmon
  namespace: {{ .Release.Namespace }}
data:
  config.yaml: |
    {{- include "agentmon.config" . | nindent 4 }}
