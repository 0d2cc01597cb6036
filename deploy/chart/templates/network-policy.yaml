{{- if .Values.networkPolicy.enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
{{ include "loadline.sharedMetadata" (dict "root" . "labels" dict) }}
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: loadline
    matchExpressions:
      - {key: app.kubernetes.io/component, operator: In, values: [monitor, control]}
  policyTypes: [Ingress]
  {{- /* A rule with an empty `from` would let everyone in. */}}
  {{- with .Values.networkPolicy.from }}
  ingress:
    - from:
        {{- toYaml . | nindent 8 }}
  {{- end }}
{{- end }}
