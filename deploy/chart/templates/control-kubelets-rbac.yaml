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
  {{- if .Values.control.namespaces }}
  # A kubelet reports all of its pods, and the scraper follows them all.
  - apiGroups: [""]
    resources: [pods]
    verbs: [list, watch]
  {{- end }}
{{- include "loadline.bind" (dict "root" . "name" $name "account" "loadline-control") }}
{{- end }}
