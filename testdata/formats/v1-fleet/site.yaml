apiVersion: aicr/v1
kind: Site
releaseNames:
  gpu-operator: gpu-operator-1700
