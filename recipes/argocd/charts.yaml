# What each built-in chart needs under Argo CD, which renders with `helm template` and has no Helm release.
# The source is the charts' templates at the registry's provenVersions, and a test renders those to prove each entry.
# An export reads this by the chart's name, so it is no part of a bundle.
#
#   parameters   are set for Argo CD alone, unless the component's values have one of the entry's paths.
#   generated    fields differ at each rendering, since `lookup` finds nothing. They keep what the first sync gave them.
#   uncompared   fields never stay as they were rendered, so Argo CD would sync for ever. Each sync writes them, unless yieldsTo applies.
#   yieldsTo     is another chart that writes the uncompared fields. If the stack has it, a sync leaves them as they are.
#   deleteHooks  run when the Application is deleted, even without cascade. stopsGPUs makes the export warn.
#
# An entry holds for its versions, while each boolean in `when` is true (the map has the chart's defaults),
# and while no path in `unless` has a value.

skyhook-operator:
  parameters:
    - set: {cleanup.enabled: false}
  deleteHooks:
    - does: deletes every Skyhook
      when: {cleanup.enabled: true}
    - does: deletes the operator's webhooks and their certificate
      when: {webhook.enable: true}

gpu-operator:
  # Each release adds ClusterPolicy fields. Under server-side apply, Argo CD cannot compare those with the CRD that is in
  # the cluster, and so never starts the sync that would upgrade it. The CRDs are small enough for a client-side apply.
  clientSideApply: true
  parameters:
    - set: {node-feature-discovery.postDeleteCleanup: false}
      versions: ">=25.10.0"
      when: {nfd.enabled: true}
  # The DRA driver's chart has these CRDs too, with another schema.
  yieldsTo: dra-driver-nvidia-gpu
  uncompared:
    - {group: &crds apiextensions.k8s.io, kind: CustomResourceDefinition, name: computedomains.resource.nvidia.com,
       jsonPointers: [/spec/versions], versions: ">=26.7.0"}
    - {group: *crds, kind: CustomResourceDefinition, name: computedomaincliques.resource.nvidia.com,
       jsonPointers: [/spec/versions], versions: ">=26.7.0"}
  deleteHooks:
    - does: &prune removes NFD's labels, which takes the driver off every node
      stopsGPUs: true
      versions: "<25.10.0"
      when: {nfd.enabled: true}
    - does: *prune
      stopsGPUs: true
      versions: ">=25.10.0"
      when: {nfd.enabled: true, node-feature-discovery.postDeleteCleanup: true}
    - does: deletes the operator's CRDs, which takes the driver off every node
      stopsGPUs: true
      when: {operator.cleanupCRD: false}
    # The Job always runs. Without a GPUCluster it does nothing.
    - does: deletes the GPUCluster, and with it the operands
      stopsGPUs: true
      versions: ">=26.7.0"
      when: {gpuCluster.deployCR: false}

node-feature-discovery:
  parameters:
    - set: {postDeleteCleanup: false}
  deleteHooks:
    - does: *prune
      stopsGPUs: true
      when: {postDeleteCleanup: true}

network-operator:
  parameters:
    - set: {node-feature-discovery.postDeleteCleanup: false}
      when: {nfd.enabled: true}
  deleteHooks:
    - does: *prune
      stopsGPUs: true
      when: {nfd.enabled: true, node-feature-discovery.postDeleteCleanup: true}
    - does: deletes the default SriovOperatorConfig
      when: {sriovNetworkOperator.enabled: false}

kai-scheduler:
  parameters:
    - set: {postCleanup.enabled: false}
    # A hook would apply the Config, and Argo CD starts no sync for a change to a hook alone.
    - set: {kaiConfig.render: true, kaiConfigDeployer.enabled: false}
      versions: ">=0.17.0"
  deleteHooks:
    - does: deletes the scheduler's Deployments
      when: {postCleanup.enabled: true}

kube-prometheus-stack:
  generated:
    - kind: Secret
      jsonPointers: [/data/admin-password]
      when: &grafana {grafana.enabled: true}
      unless: &given-password [grafana.adminPassword, grafana.admin.existingSecret]
    - group: apps
      kind: Deployment
      jsonPointers: &checksum [/spec/template/metadata/annotations/checksum~1secret]
      when: *grafana
      unless: *given-password
    - group: apps
      kind: StatefulSet
      jsonPointers: *checksum
      when: {grafana.enabled: true, grafana.persistence.enabled: false}
      unless: *given-password
    - group: apps
      kind: StatefulSet
      jsonPointers: *checksum
      when: {grafana.enabled: true, grafana.useStatefulSet: false}
      unless: *given-password
    - kind: Secret
      jsonPointers: [/data/token]
      when: {grafana.enabled: true, grafana.imageRenderer.enabled: false}
      unless: [grafana.imageRenderer.token, grafana.imageRenderer.existingSecret]

nvsentinel:
  generated:
    - kind: Secret
      jsonPointers: [/data/postgres-password]
      when: &postgresql {postgresql.enabled: false}
      unless: [postgresql.auth.postgresPassword, global.postgresql.auth.postgresPassword]
    - kind: Secret
      jsonPointers: [/data/password]
      when: *postgresql
      unless: [postgresql.auth.password, global.postgresql.auth.password]
    - kind: Secret
      jsonPointers: [/data/replication-password]
      when: *postgresql
      unless: [postgresql.auth.replicationPassword]
    - kind: Secret
      jsonPointers: [/data/ca.crt, /data/tls.crt, /data/tls.key]
      when: {postgresql.enabled: false, postgresql.tls.autoGenerated: false}

# A single runtime's own switch brings this hook too. `when` cannot ask for one of several, so that is not covered.
kubeflow-trainer:
  deleteHooks:
    - does: deletes the built-in ClusterTrainingRuntimes
      when: {runtimes.defaultEnabled: false}

aws-ebs-csi-driver: {}
aws-efa-k8s-device-plugin: {}
cert-manager: {}
dra-driver-nvidia-gpu:
  # The API server drops this field while its feature gate DRAExtendedResource is off, which is the default in Kubernetes 1.34.
  uncompared:
    - {group: resource.k8s.io, kind: DeviceClass, name: gpu.nvidia.com, jsonPointers: [/spec/extendedResourceName]}
grove-charts: {}
k8s-ephemeral-storage-metrics: {}
kueue: {}
lws: {}
prometheus-adapter: {}
# With certManager.enabled=false its certificates differ at each rendering. `when` cannot ask for a false, so that is not covered.
slurm-operator: {}
