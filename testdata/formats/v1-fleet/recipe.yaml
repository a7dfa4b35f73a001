apiVersion: aicr/v1
kind: Recipe
name: fleet
dynamic: ["gpu-operator:daemonsets.tolerations"]
components:
  - {name: gpu-operator, version: v26.7.0}
