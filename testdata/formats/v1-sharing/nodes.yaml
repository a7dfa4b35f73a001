apiVersion: v1
kind: List
items:
  - apiVersion: v1
    kind: Node
    metadata:
      name: l4
      labels:
        pool: l4
        nvidia.com/gpu.present: "true"
        nvidia.com/device-plugin.config: aicr-pool-l4-82601875
      annotations:
        aicr/owner: flux-system
        aicr/before.device-plugin.config: mine
  - apiVersion: v1
    kind: Node
    metadata:
      name: a100
      labels:
        pool: a100
        nvidia.com/gpu.present: "true"
        nvidia.com/mig.config: all-balanced
      annotations:
        aicr/owner: flux-system
        aicr/before.mig.config: all-1g.10gb
        aicr/rollout: '{"step":"canary","gpus":32,"sharing":"all-balanced","tried":true}'
