# Generated from deploy/chart by `scripts/generate-deploy`.
# What `loadline control --scrape-kubelets` needs beside control.yaml.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: loadline-control-scrape-kubelets
rules:
  - apiGroups: [""]
    resources: [nodes/metrics]
    verbs: [get]
  - apiGroups: [""]
    resources: [nodes]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: loadline-control-scrape-kubelets
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: loadline-control-scrape-kubelets
subjects:
  - kind: ServiceAccount
    name: loadline-control
    namespace: "kube-system"
