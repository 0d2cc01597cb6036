# Generated from deploy/chart by `scripts/generate-deploy`.
# What `loadline control` needs, for HPAs and Autoscalers alike.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: loadline-control
  namespace: "kube-system"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: loadline-control
rules:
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
  - apiGroups: ["*"]
    resources: ["*/scale"]
    verbs: [update]
  - apiGroups: [autoscaling]
    resources: [horizontalpodautoscalers/status]
    verbs: [patch]
  - apiGroups: [loadline.dev]
    resources: [autoscalers/status]
    verbs: [update, patch]
  - apiGroups: [""]
    resources: [events]
    verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: loadline-control
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: loadline-control
subjects:
  - kind: ServiceAccount
    name: loadline-control
    namespace: "kube-system"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: loadline-control
  namespace: "kube-system"
rules:
  # Kubernetes cannot limit `create` to a name.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  # With a choice of namespaces and no --leader-elect-resource-name, the Lease has another name, which is logged at
  # start: list it here.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [loadline-control]
    verbs: [get, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: loadline-control
  namespace: "kube-system"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: loadline-control
subjects:
  - kind: ServiceAccount
    name: loadline-control
    namespace: "kube-system"
