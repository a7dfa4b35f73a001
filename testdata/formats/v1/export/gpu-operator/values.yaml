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
