{{- if and .Values.control.enabled .Values.control.scrapeKubelets }}
{{- $name := "loadline-control-scrape-kubelets" }}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}
rules:
  - apiGroups: [""]
    resources: [nodes/metrics]
    verbs: [get]
  - apiGroups: [""]
    resources: [nodes]
    verbs: [list, watch]
{{- include "loadline.bind" (dict "root" . "name" $name "account" "loadline-control") }}
{{- end }}
