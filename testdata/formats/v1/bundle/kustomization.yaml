apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - namespaces.yaml
  - skyhook-operator/source.yaml
  - skyhook-operator/defaults.yaml
  - skyhook-operator/helmrelease.yaml
  - gpu-operator/source.yaml
  - gpu-operator/defaults.yaml
  - gpu-operator/helmrelease.yaml
  - agent/source.yaml
  - agent/defaults.yaml
  - agent/helmrelease.yaml
