apiVersion: skyhook.nvidia.com/v1alpha1
kind: Skyhook
metadata:
  annotations:
    kustomize.toolkit.fluxcd.io/substitute: disabled
  labels:
    aicr/component: tuning
    aicr/managed: "true"
  name: tuning
spec:
  additionalTolerations:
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
  nodeSelectors:
    matchLabels:
      pool: gpu
  packages:
    tuning:
      image: registry.example.com/tuning
      version: 1.0.0
  runtimeRequired: true
