{{- define "agentmon.uninstallHook" -}}
annotations:
  helm.sh/hook: pre-delete
  helm.sh/hook-weight: {{ quote . }}
  helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
{{- end -}}

{{- /* What `helm template` prints gets applied, hooks and all. Only a Helm that talks to a cluster finds a namespace. */}}
{{- if or .Values.uninstall.asManifest (lookup "v1" "Namespace" "" "kube-system") }}
# This takes the place of the daemons' DaemonSet, under its name, so that the two can never exist together. Nothing
# else removes a pin: no signal, probe or preStop hook can tell an uninstall from an upgrade or an eviction.
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: agentmon
  namespace: {{ .Release.Namespace }}
  {{- include "agentmon.uninstallHook" 1 | nindent 2 }}
spec:
  selector:
    {{- if .Values.uninstall.asManifest }}
    matchLabels: {app.kubernetes.io/name: agentmon}
    {{- else }}
    # A selector cannot change, so this is never applied over the daemons: Helm deletes them first.
    matchLabels: {app.kubernetes.io/name: agentmon, app.kubernetes.io/component: uninstall}
    {{- end }}
  updateStrategy:
    rollingUpdate: {maxSurge: 0, maxUnavailable: 100%}
  template:
    metadata:
      labels: {app.kubernetes.io/name: agentmon, app.kubernetes.io/component: uninstall}
    spec:
      automountServiceAccountToken: false
      hostPID: true
      hostNetwork: true
      terminationGracePeriodSeconds: 1
      {{- include "agentmon.placement" . | nindent 6 }}
      initContainers:
        # It fails while the node's daemon is still stopping, and the kubelet tries again.
        - name: uninstall
          {{- include "agentmon.containerImage" . | nindent 10 }}
          command: [/usr/bin/agentmon, uninstall{{ if .Values.uninstall.purge }}, --purge{{ end }}]
          securityContext: {privileged: true, readOnlyRootFilesystem: true}
          volumeMounts:
            {{- include "agentmon.hostMounts" . | nindent 12 }}
      containers:
        # A Ready pod tells that its node is clean. The gate only waits.
        - name: done
          {{- include "agentmon.containerImage" . | nindent 10 }}
          command: [/agentmon-gate]
          securityContext:
            {{- include "agentmon.unprivileged" . | nindent 12 }}
      volumes:
        {{- include "agentmon.hostVolumes" . | nindent 8 }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: agentmon-uninstall
  namespace: {{ .Release.Namespace }}
  {{- include "agentmon.uninstallHook" 0 | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: agentmon-uninstall
  {{- include "agentmon.uninstallHook" 0 | nindent 2 }}
rules:
  - {apiGroups: [""], resources: [pods, podtemplates, replicationcontrollers], verbs: [list]}
  - {apiGroups: [apps], resources: [deployments, statefulsets, daemonsets, replicasets], verbs: [list]}
  - {apiGroups: [apps], resources: [daemonsets], resourceNames: [agentmon], verbs: [get]}
  - {apiGroups: [batch], resources: [jobs, cronjobs], verbs: [list]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: agentmon-uninstall
  {{- include "agentmon.uninstallHook" 0 | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: agentmon-uninstall}
subjects:
  - {kind: ServiceAccount, name: agentmon-uninstall, namespace: {{ .Release.Namespace }}}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: agentmon-uninstall
  namespace: {{ .Release.Namespace }}
  {{- include "agentmon.uninstallHook" 2 | nindent 2 }}
    helm.sh/hook-output-log-policy: hook-succeeded,hook-failed
spec:
  template:
    spec:
      serviceAccountName: agentmon-uninstall
      restartPolicy: OnFailure
      {{- include "agentmon.placement" . | nindent 6 }}
      containers:
        - name: await
          {{- include "agentmon.containerImage" . | nindent 10 }}
          command: [/usr/bin/agentmon, kube, await-uninstall, --namespace, {{ quote .Release.Namespace }}]
          securityContext:
            runAsUser: 65532
            {{- include "agentmon.unprivileged" . | nindent 12 }}
{{- end }}
