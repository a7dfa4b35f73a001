apiVersion: v1
data:
  release-8a27d03e.yaml: |
    {}
  values-b3b2e4d9.yaml: |
    controllerManager:
      tolerations:
        - effect: NoSchedule
          key: pool
          operator: Equal
          value: infra
kind: ConfigMap
metadata:
  annotations:
    kustomize.toolkit.fluxcd.io/substitute: disabled
  labels:
    aicr/component: skyhook-operator
    aicr/managed: "true"
    reconcile.fluxcd.io/watch: Enabled
  name: skyhook-operator-site
  namespace: flux-system
