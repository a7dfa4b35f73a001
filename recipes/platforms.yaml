# What each platform needs, for GPU Operator v26.7.0. It was read from the documents under sources, and none of it was run on the
# platform itself. `aicr recipe lint` proves only that each value reaches its chart's output. docs/guides/platforms.md describes the fields.
# "NVIDIA" is the repository NVIDIA/cloud-native-docs.
#
# A node shows the first platform whose marks it has. Distributions come before clouds, since k3s on a cloud has that cloud's labels too.

x-values:
  - &host-driver-and-toolkit
    gpu-operator: {driver: {enabled: false}, toolkit: {enabled: false}}
  - &host-has-all
    gpu-operator: {driver: {enabled: false}, toolkit: {enabled: false}, devicePlugin: {enabled: false}}
  - &config-from-file {name: RUNTIME_CONFIG_SOURCE, value: file}
  - &k3s-socket {name: CONTAINERD_SOCKET, value: /run/k3s/containerd/containerd.sock}
  # With either of these, the toolkit does not edit containerd's configuration (NVIDIA, gpu-operator/cdi.rst).
  - &nri {gpu-operator: {cdi: {nriPluginEnabled: true}}}
  - &no-toolkit {gpu-operator: {toolkit: {enabled: false}}}
x-notes:
  - &gke-pool each GPU pool needs the label gke-no-default-nvidia-gpu-device-plugin=true, and gpu-driver-version=disabled in --accelerator
  - &gke-autopilot the GPU Operator does not run on Autopilot

