apiVersion: v1
data:
  values-d4ae7fdd.yaml: |
    node:
      tolerations:
        - effect: NoSchedule
          key: nvidia.com/gpu
          operator: Exists
        - effect: NoSchedule
          key: dedicated
          operator: Equal
          value: gpu
    settings:
      dropped: null
      label: role
kind: ConfigMap
metadata:
  annotations:
    kustomize.toolkit.fluxcd.io/substitute: disabled
  labels:
    aicr/component: agent
    aicr/managed: "true"
  name: agent-defaults
  namespace: flux-system
