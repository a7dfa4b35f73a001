apiVersion: aicr/v1
kind: Export
bundle:
  name: fleet
  identity: sha256:a10b86419de31243963db244039fe750fbf327d8c4eeee01138cf56b41acb015
  reference: bundle
deployer: argocd
namespace: argocd
site:
  accelerated:
    tolerations:
      - key: drain
        operator: Exists
        effect: NoExecute
        tolerationSeconds: 60
      - reserved-by:NoSchedule
    nodeSelector:
      pool: gpu
  system:
    tolerations:
      - pool=infra:NoSchedule
  gates:
    - example.com/new:NoSchedule
  values:
    agent:
      watched: tier=llm
    gpu-operator:
      driver:
        version: 580.105.08
  gpuClients:
    - agent
  deploySelectors:
    agent: dcgm
  excludeNodes:
    - legacy-gpu=true
  deployLabels:
    - nodes: image=preinstalled
      labels:
        driver: false
  flux:
    chartMirror: oci://registry.example.com/mirror
gates:
  - example.com/raw=yes:NoSchedule
files:
  - agent/application.yaml
  - gpu-operator/application.yaml
  - kustomization.yaml
  - label-cluster.sh
  - namespaces.yaml
  - site.yaml
  - skyhook-operator/application.yaml
  - tuning/manifests.yaml
releases:
  agent:
    chart:
      repository: oci://registry.example.com/mirror
      name: agent
      version: 1.0.0
    namespace: agent
  gpu-operator:
    chart:
      repository: oci://registry.example.com/mirror
      name: gpu-operator
      version: v26.7.0
    namespace: gpu-operator
  skyhook-operator:
    chart:
      repository: oci://registry.example.com/mirror
      name: skyhook-operator
      version: v0.15.1
    namespace: skyhook
labelled: true
