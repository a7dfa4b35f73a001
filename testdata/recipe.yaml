apiVersion: aicr/v1
kind: Recipe
name: fleet
extends: default
components:
  - {name: agent, dependsOn: [gpu-operator]}
  - {name: tuning, dependsOn: [skyhook-operator], manifests: [skyhook.yaml]}
