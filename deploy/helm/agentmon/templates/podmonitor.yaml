{{- if .Values.podMonitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: agentmon
  namespace: {{ .Release.Namespace }}
  labels: {{ toJson .Values.podMonitor.labels }}
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: agentmon}
  podMetricsEndpoints:
    - {port: metrics, path: /metrics, interval: {{ quote .Values.podMonitor.interval }}}
{{- end }}
