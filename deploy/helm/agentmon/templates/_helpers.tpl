{{/* Names are fixed: a node has one daemon, so a cluster has one release. */}}

{{- define "agentmon.image" -}}
{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}
{{- end }}

{{- define "agentmon.containerImage" -}}
image: {{ include "agentmon.image" . | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
terminationMessagePolicy: FallbackToLogsOnError
{{- end }}

{{- define "agentmon.placement" -}}
nodeSelector: {{ toJson .Values.nodeSelector }}
affinity: {{ toJson .Values.affinity }}
tolerations: {{ toJson .Values.tolerations }}
priorityClassName: {{ quote .Values.priorityClassName }}
{{- with .Values.image.pullSecrets }}
imagePullSecrets:
{{- range . }}
  - name: {{ quote . }}
{{- end }}
{{- end }}
{{- end }}

{{- define "agentmon.unprivileged" -}}
allowPrivilegeEscalation: false
capabilities: {drop: [ALL]}
readOnlyRootFilesystem: true
seccompProfile: {type: RuntimeDefault}
{{- end }}

{{- define "agentmon.hostMounts" -}}
- {name: cgroups, mountPath: /sys/fs/cgroup}
# Where the node has no BPF file system the daemon mounts one, which must outlive the container.
- {name: pins, mountPath: /sys/fs/bpf, mountPropagation: Bidirectional}
- {name: state, mountPath: /var/lib/agentmon}
- {name: runtime, mountPath: /run/agentmon}
{{- end }}

{{- define "agentmon.hostVolumes" -}}
- {name: cgroups, hostPath: {path: /sys/fs/cgroup}}
- {name: pins, hostPath: {path: /sys/fs/bpf}}
- {name: state, hostPath: {path: /var/lib/agentmon, type: DirectoryOrCreate}}
- {name: runtime, hostPath: {path: /run/agentmon, type: DirectoryOrCreate}}
{{- end }}

{{- define "agentmon.config" -}}
{{- $alerts := .Values.config.alerts | default dict }}
{{- range append ($alerts.webhooks | default list) ($alerts.email | default dict) }}
{{- if or .password .secret }}
{{- fail "config goes into a ConfigMap: use passwordFile or secretFile with existingSecret, not password or secret" }}
{{- end }}
{{- end }}
{{- if and .Values.podMonitor.enabled (eq .Values.metrics.address "127.0.0.1") }}
{{- fail "a PodMonitor cannot reach metrics.address 127.0.0.1" }}
{{- end }}
{{- $address := .Values.metrics.address | default (ternary "0.0.0.0" "127.0.0.1" .Values.podMonitor.enabled) }}
{{- $listen := printf "%s:%d" $address (int .Values.metrics.port) }}
{{- $fixed := dict "kubernetes" (dict "enabled" true) "metrics" (dict "listen" $listen) }}
{{- if .Values.config.credentials }}
{{- fail "give credentials beside config, not in it: the chart mounts their Secrets" }}
{{- end }}
{{- if hasPrefix "/etc/agentmon-secrets" ((.Values.config.gateway).caFile | default "") }}
{{- fail "the gateway has no privileges, and cannot read existingSecret: use gateway.caBundle" }}
{{- end }}
{{- range $name, $credential := .Values.credentials }}
{{- $entry := set (omit $credential "secret" "key") "file" (print "/etc/agentmon-credentials/" $name) }}
{{- if has "*" $credential.workspaces }}
{{- $entry = omit $entry "workspaces" }}
{{- end }}
{{- $fixed = merge $fixed (dict "credentials" (dict $name $entry)) }}
{{- end }}
{{- if (.Values.gateway).caBundle }}
{{- $fixed = set $fixed "gateway" (dict "caFile" "/etc/agentmon/gateway-ca.pem") }}
{{- end }}
{{- mergeOverwrite (deepCopy .Values.config) $fixed | toYaml }}
{{- end }}

{{/* The version in which MutatingAdmissionPolicy is served, or nothing if the gate is not injected. */}}
{{- define "agentmon.injectionVersion" -}}
{{- if not .Values.gate.inject -}}
{{- else if .Capabilities.APIVersions.Has "admissionregistration.k8s.io/v1/MutatingAdmissionPolicy" -}}
admissionregistration.k8s.io/v1
{{- else if .Capabilities.APIVersions.Has "admissionregistration.k8s.io/v1beta1/MutatingAdmissionPolicy" -}}
admissionregistration.k8s.io/v1beta1
{{- end -}}
{{- end }}
