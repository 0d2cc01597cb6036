{{- if .Values.dashboard.enabled }}
apiVersion: v1
kind: ConfigMap
{{ include "loadline.sharedMetadata" (dict "root" . "labels" .Values.dashboard.labels) }}
data:
  loadline.json: |
    {{- .Files.Get "files/dashboard.json" | trim | nindent 4 }}
{{- end }}
