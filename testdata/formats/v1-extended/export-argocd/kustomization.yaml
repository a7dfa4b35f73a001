apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - agent/application.yaml
  - aicr-record.yaml
  - gpu-operator/application.yaml
  - namespaces.yaml
  - policies.yaml
