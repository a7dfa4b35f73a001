apiVersion: aicr/v1
kind: Export
requires:
  - tolerationLists
  - platform
  - enforce
  - drivers
  - disabled
  - images
  - export
bundle:
  name: extended
  identity: sha256:b94c426d846ad193b0901a84d9ea883bdcd3ec59ea1c9784dfcadd27f1fbd261
  reference: bundle.tgz
deployer: argocd
namespace: argocd
site:
  platform: lab
  accelerated:
    tolerations:
      - reserved-by:NoSchedule
  tolerationLists:
    agent:
      node.tolerations:
        - key: team
          value: ml
          effect: NoSchedule
  excludeNodes:
    - legacy-gpu=true
  enforce: true
  drivers:
    - nodes: pool=v100
      version: 580.173.02
      spec:
        kernelModuleType: proprietary
  disabled:
    - extra
  images:
    mirror: mirror.example.com/gpu
    pullSecret: mirror-pull
files:
  - agent/application.yaml
  - aicr-record.yaml
  - gpu-operator/application.yaml
  - kustomization.yaml
  - label-cluster.sh
  - namespaces.yaml
  - policies.yaml
  - site.yaml
releases:
  agent:
    chart:
      repository: https://charts.example.com
      name: agent
      version: 1.0.0
      lock:
        digest: sha256:7b39989d0e8e4373177b241decdb13dc68701d1731e14fa9071bad50b08017fc
        size: 1440
    namespace: agent
  gpu-operator:
    chart:
      repository: https://helm.ngc.nvidia.com/nvidia
      name: gpu-operator
      version: v26.7.0
      lock:
        digest: sha256:486541470fea60d57675b4be2ea194714bfa0e98b259f9f9605772d82af161e9
        size: 1341
    namespace: gpu-operator
labelled: true
policyVersion: admissionregistration.k8s.io/v1
