apiVersion: v1
data:
  release-2c9049d9.yaml: |
    {}
  values-d4ae7fdd.yaml: |
    controller:
      tolerations:
        - effect: NoSchedule
          key: pool
          operator: Equal
          value: infra
    node:
      nodeSelector:
        nvidia.com/gpu.deploy.client: "true"
        nvidia.com/gpu.deploy.dcgm: "true"
        pool: gpu
      tolerations:
        - effect: NoSchedule
          key: nvidia.com/gpu
          operator: Exists
        - effect: NoSchedule
          key: dedicated
          operator: Equal
          value: gpu
        - effect: NoExecute
          key: drain
          operator: Exists
          tolerationSeconds: 60
        - effect: NoSchedule
          key: reserved-by
          operator: Exists
    settings:
      label: tier
kind: ConfigMap
metadata:
  annotations:
    kustomize.toolkit.fluxcd.io/substitute: disabled
  labels:
    aicr/component: agent
    aicr/managed: "true"
    reconcile.fluxcd.io/watch: Enabled
  name: agent-site
  namespace: flux-system
