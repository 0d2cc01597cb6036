{{- if .Values.metricsApi.enabled }}
{{- $name := "loadline-metrics-api" }}
{{ include "loadline.account" (dict "root" . "name" $name) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}
rules:
  # Kubelets ask the API server whether their caller has this.
  - apiGroups: [""]
    resources: [nodes/metrics]
    verbs: [get]
  - apiGroups: [""]
    resources: [nodes, pods]
    verbs: [list, watch]
  - apiGroups: [authentication.k8s.io]
    resources: [tokenreviews]
    verbs: [create]
  - apiGroups: [authorization.k8s.io]
    resources: [subjectaccessreviews]
    verbs: [create]
{{- include "loadline.bind" (dict "root" . "name" $name "account" $name) }}
---
# Kubernetes' own role for reading the authorities behind the front proxy and users.
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ $name }}
  namespace: kube-system
{{ include "loadline.grant" (dict "root" . "kind" "Role" "name" "extension-apiserver-authentication-reader" "account" $name) }}
---
# Whoever may view a namespace may read its figures, and the reasons for their gaps.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: loadline-metrics-reader
  labels:
    rbac.authorization.k8s.io/aggregate-to-admin: "true"
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
  - apiGroups: [metrics.k8s.io]
    resources: [nodes, pods]
    verbs: [get, list, watch]
{{- end }}
