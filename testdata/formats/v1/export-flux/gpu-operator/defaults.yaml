apiVersion: v1
data:
  values-6bdf88b0.yaml: |
    daemonsets:
      tolerations:
        - effect: NoSchedule
          key: nvidia.com/gpu
          operator: Exists
        - effect: NoSchedule
          key: dedicated
          operator: Equal
          value: gpu
    node-feature-discovery:
      worker:
        tolerations:
          - effect: NoSchedule
            key: node-role.kubernetes.io/control-plane
            operator: Equal
          - effect: NoSchedule
            key: nvidia.com/gpu
            operator: Exists
          - effect: NoSchedule
            key: dedicated
            operator: Equal
            value: gpu
kind: ConfigMap
metadata:
  annotations:
    kustomize.toolkit.fluxcd.io/substitute: disabled
  labels:
    aicr/component: gpu-operator
    aicr/managed: "true"
  name: gpu-operator-defaults
  namespace: flux-system
