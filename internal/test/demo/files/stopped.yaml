# Three GPU nodes, after aicr install --wait has stopped at the first.
apiVersion: v1
kind: List
items:
  - apiVersion: aicr/v1
    kind: Snapshot
    metadata: {name: cluster}
    taken: "2026-01-05T09:12:00Z"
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
        nvidia.com/gpu-driver-upgrade-state: pod-restart-required
      annotations: {aicr/rollout: '{"step":"canary"}'}
    spec: {unschedulable: true}
    status: {nodeInfo: {osImage: Ubuntu 24.04.3 LTS}, allocatable: {nvidia.com/gpu: "8"}}
  - apiVersion: v1
    kind: Node
    metadata:
      name: gpu-2
      labels:
        nvidia.com/gpu.present: "true"
        nvidia.com/gpu.deploy.driver: "true"
        nvidia.com/gpu.family: hopper
        nvidia.com/gpu-driver-upgrade-state: upgrade-required
        nvidia.com/gpu-driver-upgrade.skip: "true"
      annotations: {aicr/rollout: '{"step":"held"}'}
    status: {nodeInfo: {osImage: Ubuntu 24.04.3 LTS}, allocatable: {nvidia.com/gpu: "8"}}
  - apiVersion: v1
    kind: Node
    metadata:
      name: gpu-3
      labels:
        nvidia.com/gpu.present: "true"
        nvidia.com/gpu.deploy.driver: "true"
        nvidia.com/gpu.family: hopper
        nvidia.com/gpu-driver-upgrade-state: upgrade-required
        nvidia.com/gpu-driver-upgrade.skip: "true"
      annotations: {aicr/rollout: '{"step":"held"}'}
    status: {nodeInfo: {osImage: Ubuntu 24.04.3 LTS}, allocatable: {nvidia.com/gpu: "8"}}
  - apiVersion: nvidia.com/v1
    kind: ClusterPolicy
    metadata: {name: cluster-policy}
    spec:
      driver: {enabled: true, repository: nvcr.io/nvidia, image: driver, version: 595.91.07, upgradePolicy: {autoUpgrade: true}}
    status: {state: notReady, namespace: gpu-operator}
  - apiVersion: apps/v1
    kind: DaemonSet
    metadata: {name: nvidia-driver-daemonset, namespace: gpu-operator}
    spec:
      template:
        spec:
          containers: [{name: nvidia-driver-ctr, image: "nvcr.io/nvidia/driver:595.91.07-ubuntu24.04"}]
    status: {desiredNumberScheduled: 3, updatedNumberScheduled: 1, numberReady: 2}
  - apiVersion: v1
    kind: Pod
    metadata:
      name: driver-1
      namespace: gpu-operator
      ownerReferences: [{apiVersion: apps/v1, kind: DaemonSet, name: nvidia-driver-daemonset, controller: true}]
    spec: {nodeName: gpu-1, containers: [{name: nvidia-driver-ctr, image: "nvcr.io/nvidia/driver:595.91.07-ubuntu24.04"}]}
    status:
      containerStatuses:
        - {name: nvidia-driver-ctr, restartCount: 3, state: {waiting: {reason: CrashLoopBackOff}}, lastState: {terminated: {exitCode: 1}}}
  - apiVersion: aicr/v1
    kind: Log
    metadata: {name: driver-1, namespace: gpu-operator}
    container: nvidia-driver-ctr
    previous: true
    text: Could not resolve Linux kernel version
  - apiVersion: v1
    kind: Pod
    metadata:
      name: driver-2
      namespace: gpu-operator
      ownerReferences: [{apiVersion: apps/v1, kind: DaemonSet, name: nvidia-driver-daemonset, controller: true}]
    spec:
      nodeName: gpu-2
      containers: [{name: nvidia-driver-ctr, image: "nvcr.io/nvidia/driver:580.173.02-ubuntu24.04"}]
    status: {conditions: [{type: Ready, status: "True"}]}
  - apiVersion: v1
    kind: Pod
    metadata:
      name: driver-3
      namespace: gpu-operator
      ownerReferences: [{apiVersion: apps/v1, kind: DaemonSet, name: nvidia-driver-daemonset, controller: true}]
    spec: {nodeName: gpu-3, containers: [{name: nvidia-driver-ctr, image: "nvcr.io/nvidia/driver:580.173.02-ubuntu24.04"}]}
    status: {conditions: [{type: Ready, status: "True"}]}
