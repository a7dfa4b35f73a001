nfd: {enabled: true}
driver:
  enabled: true
  repository: nvcr.io/nvidia
  image: driver
  version: 580.1.0
  nvidiaDriverCRD: {enabled: false, deployDefaultCR: true}
  upgradePolicy:
    autoUpgrade: true
    maxParallelUpgrades: 1
    maxUnavailable: 25%
    gpuPodDeletion: {force: false, timeoutSeconds: 300, deleteEmptyDir: false}
dcgm: {enabled: false}
daemonsets:
  tolerations:
    - &gpu {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
operator:
  priorityClassName: system-node-critical
  resources: {limits: {cpu: 500m, memory: 350Mi}}
  tolerations:
    - &control-plane {key: node-role.kubernetes.io/control-plane, operator: Equal, value: "", effect: NoSchedule}
node-feature-discovery:
  master: {tolerations: [*control-plane]}
  gc: {tolerations: []}
  worker: {tolerations: [*control-plane, *gpu], privileged: true}
