apiVersion: aicr/v1
kind: Site
accelerated:
  tolerations:
    - key: drain
      operator: Exists
      effect: NoExecute
      tolerationSeconds: 60
    - reserved-by:NoSchedule
  nodeSelector:
    pool: gpu
system:
  tolerations:
    - pool=infra:NoSchedule
gates:
  - example.com/new:NoSchedule
values:
  agent:
    watched: tier=llm
  gpu-operator:
    driver:
      version: 580.105.08
gpuClients:
  - agent
deploySelectors:
  agent: dcgm
excludeNodes:
  - legacy-gpu=true
deployLabels:
  - nodes: image=preinstalled
    labels:
      driver: false
flux:
  chartMirror: oci://registry.example.com/mirror
