# Values of the GPU Operator that cannot work: it rejects them, or a pod then waits for ever.
#
# A pattern is a regular expression for the whole of a value as text. A value that is not set, or is empty, is "". The chart's defaults
# are not filled in. env.NAME is one variable of a list, and a path that starts with a kind is in the stack's manifest of that kind.
# An NVIDIADriver's own spec is judged as if it stood under driver, with its gds and gdrcopy at the top.
#
#   paths          the values that the rule is about; it is tried for each
#   is, isNot      patterns for that value; without is, the rule is about any value that is set
#   notA           a format that the value lacks: boolean, duration, selector or volumeName
#   when, unless   patterns for other values: all of when have to match, and none of unless
#   of             policy: a ClusterPolicy; policyDriver: its driver; nvidiaDriver: each of those; driver: either. Without it, any stack
#   since, before  the first operator that it holds for, and the first that it does not
#   nodes          it holds on the GPU nodes that get the operand, and have this runtime before a version, this label, or another system
#   nodesAbove     it holds for a cluster with more nodes than this
#   warning        it rests on a guess
#   chartFails     the chart, too, refuses to render it
#   problem        continues a sentence that starts with the value's path
#   fix            set: the value that it, or the one at path, should have; remove; or advice
#   source         a file of NVIDIA/gpu-operator, unless it names a repository. "docs" is gpu-operator/ in NVIDIA/cloud-native-docs
#
# The rules were read from v24.6.2, v24.9.0, v25.10.1, v26.3.3 and v26.7.0, and their bounds from the tags between those.

x-patterns:
  - &old-gds 'v?(1\..*|2\.(\d|1[0-6])\..*|2\.17\.[0-4])' # before 2.17.5, from which on nvidia-fs needs the open modules
  - &precompiled {driver.usePrecompiled: "true"}

