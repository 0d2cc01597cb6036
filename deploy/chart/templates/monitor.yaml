{{- if .Values.monitor.enabled }}
{{- $args := list "--listen=0.0.0.0:9441" }}
{{- with .Values.monitor.namespaces }}
{{- $args = append $args (print "--namespace=" (join "," .)) }}
{{- end }}
{{- include "loadline.workload" (dict "root" . "command" "monitor" "values" .Values.monitor "args" $args "scheme" "http" "port" 9441 "servicePort" 9441) }}
{{- end }}
