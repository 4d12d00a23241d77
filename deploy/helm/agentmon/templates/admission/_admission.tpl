{{/* The start of a validating policy, with its binding. Takes its name, and Deny or Warn. */}}
{{- define "agentmon.policy" -}}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ .name }}
spec:
  policyName: {{ .name }}
  validationActions: [{{ .action | default "Deny" }}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ .name }}
{{- end }}

{{/* Variables: who asks. A variable is evaluated only if it is used, so few requests reach the authorizer. */}}
{{- define "agentmon.requester" -}}
- name: user
  expression: request.userInfo.username
- name: isDaemon
  expression: variables.user == 'system:serviceaccount:{{ .Release.Namespace }}:agentmon'
- name: isApprover
  expression: >-
    !variables.isDaemon && authorizer.group('agentmon.io').resource('agentpolicies')
      .namespace(request.resource.resource == 'namespaces' ? request.name : request.namespace)
      .check('approve').allowed()
{{- end }}

{{- define "agentmon.rank" -}}
- name: rank
  expression: "{'practice': 0, 'leashed': 1, 'live': 2}"
{{- end }}

{{- define "agentmon.namespaceIsEnding" -}}
has(namespaceObject.metadata.deletionTimestamp)
{{- end }}

{{- define "agentmon.needsVerb" -}}
takes the verb approve on agentpolicies.agentmon.io
{{- end }}

{{/* Resource rules for everything with a pod template. Takes the operations. */}}
{{- define "agentmon.workloadRules" -}}
- {apiGroups: [""], apiVersions: [v1], operations: {{ . }}, resources: [replicationcontrollers, podtemplates]}
- {apiGroups: [apps], apiVersions: [v1], operations: {{ . }}, resources: [deployments, statefulsets, daemonsets, replicasets]}
- {apiGroups: [batch], apiVersions: [v1], operations: {{ . }}, resources: [jobs, cronjobs]}
{{- end }}

{{/* The pod template of a workload, else the object itself. Takes `object` or `oldObject`. */}}
{{- define "agentmon.podOf" -}}
request.kind.kind in ['Pod', 'Namespace'] ? dyn({{ . }}) :
request.kind.kind == 'PodTemplate' ? dyn({{ . }}).template :
request.kind.kind == 'CronJob' ? dyn({{ . }}).spec.jobTemplate.spec.template : dyn({{ . }}).spec.template
{{- end }}

{{/* Whether the variable `pod`, or its namespace, has a tier. Takes the variable's name. */}}
{{- define "agentmon.isAgent" -}}
variables.{{ . }}.?metadata.?labels[?'agentmon.io/tier'].hasValue() ||
(has(namespaceObject.metadata.labels) && 'agentmon.io/tier' in namespaceObject.metadata.labels)
{{- end }}

{{/*
Binds a policy to agents' pods alone, so that a fault in it can stop no other pod. Selectors cannot say "or", hence two
bindings. The pods that upgrade and uninstall are never held up. Takes its name, the Release, and Deny or Warn; or else
the apiVersion of a mutating policy.
*/}}
{{- define "agentmon.agentBindings" -}}
{{- range $by := list "pod" "namespace" }}
apiVersion: {{ $.mutating | default "admissionregistration.k8s.io/v1" }}
kind: {{ if $.mutating }}Mutating{{ else }}Validating{{ end }}AdmissionPolicyBinding
metadata:
  name: {{ $.name }}-by-{{ $by }}
spec:
  policyName: {{ $.name }}
  {{- with $.action }}
  validationActions: [{{ . }}]
  {{- end }}
  matchResources:
    objectSelector:
      matchExpressions: [{key: agentmon.io/tier, operator: {{ eq $by "pod" | ternary "Exists" "DoesNotExist" }}}]
    namespaceSelector:
      matchExpressions:
        - {key: kubernetes.io/metadata.name, operator: NotIn, values: [{{ quote $.release.Namespace }}]}
        {{- if eq $by "namespace" }}
        - {key: agentmon.io/tier, operator: Exists}
        {{- end }}
---
{{- end }}
{{- end }}
