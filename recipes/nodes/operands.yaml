# What the GPU Operator makes of its values.
#
#   label      the DaemonSet selects nvidia.com/gpu.deploy.LABEL=true
#   daemonSet  is left out for a label that the operator sets and nothing selects
#   also       one more label that must be "true"
#   validated  its pods wait for the validator's verdict before they start
#   section    its key in the values; one without cannot be turned off
#   optIn      the chart has it off by default
#   modes      the nodes that get it: by their nvidia.com/gpu.workload.config, or dra for all under a GPUCluster
#   since      the first operator that has it
operands:
  - {label: driver, daemonSet: nvidia-driver-daemonset, section: driver, modes: [container, dra]}
  - {label: container-toolkit, daemonSet: nvidia-container-toolkit-daemonset, section: toolkit, modes: [container]}
  - {label: operator-validator, daemonSet: nvidia-operator-validator, modes: [container]}
  - {label: device-plugin, daemonSet: nvidia-device-plugin-daemonset, validated: true, section: devicePlugin, modes: [container]}
  - label: device-plugin
    daemonSet: nvidia-device-plugin-mps-control-daemon
    also: nvidia.com/mps.capable
    validated: true
    section: devicePlugin
    modes: [container]
  - {label: gpu-feature-discovery, daemonSet: gpu-feature-discovery, validated: true, section: gfd, modes: [container]}
  - {label: dcgm, daemonSet: nvidia-dcgm, validated: true, section: dcgm, optIn: true, modes: [container]}
  - {label: dcgm-exporter, daemonSet: nvidia-dcgm-exporter, validated: true, section: dcgmExporter, modes: [container]}
  - {label: mig-manager, daemonSet: nvidia-mig-manager, validated: true, section: migManager, modes: [container]}
  - {label: node-status-exporter, daemonSet: nvidia-node-status-exporter, section: nodeStatusExporter, optIn: true, modes: [container]}
  - label: sandbox-device-plugin
    daemonSet: nvidia-sandbox-device-plugin-daemonset
    section: sandboxDevicePlugin
    modes: [vm-passthrough, vm-vgpu]
  - {label: sandbox-validator, daemonSet: nvidia-sandbox-validator, modes: [vm-passthrough, vm-vgpu]}
  - {label: vfio-manager, daemonSet: nvidia-vfio-manager, section: vfioManager, modes: [vm-passthrough]}
  - {label: vgpu-manager, daemonSet: nvidia-vgpu-manager-daemonset, section: vgpuManager, optIn: true, modes: [vm-vgpu]}
  - {label: vgpu-device-manager, daemonSet: nvidia-vgpu-device-manager, section: vgpuDeviceManager, modes: [vm-vgpu]}
  - {label: cc-manager, daemonSet: nvidia-cc-manager, section: ccManager, optIn: true, modes: [vm-passthrough, vm-vgpu]}
  - {label: kata-manager, modes: [vm-passthrough]}
  - label: kata-sandbox-device-plugin
    daemonSet: nvidia-kata-sandbox-device-plugin-daemonset
    section: kataSandboxDevicePlugin
    modes: [vm-passthrough]
    since: v26.3.0
  - {label: dra-driver, daemonSet: nvidia-dra-driver-kubelet-plugin, modes: [dra], since: v26.7.0}
  - {label: dra-validator, daemonSet: nvidia-dra-validator, modes: [dra], since: v26.7.0}
  - {label: dcgm-dra, daemonSet: nvidia-dcgm-dra, section: dcgm, optIn: true, modes: [dra], since: v26.7.0}
  - {label: dcgm-exporter-dra, daemonSet: nvidia-dcgm-exporter-dra, section: dcgmExporter, modes: [dra], since: v26.7.0}

# The parts of a ClusterPolicy that run only with sandboxWorkloads.enabled.
sandboxSections: [vfioManager, vgpuManager, vgpuDeviceManager, sandboxDevicePlugin, kataSandboxDevicePlugin, kataManager, ccManager]

# The fields of an NVIDIADriver's spec that a site may set, from api/nvidia/v1alpha1/nvidiadriver_types.go of v26.7.0.
poolFields: [annotations, args, certConfig, driverType, env, gdrcopy, gds, hostNetwork, image, imagePullPolicy, imagePullSecrets,
  kernelModuleConfig, kernelModuleType, labels, licensingConfig, livenessProbe, manager, nodeAffinity, podSecurityContext,
  priorityClassName, rdma, readinessProbe, repoConfig, repository, resources, secretEnv, startupProbe, tolerations, upgradePolicy,
  usePrecompiled, virtualTopologyConfig]
