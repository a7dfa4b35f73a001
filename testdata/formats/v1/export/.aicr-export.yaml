apiVersion: aicr/v1
kind: Export
bundle:
  name: fleet
  identity: sha256:a10b86419de31243963db244039fe750fbf327d8c4eeee01138cf56b41acb015
  reference: bundle
deployer: helm
namespace: ""
files:
  - agent/values.yaml
  - gpu-operator/values.yaml
  - install.sh
  - label-cluster.sh
  - quotas.yaml
  - site.yaml
  - skyhook-operator/values.yaml
  - tuning/manifests.yaml
releases:
  agent:
    chart: agent
    namespace: agent
  gpu-operator:
    chart: gpu-operator
    namespace: gpu-operator
  skyhook-operator:
    chart: skyhook-operator
    namespace: skyhook
labelled: true
