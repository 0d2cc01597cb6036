{{- if .Values.serviceMonitor.enabled }}
# Scrapes each Service that has this label and a port named `http`.
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
{{ include "loadline.sharedMetadata" (dict "root" . "labels" .Values.serviceMonitor.labels) }}
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: loadline
  endpoints:
    - port: http
      interval: {{ .Values.serviceMonitor.interval }}
      # `namespace` must stay the HPA's, and `container` the metric's, rather than loadline's own.
      honorLabels: true
      relabelings:
        - action: labeldrop
          regex: container
      {{- if and .Values.monitor.enabled .Values.control.enabled }}
      # control serves the same series as monitor, and each alert would fire for both.
      metricRelabelings:
        - action: drop
          sourceLabels: [service, __name__]
          regex: loadline-control;loadline_hpa_.*
      {{- end }}
{{- end }}
