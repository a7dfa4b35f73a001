apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - agent/defaults.yaml
  - agent/helmrelease.yaml
  - agent/site-values.yaml
  - agent/source.yaml
  - gpu-operator/defaults.yaml
  - gpu-operator/helmrelease.yaml
  - gpu-operator/site-values.yaml
  - gpu-operator/source.yaml
  - namespaces.yaml
  - skyhook-operator/defaults.yaml
  - skyhook-operator/helmrelease.yaml
  - skyhook-operator/site-values.yaml
  - skyhook-operator/source.yaml
  - sync.yaml
