# Generated from deploy/chart by `scripts/generate-deploy`.
# For Prometheus Operator. Add the labels that your Prometheus's serviceMonitorSelector asks for.
# Scrapes each Service that has this label and a port named `http`.
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: loadline
  namespace: "kube-system"
  labels:
    app.kubernetes.io/name: loadline
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: loadline
  endpoints:
    - port: http
      interval: 30s
      # `namespace` must stay the HPA's, and `container` the metric's, rather than loadline's own.
      honorLabels: true
      relabelings:
        - action: labeldrop
          regex: container
