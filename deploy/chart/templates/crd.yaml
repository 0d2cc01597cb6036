{{- if and .Values.control.enabled .Values.control.installCRD (has "autoscalers" .Values.control.manage) }}
{{- $crd := .Files.Get "files/crd.yaml" | fromYaml }}
{{- /* Deleting a CRD deletes every object of its kind. */}}
{{- $keep := dict "helm.sh/resource-policy" "keep" "argocd.argoproj.io/sync-options" "Prune=false,Delete=false" }}
{{ merge $crd (dict "metadata" (dict "annotations" $keep)) | toYaml }}
{{- end }}
