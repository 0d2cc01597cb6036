{{/* The labels of one service's objects. Takes its command. */}}
{{- define "loadline.labels" -}}
app.kubernetes.io/name: loadline
app.kubernetes.io/component: {{ . }}
{{- end }}

{{/* Takes `root` and the `command`. */}}
{{- define "loadline.metadata" -}}
metadata:
  name: loadline-{{ .command }}
  namespace: {{ .root.Release.Namespace | quote }}
  labels:
    {{- include "loadline.labels" .command | nindent 4 }}
{{- end }}

{{/* For an object that belongs to no one service. Takes `root` and further `labels`. */}}
{{- define "loadline.sharedMetadata" -}}
metadata:
  name: loadline
  namespace: {{ .root.Release.Namespace | quote }}
  labels:
    {{- merge (dict "app.kubernetes.io/name" "loadline") .labels | toYaml | nindent 4 }}
{{- end }}
