# Three GPU nodes, before the driver goes from 580.173.02 to 595.91.07.
apiVersion: v1
kind: List
items:
  - apiVersion: aicr/v1
    kind: Snapshot
    metadata: {name: cluster}
    taken: "2026-01-05T09:00:00Z"
    kubernetesVersion: v1.35.1
    apis: [nvidia.com/v1/ClusterPolicy]
    holds:
      - {apiVersion: v1, kind: Node}
      - {apiVersion: v1, kind: Pod}
      - {apiVersion: v1, kind: Event}
      - {apiVersion: v1, kind: ConfigMap}
      - {apiVersion: apps/v1, kind: DaemonSet}
      - {apiVersion: apps/v1, kind: ControllerRevision}
      - {apiVersion: policy/v1, kind: PodDisruptionBudget}
      - {apiVersion: resource.k8s.io/v1, kind: ResourceClaim}
      - {apiVersion: nvidia.com/v1, kind: ClusterPolicy}
  - apiVersion: v1
    kind: Node
    metadata:
      name: gpu-1
      labels:
        nvidia.com/gpu.present: "true"
        nvidia.com/gpu.deploy.driver: "true"
        nvidia.com/gpu.family: hopper
        nvidia.com/gpu-driver-upgrade-state: upgrade-done
    status: {nodeInfo: {osImage: Ubuntu 24.04.3 LTS}, allocatable: {nvidia.com/gpu: "8"}}
  - apiVersion: v1
    kind: Node
    metadata:
      name: gpu-2
      labels:
        nvidia.com/gpu.present: "true"
        nvidia.com/gpu.deploy.driver: "true"
        nvidia.com/gpu.family: hopper
        nvidia.com/gpu-driver-upgrade-state: upgrade-done
    status: {nodeInfo: {osImage: Ubuntu 24.04.3 LTS}, allocatable: {nvidia.com/gpu: "8"}}
  - apiVersion: v1
    kind: Node
    metadata:
      name: gpu-3
      labels:
        nvidia.com/gpu.present: "true"
        nvidia.com/gpu.deploy.driver: "true"
        nvidia.com/gpu.family: hopper
        nvidia.com/gpu-driver-upgrade-state: upgrade-done
    status: {nodeInfo: {osImage: Ubuntu 24.04.3 LTS}, allocatable: {nvidia.com/gpu: "8"}}
  - apiVersion: v1
    kind: Pod
    metadata:
      name: trainer-0
      namespace: ml
      ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: trainer, controller: true}]
    spec:
      nodeName: gpu-2
      volumes: [{name: shm, emptyDir: {medium: Memory}}]
      containers: [{name: main, resources: {limits: {nvidia.com/gpu: "8"}}}]
    status: {phase: Running}
