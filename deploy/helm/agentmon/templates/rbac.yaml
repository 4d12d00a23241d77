apiVersion: v1
kind: ServiceAccount
metadata:
  name: agentmon
  namespace: {{ .Release.Namespace }}
---
# Admission narrows the writes to holds and incidents further: the daemon can only tighten.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: agentmon-daemon
rules:
  - {apiGroups: [""], resources: [pods, namespaces], verbs: [get, list, watch]}
  - {apiGroups: [""], resources: [services], resourceNames: [kube-dns], verbs: [list, watch]}
  - {apiGroups: [""], resources: [events], verbs: [create]}
  - {apiGroups: [agentmon.io], resources: [agentpolicies], verbs: [get, list, watch]}
  - {apiGroups: [agentmon.io], resources: [agentpolicies/status], verbs: [patch]}
  - {apiGroups: [agentmon.io], resources: [agents], verbs: [create, patch, delete]}
  - {apiGroups: [agentmon.io], resources: [agentholds], verbs: [get, list, watch, create, patch]}
  - {apiGroups: [agentmon.io], resources: [agentincidents], verbs: [get, list, watch, create, patch, delete]}
  - {apiGroups: [agentmon.io], resources: [agentapprovals], verbs: [list, watch, create, delete]}
  - {apiGroups: [agentmon.io], resources: [agentrevocations], verbs: [list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: agentmon-daemon
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: agentmon-daemon}
subjects:
  - {kind: ServiceAccount, name: agentmon, namespace: {{ .Release.Namespace }}}
---
# The roles below are for you to bind to people.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: agentmon-viewer
rules:
  - {apiGroups: [agentmon.io], resources: [agentpolicies, agents, agentholds, agentincidents], verbs: [get, list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: agentmon-approver
rules:
  - {apiGroups: [agentmon.io], resources: [agentpolicies, agents, agentholds, agentincidents], verbs: [get, list, watch]}
  - {apiGroups: [agentmon.io], resources: [agentpolicies], verbs: [approve, create, update, patch, delete]}
  - {apiGroups: [agentmon.io], resources: [agentholds], verbs: [create, update, patch]}
  - {apiGroups: [agentmon.io], resources: [agentincidents], verbs: [update, patch]}
  # These hold the bodies of requests, so a viewer has none.
  - {apiGroups: [agentmon.io], resources: [agentapprovals], verbs: [get, list, watch, update, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: agentmon-credential-keeper
  namespace: {{ .Release.Namespace }}
rules:
  - {apiGroups: [""], resources: [configmaps], resourceNames: [agentmon-credentials], verbs: [get]}
  - {apiGroups: [agentmon.io], resources: [agentrevocations], verbs: [get, list, watch, create, update, patch]}
---
# A node's record holds the decisions of every namespace.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: agentmon-record-reader
  namespace: {{ .Release.Namespace }}
rules:
  - {apiGroups: [""], resources: [pods], verbs: [get, list, watch]}
  - {apiGroups: [""], resources: [pods/log], verbs: [get]}
