apiVersion: v1
data:
  values-b3b2e4d9.yaml: |
    {}
kind: ConfigMap
metadata:
  annotations:
    kustomize.toolkit.fluxcd.io/substitute: disabled
  labels:
    aicr/component: skyhook-operator
    aicr/managed: "true"
  name: skyhook-operator-defaults
  namespace: flux-system
