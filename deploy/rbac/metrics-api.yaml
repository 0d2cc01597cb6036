# Generated from deploy/chart by `scripts/generate-deploy`.
# What `loadline metrics-api` needs.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: loadline-metrics-api
  namespace: "kube-system"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: loadline-metrics-api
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
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: loadline-metrics-api
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: loadline-metrics-api
subjects:
  - kind: ServiceAccount
    name: loadline-metrics-api
    namespace: "kube-system"
---
# Kubernetes' own role for reading the authorities behind the front proxy and users.
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: loadline-metrics-api
  namespace: kube-system
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: extension-apiserver-authentication-reader
subjects:
  - kind: ServiceAccount
    name: loadline-metrics-api
    namespace: "kube-system"
