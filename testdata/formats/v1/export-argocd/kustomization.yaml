apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - agent/application.yaml
  - gpu-operator/application.yaml
  - namespaces.yaml
  - skyhook-operator/application.yaml
  - tuning/manifests.yaml
