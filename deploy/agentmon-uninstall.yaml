# Made from deploy/helm/agentmon by `make manifests`. See docs/kubernetes-install.md before you apply it.
---
# Source: agentmon/templates/uninstall.yaml
apiVersion: v1
kind: ServiceAccount
metadata:
  name: agentmon-uninstall
  namespace: agentmon
  annotations:
    helm.sh/hook: pre-delete
    helm.sh/hook-weight: "0"
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
---
# Source: agentmon/templates/uninstall.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: agentmon-uninstall
  annotations:
    helm.sh/hook: pre-delete
    helm.sh/hook-weight: "0"
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
rules:
  - {apiGroups: [""], resources: [pods, podtemplates, replicationcontrollers], verbs: [list]}
  - {apiGroups: [apps], resources: [deployments, statefulsets, daemonsets, replicasets], verbs: [list]}
  - {apiGroups: [apps], resources: [daemonsets], resourceNames: [agentmon], verbs: [get]}
  - {apiGroups: [batch], resources: [jobs, cronjobs], verbs: [list]}
---
# Source: agentmon/templates/uninstall.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: agentmon-uninstall
  annotations:
    helm.sh/hook: pre-delete
    helm.sh/hook-weight: "0"
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: agentmon-uninstall}
subjects:
  - {kind: ServiceAccount, name: agentmon-uninstall, namespace: agentmon}
---
# Source: agentmon/templates/uninstall.yaml
# This takes the place of the daemons' DaemonSet, under its name, so that the two can never exist together. Nothing
# else removes a pin: no signal, probe or preStop hook can tell an uninstall from an upgrade or an eviction.
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: agentmon
  namespace: agentmon
  annotations:
    helm.sh/hook: pre-delete
    helm.sh/hook-weight: "1"
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: agentmon}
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
      nodeSelector: {"kubernetes.io/os":"linux"}
      affinity: {}
      tolerations: [{"operator":"Exists"}]
      priorityClassName: "system-node-critical"
      initContainers:
        # It fails while the node's daemon is still stopping, and the kubelet tries again.
        - name: uninstall
          image: "localhost/agentmon:0.1.0"
          imagePullPolicy: IfNotPresent
          terminationMessagePolicy: FallbackToLogsOnError
          command: [/usr/bin/agentmon, uninstall]
          securityContext: {privileged: true, readOnlyRootFilesystem: true}
          volumeMounts:
            - {name: cgroups, mountPath: /sys/fs/cgroup}
            # Where the node has no BPF file system the daemon mounts one, which must outlive the container.
            - {name: pins, mountPath: /sys/fs/bpf, mountPropagation: Bidirectional}
            - {name: state, mountPath: /var/lib/agentmon}
            - {name: runtime, mountPath: /run/agentmon}
      containers:
        # A Ready pod tells that its node is clean. The gate only waits.
        - name: done
          image: "localhost/agentmon:0.1.0"
          imagePullPolicy: IfNotPresent
          terminationMessagePolicy: FallbackToLogsOnError
          command: [/agentmon-gate]
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            readOnlyRootFilesystem: true
            seccompProfile: {type: RuntimeDefault}
      volumes:
        - {name: cgroups, hostPath: {path: /sys/fs/cgroup}}
        - {name: pins, hostPath: {path: /sys/fs/bpf}}
        - {name: state, hostPath: {path: /var/lib/agentmon, type: DirectoryOrCreate}}
        - {name: runtime, hostPath: {path: /run/agentmon, type: DirectoryOrCreate}}
---
# Source: agentmon/templates/uninstall.yaml
apiVersion: batch/v1
kind: Job
metadata:
  name: agentmon-uninstall
  namespace: agentmon
  annotations:
    helm.sh/hook: pre-delete
    helm.sh/hook-weight: "2"
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
    helm.sh/hook-output-log-policy: hook-succeeded,hook-failed
spec:
  template:
    spec:
      serviceAccountName: agentmon-uninstall
      restartPolicy: OnFailure
      nodeSelector: {"kubernetes.io/os":"linux"}
      affinity: {}
      tolerations: [{"operator":"Exists"}]
      priorityClassName: "system-node-critical"
      containers:
        - name: await
          image: "localhost/agentmon:0.1.0"
          imagePullPolicy: IfNotPresent
          terminationMessagePolicy: FallbackToLogsOnError
          command: [/usr/bin/agentmon, kube, await-uninstall, --namespace, "agentmon"]
          securityContext:
            runAsUser: 65532
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            readOnlyRootFilesystem: true
            seccompProfile: {type: RuntimeDefault}
