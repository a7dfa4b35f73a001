apiVersion: v1
data:
  release-35752fef.yaml: |
    {}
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
        - effect: NoExecute
          key: drain
          operator: Exists
          tolerationSeconds: 60
        - effect: NoSchedule
          key: reserved-by
          operator: Exists
    driver:
      version: 580.105.08
    node-feature-discovery:
      gc:
        tolerations:
          - effect: NoSchedule
            key: pool
            operator: Equal
            value: infra
      master:
        tolerations:
          - effect: NoSchedule
            key: node-role.kubernetes.io/control-plane
            operator: Equal
          - effect: NoSchedule
            key: pool
            operator: Equal
            value: infra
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
          - effect: NoExecute
            key: drain
            operator: Exists
            tolerationSeconds: 60
          - effect: NoSchedule
            key: pool
            operator: Equal
            value: infra
          - effect: NoSchedule
            key: reserved-by
            operator: Exists
    operator:
      tolerations:
        - effect: NoSchedule
          key: node-role.kubernetes.io/control-plane
          operator: Equal
        - effect: NoSchedule
          key: pool
          operator: Equal
          value: infra
kind: ConfigMap
metadata:
  annotations:
    kustomize.toolkit.fluxcd.io/substitute: disabled
  labels:
    aicr/component: gpu-operator
    aicr/managed: "true"
    reconcile.fluxcd.io/watch: Enabled
  name: gpu-operator-site
  namespace: flux-system
