# Which of the GPU Operator's values reach which pods.
#
# Sources, in NVIDIA/gpu-operator at v26.7.0:
#   - the chart's values.yaml, templates/clusterpolicy.yaml and templates/nvidiadriver.yaml
#   - controllers/object_controls.go: preProcessDaemonSet, the Transform functions and extractDriverInstallConfig
#   - internal/state/driver.go: buildDriverInstallConfig; and manifests/state-driver/0500_daemonset.yaml

# What a change of a value does to a driver pod. The last rule that covers a value counts, and a value with no rule does nothing.
# An NVIDIADriver's own spec is judged as if it stood under driver, with its gds and gdrcopy at the top.
#
#   policy        the effect on the ClusterPolicy's pods: evict for what is in DRIVER_CONFIG_DIGEST, restart for the rest of the pod
#   nvidiaDriver  the same for an NVIDIADriver's
#   inherited     never: the chart does not hand the value to its NVIDIADriver; always: every NVIDIADriver gets it
#   needs         values of which one must be set for this one to have an effect
driver:
  - {path: driver, policy: evict, nvidiaDriver: evict}
  - {path: driver.enabled}
  - {path: driver.nvidiaDriverCRD}
  - {path: driver.upgradePolicy}
  - {path: driver.default}
  - {path: driver.driverType}
  - {path: driver.nodeSelector}
  - {path: driver.nodeAffinity}
  - {path: driver.imagePullPolicy, policy: restart, nvidiaDriver: restart, inherited: never}
  - {path: driver.imagePullSecrets, policy: restart, nvidiaDriver: restart}
  - {path: driver.resources, policy: restart, nvidiaDriver: restart}
  - {path: driver.hostNetwork, policy: restart, nvidiaDriver: restart}
  - {path: driver.startupProbe, policy: restart, nvidiaDriver: restart}
  # The driver's container has neither probe. On a ClusterPolicy that sets one, setContainerProbe panics and no DaemonSet is updated.
  - {path: driver.livenessProbe}
  - {path: driver.readinessProbe}
  - {path: driver.manager.imagePullPolicy, policy: restart, nvidiaDriver: restart}
  - {path: driver.manager.imagePullSecrets, nvidiaDriver: restart}
  - {path: driver.rdma, policy: evict, nvidiaDriver: evict, needs: [driver.rdma.enabled]}
  - path: driver.licensingConfig.nlsEnabled
    policy: evict
    nvidiaDriver: evict
    needs: [driver.licensingConfig.secretName, driver.licensingConfig.configMapName, driver.licensingConfig.name]
  - {path: driver.annotations, nvidiaDriver: restart, inherited: never}
  - {path: driver.labels, nvidiaDriver: restart, inherited: never}
  - {path: driver.podSecurityContext, nvidiaDriver: restart, inherited: never}
  - {path: driver.priorityClassName, nvidiaDriver: restart, inherited: never}
  - {path: driver.tolerations, nvidiaDriver: restart, inherited: never}

  - {path: daemonsets.annotations, policy: restart, nvidiaDriver: restart}
  - {path: daemonsets.labels, policy: restart, nvidiaDriver: restart}
  - {path: daemonsets.tolerations, policy: restart, nvidiaDriver: restart}
  - {path: daemonsets.priorityClassName, policy: restart}
  - {path: nameOverride, policy: restart} # the chart puts it in a label
  - {path: operator.version, policy: evict, nvidiaDriver: evict, inherited: always} # another operator makes other pods
  - {path: hostPaths.rootFS, policy: evict, nvidiaDriver: evict, inherited: always}

  - {path: gds, policy: evict, nvidiaDriver: evict, needs: [gds.enabled]}
  - {path: gds.args}
  - {path: gds.imagePullPolicy, policy: restart, needs: [gds.enabled]}
  - {path: gds.imagePullSecrets, policy: restart, nvidiaDriver: restart, needs: [gds.enabled]}
  - {path: gdrcopy, policy: evict, nvidiaDriver: evict, needs: [gdrcopy.enabled]}
  - {path: gdrcopy.args}
  - {path: gdrcopy.imagePullPolicy, policy: restart, nvidiaDriver: restart, needs: [gdrcopy.enabled]}
  - {path: gdrcopy.imagePullSecrets, policy: restart, nvidiaDriver: restart, needs: [gdrcopy.enabled]}

# The chart's defaults that are not empty and do not move with its version, so that spelling one out is no change.
# A test holds them to the chart. The default driver.version is in operators.yaml.
defaults:
  hostPaths: {rootFS: /}
  daemonsets:
    priorityClassName: system-node-critical
    tolerations: [{key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}]
  driver:
    repository: nvcr.io/nvidia
    image: driver
    imagePullPolicy: IfNotPresent
    kernelModuleType: auto
    startupProbe: {initialDelaySeconds: 60, periodSeconds: 10, timeoutSeconds: 60, failureThreshold: 120}
    licensingConfig: {nlsEnabled: true}
    manager: {repository: nvcr.io/nvidia/cloud-native, image: k8s-driver-manager, imagePullPolicy: IfNotPresent}

# The parts of a ClusterPolicy that go into the other operands' pods, besides each one's own section.
operands:
  all: [daemonsets, validator]
  container-toolkit: [cdi, operator.runtimeClass, hostPaths.rootFS, hostPaths.driverInstallDir]
  operator-validator: [cdi, mig, operator.runtimeClass, hostPaths.rootFS, hostPaths.driverInstallDir]
  device-plugin: [cdi, mig, operator.runtimeClass, hostPaths.rootFS, hostPaths.driverInstallDir]
  gpu-feature-discovery: [cdi, mig, operator.runtimeClass]
  mig-manager: [cdi, operator.runtimeClass, hostPaths.rootFS, hostPaths.driverInstallDir]
  dcgm: [operator.runtimeClass]
  dcgm-exporter: [dcgm, operator.runtimeClass, hostPaths.kubeletRootDir]
  node-status-exporter: [hostPaths.rootFS]
  sandbox-validator: [hostPaths.rootFS]
  vfio-manager: [hostPaths.rootFS]
  vgpu-manager: [hostPaths.rootFS]
  vgpu-device-manager: [hostPaths.rootFS, hostPaths.driverInstallDir]
  dra-driver: [hostPaths]
  dra-validator: [hostPaths]
  dcgm-exporter-dra: [dcgm, hostPaths.kubeletRootDir]

# The parts of those that reach no pod.
noPod: [daemonsets.updateStrategy, daemonsets.rollingUpdate, dcgmExporter.serviceMonitor, dcgmExporter.service]

# switches decide which drivers there are and how they are upgraded, and must be true or false. From the chart's
# templates/clusterpolicy.yaml, gpucluster.yaml and nvidiadriver.yaml at v26.7.0.
switches:
  - clusterPolicy.deployCR
  - gpuCluster.deployCR
  - driver.enabled
  - driver.usePrecompiled
  - driver.nvidiaDriverCRD.enabled
  - driver.nvidiaDriverCRD.deployDefaultCR
  - driver.upgradePolicy.autoUpgrade
  - sandboxWorkloads.enabled
