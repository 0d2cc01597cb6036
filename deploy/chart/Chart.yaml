apiVersion: v2
name: loadline
description: Horizontal autoscaling for Kubernetes that explains itself
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.17.0-0"
keywords: [autoscaling, hpa, metrics]
