# How aicr judges values on the platforms of recipes/platforms.yaml. A bundle carries its platforms, and these rules hold for any bundle.

# Platforms whose marks do not show that a node needs their values. OKE also runs images without a driver, which the defaults suit
# (NVIDIA/aicr, recipes/components/gpu-operator/values-oke.yaml). So does AKS (NVIDIA, gpu-operator/microsoft-aks.rst).
guessed: [oke, aks]

# Platforms that bring a device plugin, each with the way to turn it off. The sources are the Amazon EKS User Guide's
# device-management-nvidia-time-slicing, and for OKE the file above.
ownDevicePlugin:
  eks-bottlerocket: >-
    set settings.kubelet-device-plugins.nvidia.enabled = false in the nodes' user data, which takes Bottlerocket 1.63.0 outside Auto Mode
  oke: disable the cluster's NvidiaGpuPlugin add-on

# Charts that hand out GPUs themselves, and so must not run beside one. The fields are those of companions.yaml.
allocators:
  - chart: dra-driver-nvidia-gpu
    what: the DRA driver
    unlessOff: [resources.gpus.enabled]
    nodeSelector: kubeletPlugin.nodeSelector
    source: kubernetes-sigs/dra-driver-nvidia-gpu v0.4.1, deployments/helm/dra-driver-nvidia-gpu/templates/validation.yaml

# Ways to run the operator's toolkit that break a platform. All that a row names must hold.
#
#   variable, matches  one of toolkit.env, and a regular expression for its value, which is empty where it is not set.
#                      Such a row does not hold with the NRI plugin, as the toolkit then leaves containerd alone
#   kubernetesFrom     the kubelet's first version
#   operatorBefore     the first GPU Operator that it does not hold for
toolkitFaults:
  - platforms: [k3s, rke2]
    variable: CONTAINERD_CONFIG
    matches: '\.tmpl$'
    reason: the toolkit would replace the template of containerd's configuration, and the node would fail at its next start
    advice: drop .tmpl from that path
    source: NVIDIA/gpu-operator#992; k3s-io/docs, docs/advanced.md
  - platforms: [k3s, rke2, k0s, microk8s]
    variable: CONTAINERD_SOCKET
    matches: '^(/var)?/run/containerd/containerd\.sock$'
    reason: this platform's containerd does not listen there
    advice: remove the variable, and name the platform with --platform
    source: those of each platform
  - platforms: [k3s, k0s, microk8s]
    variable: CONTAINERD_CONFIG
    matches: '^/etc/containerd/config\.toml$'
    reason: this platform's containerd does not read that file
    advice: remove the variable, and name the platform with --platform
    source: those of each platform
  - platforms: [k0s]
    kubernetesFrom: "1.36"
    variable: RUNTIME_CONFIG_SOURCE
    matches: '^(file)?$'
    reason: the toolkit would write a file with version = 2, with which k0s does not start
    advice: set it to file=/etc/k0s/containerd.toml, as --platform k0s does in a bundle that this aicr builds from its recipe
    source: k0sproject/k0s, docs/runtime.md; NVIDIA/nvidia-container-toolkit v1.20.0, pkg/config/engine/containerd/containerd.go
  - platforms: [talos]
    operatorBefore: v26.7.0
    reason: before v26.7.0 it mounts folders that Talos keeps read-only, even with the NRI plugin
    advice: use the GPU Operator v26.7.0, or turn the toolkit and the NRI plugin off
    source: transformForRuntime in NVIDIA/gpu-operator v26.7.0