rules:
  # The driver's pod
  - paths: [driver.livenessProbe, driver.readinessProbe]
    of: policyDriver
    problem: is for a probe that the driver's container lacks, so the operator fails on the ClusterPolicy and updates no operand
    fix: {remove: true}
    source: controllers/object_controls.go, setContainerProbe; assets/state-driver/0500_daemonset.yaml
  - paths: [driver.startupProbe.successThreshold]
    isNot: "0|1"
    of: driver
    problem: is above 1, so the API server refuses the driver's DaemonSet
    fix: {set: "1"}
    source: controllers/object_controls.go, setContainerProbe; manifests/state-driver/0500_daemonset.yaml
  - paths: [gds.enabled, gdrcopy.enabled]
    is: "true"
    when: *precompiled
    of: driver
    problem: does not go with a precompiled driver, so the operator makes no driver pod
    fix: {set: "false"}
    source: controllers/object_controls.go, transformGDSContainer and transformGDRCopyContainer; controllers/nvidiadriver_controller.go
  - paths: [driver.version]
    is: "sha256:.*"
    when: *precompiled
    of: driver
    problem: is a digest, and the operator has to add the kernel to a precompiled driver's tag
    fix: {advice: "give the driver's branch, like 580"}
    source: api/nvidia/v1alpha1/nvidiadriver_types.go, GetPrecompiledImagePath; controllers/object_controls.go, resolveDriverTag
  - paths: [gds.enabled]
    is: "true"
    unless: {driver.useOpenKernelModules: "true", gds.version: *old-gds, <<: *precompiled}
    of: driver
    before: v25.3.0
    problem: needs the open kernel modules, so the operator makes no driver pod
    fix: {path: driver.useOpenKernelModules, set: "true"}
    source: controllers/object_controls.go, transformGDSContainer; controllers/nvidiadriver_controller.go
  - paths: [gds.enabled]
    is: "true"
    unless: {driver.kernelModuleType: open, gds.version: *old-gds, <<: *precompiled}
    of: nvidiaDriver
    since: v25.3.0
    problem: needs kernelModuleType to be open, and not auto, so the operator refuses the NVIDIADriver
    fix: {path: driver.kernelModuleType, set: open}
    source: controllers/nvidiadriver_controller.go; api/nvidia/v1alpha1/nvidiadriver_types.go, IsOpenKernelModulesEnabled
  - paths: [gds.enabled]
    is: "true"
    when: {driver.kernelModuleType: proprietary}
    unless: {gds.version: *old-gds, <<: *precompiled}
    of: policyDriver
    since: v25.3.0
    problem: needs the open kernel modules, so the validator waits for nvidia-fs for ever
    fix: {path: driver.kernelModuleType, set: open}
    source: docs, gpu-operator-rdma.rst; cmd/nvidia-validator/main.go, validateAdditionalDriverComponents
  - &gdrcopy-secrets
    paths: [gdrcopy.imagePullSecrets]
    when: {gdrcopy.enabled: "true", driver.imagePullSecrets: .+}
    of: nvidiaDriver
    problem: breaks the operator's template beside another pull secret of the same pod, so an NVIDIADriver gets no pod
    fix: {remove: true}
    source: manifests/state-driver/0500_daemonset.yaml, which indents this list less than the others
  - <<: *gdrcopy-secrets
    when: {gdrcopy.enabled: "true", driver.manager.imagePullSecrets: .+}
  - <<: *gdrcopy-secrets
    when: {gdrcopy.enabled: "true", gds.enabled: "true", gds.imagePullSecrets: .+}
  - &volume-name
    paths: [driver.repoConfig.configMapName, driver.certConfig.name]
    notA: volumeName
    unless: *precompiled
    of: driver
    problem: also names a volume, which takes no dot and at most 63 characters, so the API server refuses the DaemonSet
    fix: {advice: give the ConfigMap another name}
    source: controllers/object_controls.go and internal/state/driver_volumes.go, createConfigMapVolume
  - {<<: *volume-name, paths: [driver.kernelModuleConfig.name], unless: {}}
  - {<<: *volume-name, paths: [devicePlugin.config.name], unless: {devicePlugin.enabled: "false"}, of: policy}
  - &no-folder
    paths: [driver.repoConfig.configMapName, driver.certConfig.name]
    unless: *precompiled
    of: driver
    before: v26.3.0
    nodes: {operand: driver, systemsBut: [centos, ubuntu, rhcos, rhel]}
    problem: has no folder that the operator knows on these nodes' system, so it makes no driver pod
    fix: {remove: true}
    source: controllers/object_controls.go and internal/state/driver_volumes.go, RepoConfigPathMap and CertConfigPathMap
  - <<: *no-folder
    since: v26.3.0
    before: v26.7.0
    nodes: {operand: driver, systemsBut: [centos, ubuntu, rhcos, rhel, debian, rocky, sles, sl-micro]}
  - <<: *no-folder
    since: v26.7.0
    before: ""
    nodes: {operand: driver, systemsBut: [centos, ubuntu, rhcos, rhel, debian, rocky, sles, sl-micro, ol]}
  - paths: [hostPaths.driverInstallDir]
    isNot: /run/nvidia/driver/?
    when: {driver.image: "|driver"}
    of: driver
    problem: is not where NVIDIA's driver container puts the driver, so the validator waits there for ever
    fix: {set: /run/nvidia/driver}
    source: cmd/nvidia-validator/main.go, validateDriverContainer; assets/state-driver/0500_daemonset.yaml, which mounts only /run/nvidia
  - paths: ['driver.nodeSelector.nvidia\.com/gpu-operator\.driver\.owner']
    of: nvidiaDriver
    since: v26.7.0
    problem: is a label that the operator reserves, so it refuses the NVIDIADriver
    fix: {advice: select on a label of your own}
    source: api/nvidia/v1alpha1/nvidiadriver_types.go, ValidateNodeSelector

  # The driver manager, which runs before each driver
  - &mofed
    paths: [driver.rdma.enabled]
    is: "true"
    when: {NicClusterPolicy.spec: .+}
    unless: {driver.rdma.useHostMofed: "true", NicClusterPolicy.spec.ofedDriver: .+}
    of: driver
    nodes: {operand: driver, label: feature.node.kubernetes.io/pci-15b3.present}
    problem: makes the driver wait for the Network Operator's OFED driver, and the stack's NicClusterPolicy has no ofedDriver
    fix: {path: driver.rdma.useHostMofed, set: "true"}
    source: NVIDIA/k8s-driver-manager, cmd/driver-manager/main.go, waitForMofedDriver
  - <<: *mofed
    when: {NicClusterPolicy.spec: ""}
    warning: true # someone else may run the Network Operator
    problem: makes the driver wait for the Network Operator's OFED driver, which this stack does not bring
  - paths:
      - driver.manager.env.ENABLE_AUTO_DRAIN
      - driver.manager.env.ENABLE_GPU_POD_EVICTION
      - driver.manager.env.DRAIN_USE_FORCE
      - driver.manager.env.DRAIN_DELETE_EMPTYDIR_DATA
    notA: boolean
    of: driver
    since: v25.10.0
    problem: is neither true nor false, so the driver manager exits and no driver starts
    fix: {advice: 'give the variable the value "true" or "false"'}
    source: NVIDIA/k8s-driver-manager from v0.9.0, cmd/driver-manager/main.go, its flags
  - paths: [driver.manager.env.DRAIN_TIMEOUT_SECONDS]
    notA: duration
    of: driver
    since: v25.10.0
    problem: needs a unit in spite of its name, so the driver manager exits and no driver starts
    fix: {advice: "give the variable a value like 300s"}
    source: NVIDIA/k8s-driver-manager from v0.9.0, cmd/driver-manager/main.go, its flags

  # Upgrades
  - paths: [driver.upgradePolicy.maxUnavailable]
    isNot: '\d+%?'
    unless: {driver.upgradePolicy.autoUpgrade: "false"}
    of: driver
    problem: is neither a whole number nor a percentage, so the operator upgrades no driver
    fix: {set: 25%}
    source: controllers/upgrade_controller.go
  - &pod-selector
    paths: [driver.upgradePolicy.waitForCompletion.podSelector]
    notA: selector
    unless: {driver.upgradePolicy.autoUpgrade: "false"}
    of: driver
    problem: is no label selector, so an upgrade stops on a node that it has cordoned
    fix: {advice: "write it as for kubectl --selector, like app=train"}
    source: NVIDIA/k8s-operator-libs, pkg/upgrade/pod_manager.go and drain_manager.go
  - {<<: *pod-selector, paths: [driver.upgradePolicy.drain.podSelector], when: {driver.upgradePolicy.drain.enable: "true"}}
  - paths: [daemonsets.rollingUpdate.maxUnavailable]
    isNot: '0*[1-9]\d*|0*([1-9]\d?|100)%'
    unless: {daemonsets.updateStrategy: OnDelete}
    of: policy
    problem: is neither a whole number above 0 nor a percentage from 1 to 100, so no operand but the driver gets its DaemonSet
    fix: {set: "1"}
    source: controllers/object_controls.go, applyUpdateStrategyConfig

  # The container runtime
  - paths: [cdi.enabled]
    is: "|true"
    unless: {devicePlugin.enabled: "false", devicePlugin.env.DEVICE_LIST_STRATEGY: .+, cdi.nriPluginEnabled: "true"}
    of: policy
    since: v25.10.0
    nodes: {operand: device-plugin, runtime: containerd, before: "1.7"}
    problem: is on, as it is by default, and containerd has no CDI before 1.7, so containers on these nodes get no GPU
    fix: {set: "false"}
    source: controllers/object_controls.go, transformDevicePluginCtrForCDI; canonical/k8s-snap, issue 2388
  - paths: [cdi.enabled]
    is: "|true"
    unless: {toolkit.enabled: "false", toolkit.version: .+, cdi.nriPluginEnabled: "true"}
    of: policy
    since: v26.3.2
    nodes: {operand: container-toolkit, runtime: containerd, since: "1.7", before: 1.7.16}
    warning: true
    problem: is on, as it is by default, and the toolkit writes CDI 0.7.0, which containerd may not read before 1.7.16
    fix: {set: "false"}
    source: NVIDIA/cloud-native-docs, container-toolkit/release-notes.md, the known issues of 1.19.1
  - &nri-runtime
    paths: [cdi.nriPluginEnabled]
    is: "true"
    of: policy
    since: v26.3.0
    nodes: {operand: container-toolkit, runtime: containerd, before: 1.7.30}
    problem: needs containerd 1.7.30 or CRI-O 1.34, and these nodes have an earlier one
    fix: {set: "false"}
    source: docs, cdi.rst
  - {<<: *nri-runtime, nodes: {operand: container-toolkit, runtime: cri-o, before: "1.34"}}
  - &nri
    paths: [cdi.nriPluginEnabled]
    is: "true"
    when: {cdi.enabled: "false"}
    since: v26.3.0
    chartFails: true
    problem: needs cdi.enabled, so the chart refuses it
    fix: {set: "false"}
    source: deployments/gpu-operator/templates/validations.yaml; controllers/state_manager.go, validateClusterPolicySpec
  - <<: *nri
    when: {toolkit.enabled: "false"}
    since: v26.7.0
    problem: needs toolkit.enabled, as the plugin runs in the toolkit's pod, so the chart refuses it

  # The other operands
  - &no-name
    paths: [devicePlugin.config.name]
    is: ""
    when: {devicePlugin.config.create: "true", devicePlugin.config.data: .+}
    chartFails: true
    problem: is empty, and the chart is to create a ConfigMap of that name
    fix: {set: device-plugin-config}
    source: deployments/gpu-operator/templates/validations.yaml, plugin_config.yaml, mig_config.yaml and dcgm_exporter_config.yaml
  - <<: *no-name
    paths: [migManager.config.name]
    when: {migManager.config.create: "true", migManager.config.data: .+}
    chartFails: false
    fix: {set: custom-mig-config}
  - <<: *no-name
    paths: [dcgmExporter.config.name]
    when: {dcgmExporter.config.create: "true", dcgmExporter.config.data: .+}
    chartFails: false
    fix: {set: custom-dcgm-metrics}
  - paths: [devicePlugin.config.create]
    is: "true"
    when: {devicePlugin.config.data: ""}
    since: v26.7.0
    chartFails: true
    problem: needs devicePlugin.config.data, so the chart refuses it
    fix: {set: "false"}
    source: deployments/gpu-operator/templates/validations.yaml
  - paths: [vgpuManager.repository, vgpuManager.version]
    is: ""
    when: {sandboxWorkloads.enabled: "true", vgpuManager.enabled: "true"}
    unless: {vgpuManager.image: .*/.*}
    of: policy
    problem: is empty, and the vGPU manager has no public image
    fix: {advice: "name the image that you have built, in vgpuManager.repository and vgpuManager.version"}
    source: api/nvidia/v1/clusterpolicy_types.go, imagePath

  # The operator
  - paths: [clusterPolicy.deployCR]
    is: "|true"
    when: {gpuCluster.deployCR: "true"}
    since: v26.7.0
    chartFails: true
    problem: is on, as it is by default, beside gpuCluster.deployCR, so the chart refuses it
    fix: {set: "false"}
    source: deployments/gpu-operator/templates/validations.yaml
  - paths: [driver.nvidiaDriverCRD.enabled]
    is: "|false"
    when: {gpuCluster.deployCR: "true"}
    unless: {driver.enabled: "false"}
    since: v26.7.0
    chartFails: true
    problem: is off, and a GPUCluster has no driver of its own, so the chart refuses it
    fix: {set: "true"}
    source: deployments/gpu-operator/templates/validations.yaml
  - paths: [operator.resources.limits.memory]
    is: "|350Mi"
    nodesAbove: 300
    warning: true
    problem: is the chart's 350Mi, with which the operator can run out of memory on more than 300 nodes
    fix: {set: 1400Mi}
    source: docs, troubleshooting.rst, "GPU Operator Pods Stuck in Crash Loop"