platforms:
  - name: openshift
    description: Red Hat OpenShift
    nodes: {label: node.openshift.io/os_id}
    unsupported: on OpenShift, NVIDIA installs the GPU Operator through OLM (OperatorHub), not with the Helm chart that a bundle holds
    sources: ["NVIDIA, gpu-operator/getting-started.rst", "OpenShift's kubelet unit, for the label"]

  - name: k3s
    description: K3s
    nodes: {kubeletVersion: +k3s}
    values:
      gpu-operator:
        toolkit:
          env:
            - *k3s-socket
            # Not config.toml.tmpl: a template that the toolkit writes lacks the CNI's settings.
            - {name: CONTAINERD_CONFIG, value: /var/lib/rancher/k3s/agent/etc/containerd/config.toml}
    alternatives: [*nri, *no-toolkit]
    sources:
      - NVIDIA, gpu-operator/cdi.rst
      - k3s-io/docs, docs/advanced.md
      - k3s-io/k3s, pkg/agent/config/config_linux.go, for the socket

  - name: rke2
    description: Rancher's RKE2
    nodes: {kubeletVersion: +rke2}
    values:
      gpu-operator:
        toolkit: {env: [*k3s-socket]}
    alternatives: [*nri, *no-toolkit]
    notes: ["the toolkit restarts containerd, which restarts RKE2 on that node"]
    sources: ["rancher/rke2-docs, docs/add-ons/gpu_operators.md"]

  - name: k0s
    description: k0s
    nodes: {kubeletVersion: +k0s}
    values:
      gpu-operator:
        toolkit:
          env:
            - {name: CONTAINERD_SOCKET, value: /run/k0s/containerd.sock}
            - {name: CONTAINERD_CONFIG, value: /etc/k0s/containerd.d/nvidia.toml}
            - {name: CONTAINERD_RUNTIME_CLASS, value: nvidia}
            # The toolkit writes its files in the version of this one. k0s needs 2 before 1.36, and refuses it from then on.
            - {name: RUNTIME_CONFIG_SOURCE, value: file=/etc/k0s/containerd.toml}
        hostPaths: &k0s-kubelet {kubeletRootDir: /var/lib/k0s/kubelet}
      dra-driver-nvidia-gpu:
        kubeletPlugin:
          kubeletRegistrarDirectoryPath: /var/lib/k0s/kubelet/plugins_registry
          kubeletPluginsDirectoryPath: /var/lib/k0s/kubelet/plugins
      aws-ebs-csi-driver:
        node: {kubeletPath: /var/lib/k0s/kubelet}
    alternatives:
      - gpu-operator: {cdi: {nriPluginEnabled: true}, hostPaths: *k0s-kubelet}
      - gpu-operator: {toolkit: {enabled: false}, hostPaths: *k0s-kubelet}
    sources:
      - k0sproject/k0s, docs/runtime.md and docs/configuration.md
      - NVIDIA/nvidia-container-toolkit v1.20.0, pkg/config/engine/containerd/containerd.go, for RUNTIME_CONFIG_SOURCE

  - name: microk8s
    description: Canonical's MicroK8s
    nodes: {label: microk8s.io/cluster=true}
    values:
      gpu-operator:
        toolkit:
          env:
            - {name: CONTAINERD_SOCKET, value: /var/snap/microk8s/common/run/containerd.sock}
            - {name: CONTAINERD_CONFIG, value: /var/snap/microk8s/current/args/containerd-template.toml}
            - {name: RUNTIME_CONFIG_SOURCE, value: file=/var/snap/microk8s/current/args/containerd.toml}
    alternatives: [*no-toolkit]
    sources: ["NVIDIA, gpu-operator/getting-started.rst", "MicroK8s's arguments for the kubelet, for the label"]

  - name: talos
    description: Talos Linux, with the driver and toolkit from system extensions
    nodes: {osImage: Talos}
    values:
      gpu-operator:
        driver: {enabled: false}
        toolkit: {enabled: false}
        hostPaths: {driverInstallDir: /usr/local}
    alternatives:
      - gpu-operator: {driver: {enabled: false}, cdi: {nriPluginEnabled: true}, hostPaths: {driverInstallDir: /usr/local}}
    notes: ["each GPU node needs NVIDIA's driver and toolkit extensions, and its kernel modules in the machine configuration"]
    sources: ["siderolabs/docs, v1.13, nvidia-gpu-proprietary.mdx", "NVIDIA/gpu-operator v26.7.0, transformForRuntime, for the NRI plugin"]

  - name: eks-bottlerocket
    description: Amazon EKS, Bottlerocket's NVIDIA image or Auto Mode
    family: eks
    nodes: {osImage: Bottlerocket}
    values: *host-has-all
    notes: ["outside Auto Mode, GPU nodes need the aws-k8s-nvidia variant, which runs a device plugin of its own"]
    sources: ["awsdocs/amazon-eks-user-guide, ml-eks-optimized-ami.adoc and automode.adoc"]

  - name: eks-al2023
    description: Amazon EKS, Amazon Linux 2023's NVIDIA image
    family: eks
    nodes: {kubeletVersion: -eks-, osImage: Amazon Linux 2023}
    values: *host-driver-and-toolkit
    notes: ["GPU nodes need the NVIDIA variant of the AMI, which has the driver and the toolkit"]
    sources: ["awsdocs/amazon-eks-user-guide, ml-eks-optimized-ami.adoc"]

  - name: eks-ubuntu
    description: Amazon EKS, Ubuntu
    family: eks
    nodes: {kubeletVersion: -eks-, osImage: Ubuntu}
    sources: ["NVIDIA, gpu-operator/amazon-eks.rst"]

  - name: gke-cos
    description: Google GKE, Container-Optimized OS with Google's driver
    family: gke
    nodes: {label: cloud.google.com/gke-os-distribution=cos}
    values:
      gpu-operator:
        driver: {enabled: false}
        hostPaths: {driverInstallDir: /home/kubernetes/bin/nvidia}
        toolkit:
          installDir: /home/kubernetes/bin/nvidia
          env: [*config-from-file]
    notes: [*gke-pool, Google's driver installer must run as a DaemonSet, *gke-autopilot]
    sources: ["NVIDIA, gpu-operator/google-gke.rst"]

  - name: gke-ubuntu
    description: Google GKE, Ubuntu with the operator's driver
    family: gke
    nodes: {label: cloud.google.com/gke-os-distribution=ubuntu}
    values:
      gpu-operator:
        toolkit: {env: [*config-from-file]}
    alternatives: [*no-toolkit]
    notes: [*gke-pool, *gke-autopilot]
    sources: ["NVIDIA, gpu-operator/google-gke.rst"]

  - name: aks
    description: Azure AKS, with the image's driver and toolkit
    family: aks
    nodes: {label: kubernetes.azure.com/cluster}
    values:
      gpu-operator:
        driver: {enabled: false}
        toolkit: {enabled: false}
        operator: {runtimeClass: nvidia-container-runtime}
    sources: ["NVIDIA, gpu-operator/microsoft-aks.rst", "MicrosoftDocs/azure-aks-docs, use-labels.md"]

  - name: aks-driverless
    description: Azure AKS, pools that were made without a driver
    family: aks
    nodes: {label: kubernetes.azure.com/cluster}
    values:
      gpu-operator:
        toolkit: {env: [*config-from-file]}
    notes: [each GPU pool must skip the installation of Azure's driver]
    sources: ["NVIDIA, gpu-operator/microsoft-aks.rst", "NVIDIA/aicr#1689, for the variable"]

  - name: oke
    description: Oracle OKE, with Oracle's GPU image and device plugin
    nodes: {label: oci.oraclecloud.com/fault-domain}
    values: *host-has-all
    notes: ["GPU nodes need Oracle's GPU image, and the cluster its NvidiaGpuPlugin add-on"]
    sources: ["NVIDIA/aicr, recipes/components/gpu-operator/values-oke.yaml"]

  - name: host-driver
    description: Any other cluster whose nodes have the driver installed
    values:
      gpu-operator: {driver: {enabled: false}}
    sources: ["NVIDIA, gpu-operator/getting-started.rst"]

# Values that follow from another, however that was set. Each is described in its chart's values.yaml.
follows:
  - component: dra-driver-nvidia-gpu
    path: nvidiaDriverRoot
    when: &host-driver {component: gpu-operator, path: driver.enabled, is: false}
    value: /
    valueFrom: hostPaths.driverInstallDir # as on GKE (NVIDIA/aicr, recipes/overlays/gke-cos.yaml)
    otherwise: /run/nvidia/driver
    reason: the DRA driver looks for the GPU driver there, and its kubelet plugin does not start without it
  - component: nvsentinel
    path: labeler.assumeDriverInstalled
    when: *host-driver
    value: true
    otherwise: false
    reason: NVSentinel's monitors wait for its driver.installed label, which goes by the operator's driver pod unless this is true
  - component: nvsentinel
    path: metadata-collector.runtimeClassName
    when: &runtime-class {component: gpu-operator, path: operator.runtimeClass}
    value: nvidia
    valueFrom: operator.runtimeClass
    otherwise: nvidia
    reason: the API server refuses the metadata collector's pods while they name a RuntimeClass that the operator does not create
  - component: kai-scheduler
    path: admission.gpuFractionRuntimeClassName
    when: *runtime-class
    value: nvidia
    valueFrom: operator.runtimeClass
    otherwise: nvidia
    reason: KAI gives that RuntimeClass to each pod that asks for a fraction of a GPU
  - component: nvsentinel
    path: global.metadataCollector.enabled
    when: {component: gpu-operator, path: hostPaths.kubeletRootDir, is: /var/lib/k0s/kubelet}
    value: false
    otherwise: true
    reason: the metadata collector's pods mount a folder under /var/lib/kubelet, which no value changes, and wait for ever without it
