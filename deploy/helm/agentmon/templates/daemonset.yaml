apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: agentmon
  namespace: {{ .Release.Namespace }}
  labels: {app.kubernetes.io/name: agentmon}
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: agentmon}
  # No surge: a node has one daemon at a time, and its kernel enforces in between.
  updateStrategy:
    rollingUpdate: {maxSurge: 0, maxUnavailable: {{ .Values.maxUnavailable }}}
  template:
    metadata:
      labels: {app.kubernetes.io/name: agentmon}
      annotations:
        kubectl.kubernetes.io/default-container: daemon
        agentmon.io/config-hash: {{ include "agentmon.config" . | sha256sum | quote }}
        {{- with (.Values.gateway).caBundle }}
        agentmon.io/ca-hash: {{ sha256sum . | quote }}
        {{- end }}
        {{- with .Values.podAnnotations }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    spec:
      serviceAccountName: agentmon
      hostPID: true
      hostNetwork: true
      dnsPolicy: {{ .Values.dnsPolicy }}
      {{- include "agentmon.placement" . | nindent 6 }}
      containers:
        - name: daemon
          {{- include "agentmon.containerImage" . | nindent 10 }}
          command: [/usr/bin/agentmon, daemon, --config, /etc/agentmon/config.yaml]
          env:
            - {name: NODE_NAME, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}
            - {name: POD_NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}
          securityContext: {privileged: true, readOnlyRootFilesystem: true}
          ports:
            - {name: metrics, containerPort: {{ .Values.metrics.port }}}
          # The kernel takes a while to verify the programs.
          startupProbe:
            httpGet: {host: 127.0.0.1, port: metrics, path: /healthz}
            periodSeconds: 2
            failureThreshold: 300
          livenessProbe:
            httpGet: {host: 127.0.0.1, port: metrics, path: /healthz}
            timeoutSeconds: 10
            failureThreshold: 6
          readinessProbe:
            httpGet: {host: 127.0.0.1, port: metrics, path: /readyz}
            periodSeconds: 5
            timeoutSeconds: 5
          resources: {{ toJson .Values.resources.daemon }}
          volumeMounts:
            {{- include "agentmon.hostMounts" . | nindent 12 }}
            - {name: config, mountPath: /etc/agentmon, readOnly: true}
            {{- if .Values.existingSecret }}
            - {name: secrets, mountPath: /etc/agentmon-secrets, readOnly: true}
            {{- end }}
            {{- if .Values.credentials }}
            - {name: credentials, mountPath: /etc/agentmon-credentials, readOnly: true}
            {{- end }}
        # Gives the node's record to `kubectl logs`, so that reading it takes no right to exec in a privileged pod.
        - name: record
          {{- include "agentmon.containerImage" . | nindent 10 }}
          command: [/usr/bin/agentmon, log, --follow, --json, --since, 1h]
          securityContext:
            {{- include "agentmon.unprivileged" . | nindent 12 }}
          resources: {{ toJson .Values.resources.record }}
          volumeMounts:
            - {name: record, mountPath: /var/lib/agentmon/record, readOnly: true}
        {{- if (.Values.drill).enabled }}
        # Here, since a CronJob would drill only one node. Its controls need all of root's powers.
        - name: drill
          {{- include "agentmon.containerImage" . | nindent 10 }}
          command: [/usr/bin/agentmon, drill, --json, --policy, /etc/agentmon/drill-policy.yaml]
          args:
            - --tier={{ .Values.drill.tier }}
            - --every={{ .Values.drill.every }}
            {{- range .Values.drill.skip }}
            - {{ printf "--skip=%s" . | quote }}
            {{- end }}
          securityContext: {privileged: true, readOnlyRootFilesystem: true}
          resources: {{ toJson .Values.resources.drill }}
          volumeMounts:
            - {name: cgroups, mountPath: /sys/fs/cgroup}
            - {name: runtime, mountPath: /run/agentmon}
            - {name: config, mountPath: /etc/agentmon, readOnly: true}
        {{- end }}
      volumes:
        {{- include "agentmon.hostVolumes" . | nindent 8 }}
        - {name: record, hostPath: {path: /var/lib/agentmon/record, type: DirectoryOrCreate}}
        - {name: config, configMap: {name: agentmon}}
        {{- with .Values.existingSecret }}
        - {name: secrets, secret: {secretName: {{ quote . }}, defaultMode: 256}}
        {{- end }}
        {{- with .Values.credentials }}
        # A whole volume, since the kubelet never updates a subPath. A Secret that is missing must not stop the daemon.
        - name: credentials
          projected:
            defaultMode: 256
            sources:
              {{- range $name, $credential := . }}
              - secret: {name: {{ quote .secret }}, optional: true, items: [{key: {{ quote .key }}, path: {{ quote $name }}}]}
              {{- end }}
        {{- end }}
