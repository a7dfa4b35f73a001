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
  dropped: null
  label: tier
