{{- if .Values.control.enabled }}
{{- $name := "loadline-control" }}
{{ include "loadline.account" (dict "root" . "name" $name) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}
rules:
  {{- include "loadline.readRules" . | nindent 2 }}
  - apiGroups: ["*"]
    resources: ["*/scale"]
    verbs: [update]
  {{- if has "hpas" .Values.control.manage }}
  - apiGroups: [autoscaling]
    resources: [horizontalpodautoscalers/status]
    verbs: [patch]
  {{- end }}
  - apiGroups: [loadline.dev]
    resources: [autoscalers/status]
    verbs: [update, patch]
  - apiGroups: [""]
    resources: [events]
    verbs: [create, patch]
{{- include "loadline.bind" (dict "root" . "name" $name "account" $name "namespaces" .Values.control.namespaces) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
rules:
  # Kubernetes cannot limit `create` to a name.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  # With a choice of namespaces and no --leader-elect-resource-name, the Lease has another name, which is logged at
  # start: list it here.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [{{ $name }}]
    verbs: [get, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
{{ include "loadline.grant" (dict "root" . "kind" "Role" "name" $name "account" $name) }}
{{- end }}