# The values that name an object which an operand needs. of, when, unless, since, before and warning are as above.
#
#   kind      a ConfigMap is in the operator's namespace. For a ServiceMonitor, what is needed is its CRD
#   operand   the one that needs it, where that can be turned off
#   isNot     a name that the operator creates by itself
#
# The chart creates the ConfigMap of a section that has create and data.
# Sources: the Transform functions and ServiceMonitor in controllers/object_controls.go, and internal/state/driver_volumes.go.
references:
  - {kind: PriorityClass, paths: [daemonsets.priorityClassName]}
  - {kind: PriorityClass, paths: [driver.priorityClassName], of: nvidiaDriver}
  - {kind: ConfigMap, paths: [driver.repoConfig.configMapName, driver.certConfig.name], of: driver, unless: *precompiled}
  - {kind: ConfigMap, paths: [driver.kernelModuleConfig.name, driver.virtualTopology.config], of: driver}
  - {kind: ConfigMap, paths: [driver.licensingConfig.configMapName], of: driver, unless: {driver.licensingConfig.secretName: .+}}
  - {kind: ConfigMap, paths: [devicePlugin.config.name], operand: device-plugin}
  - {kind: ConfigMap, paths: [devicePlugin.config.name], operand: gpu-feature-discovery}
  - {kind: ConfigMap, paths: [migManager.config.name], operand: mig-manager, isNot: default-mig-parted-config}
  - {kind: ConfigMap, paths: [migManager.gpuClientsConfig.name], operand: mig-manager, isNot: default-gpu-clients}
  - {kind: ConfigMap, paths: [dcgmExporter.config.name], operand: dcgm-exporter}
  - {kind: ConfigMap, paths: [dcgmExporter.config.name], operand: dcgm-exporter-dra}
  - {kind: ConfigMap, paths: [vgpuManager.kernelModuleConfig.name], operand: vgpu-manager}
  - {kind: ConfigMap, paths: [vgpuDeviceManager.config.name], operand: vgpu-device-manager, isNot: default-vgpu-devices-config}
  # Without the CRD, the ClusterPolicy is never ready. From v26.7.0 on, the operator goes without the ServiceMonitor.
  - {kind: ServiceMonitor, paths: [dcgmExporter.serviceMonitor.enabled], is: "true", operand: dcgm-exporter, before: v26.7.0}
  - {kind: ServiceMonitor, paths: [dcgmExporter.serviceMonitor.enabled], is: "true", operand: dcgm-exporter, since: v26.7.0, warning: true}
