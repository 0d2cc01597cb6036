{{/* A service's account. Takes `root` and `name`. */}}
{{- define "loadline.account" -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ .name }}
  namespace: {{ .root.Release.Namespace | quote }}
{{- end }}

{{/* The end of a binding. Takes `root`, the `account`, and the role's `kind` and `name`. */}}
{{- define "loadline.grant" -}}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ .kind }}
  name: {{ .name }}
subjects:
  - kind: ServiceAccount
    name: {{ .account }}
    namespace: {{ .root.Release.Namespace | quote }}
{{- end }}

{{/* Binds the ClusterRole `name` to the `account` in its `namespaces`, or in all. Takes `root` too. */}}
{{- define "loadline.bind" -}}
{{- $grant := include "loadline.grant" (merge (dict "kind" "ClusterRole") .) }}
{{- range .namespaces }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ $.name }}-autoscaling
  namespace: {{ quote . }}
{{ $grant }}
{{- else }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ .name }}
{{ $grant }}
{{- end }}
{{- end }}

{{/* What it takes to follow autoscalers, their pods and their metrics. */}}
{{- define "loadline.readRules" -}}
- apiGroups: [autoscaling]
  resources: [horizontalpodautoscalers]
  verbs: [list, watch]
- apiGroups: [loadline.dev]
  resources: [autoscalers]
  verbs: [get, list, watch]
- apiGroups: ["*"]
  resources: ["*/scale"]
  verbs: [get]
- apiGroups: [""]
  resources: [pods]
  verbs: [list, watch]
# These two rules are optional: without them, each target's /scale is read every time.
- apiGroups: [apps]
  resources: [deployments, replicasets, statefulsets]
  verbs: [list, watch]
- apiGroups: [""]
  resources: [replicationcontrollers]
  verbs: [list, watch]
- apiGroups: [metrics.k8s.io]
  resources: [pods]
  verbs: [list]
- apiGroups: [custom.metrics.k8s.io]
  resources: ["*"]
  verbs: [get]
- apiGroups: [external.metrics.k8s.io]
  resources: ["*"]
  verbs: [list]
{{- end }}
