# As kubectl get nodes -o yaml saves them, cut down.
apiVersion: v1
kind: List
items:
  - kind: Node
    metadata: {name: system-1, labels: {kubernetes.io/os: linux, kubernetes.io/arch: amd64}}
    status: &status
      nodeInfo: {kubeletVersion: v1.34.1, osImage: Ubuntu 24.04.3 LTS, kernelVersion: 6.8.0-85-generic, containerRuntimeVersion: containerd://2.1.4}
  - kind: Node
    metadata:
      name: gpu-1
      labels: {kubernetes.io/os: linux, kubernetes.io/arch: amd64, nvidia.com/gpu.present: "true", nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3}
    spec:
      taints: [{key: dedicated, value: gpu, effect: NoSchedule}]
    status: *status
  - kind: Node
    metadata:
      name: gpu-2
      labels: {kubernetes.io/os: linux, kubernetes.io/arch: amd64, nvidia.com/gpu.present: "true", nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3}
    spec:
      taints: [{key: dedicated, value: gpu, effect: NoSchedule}, {key: reserved-by, value: research, effect: NoSchedule}]
    status: *status
