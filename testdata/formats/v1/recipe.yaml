apiVersion: aicr/v1
kind: Recipe
name: fleet
extends: default
components:
  - name: agent
    dependsOn: [gpu-operator]
    labelParameters: {watched: role=serving}
    values: {settings: {label: $(watched.key), dropped: null}}
  - {name: tuning, dependsOn: [skyhook-operator], manifests: [skyhook.yaml]}
