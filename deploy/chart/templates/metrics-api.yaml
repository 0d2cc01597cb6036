{{- if .Values.metricsApi.enabled }}
{{- $values := .Values.metricsApi }}
{{- if ne (empty $values.tlsSecret) (empty $values.caBundle) }}
{{- fail "set both metricsApi.tlsSecret and metricsApi.caBundle, or neither" }}
{{- end }}
{{- $args := concat (list "--secure-port=10250") (include "loadline.kubeletArgs" $values | splitList " " | compact) }}
{{- if $values.tlsSecret }}
{{- $args = concat $args (list "--tls-cert-file=/tls/tls.crt" "--tls-private-key-file=/tls/tls.key") }}
{{- end }}
{{- include "loadline.workload" (dict "root" . "command" "metrics-api" "values" $values "args" $args "scheme" "https" "port" 10250 "servicePort" 443) }}
---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata:
  name: v1beta1.metrics.k8s.io
  labels:
    {{- include "loadline.labels" "metrics-api" | nindent 4 }}
spec:
  group: metrics.k8s.io
  version: v1beta1
  groupPriorityMinimum: 100
  versionPriority: 100
  service:
    name: loadline-metrics-api
    namespace: {{ .Release.Namespace | quote }}
    port: 443
  {{- if $values.caBundle }}
  caBundle: {{ b64enc $values.caBundle }}
  {{- else }}
  insecureSkipTLSVerify: true
  {{- end }}
{{- end }}
