# Taints that go by themselves. Any other taint counts as lasting. A * stands for the rest of a key.
# leaving marks a node that is about to be deleted. guess marks a key that only looks like one of these.
transient:
  - source: k8s.io/api, core/v1/well_known_taints.go
    keys:
      - node.kubernetes.io/not-ready
      - node.kubernetes.io/unreachable
      - node.kubernetes.io/unschedulable
      - node.kubernetes.io/memory-pressure
      - node.kubernetes.io/disk-pressure
      - node.kubernetes.io/pid-pressure
      - node.kubernetes.io/network-unavailable
      - node.kubernetes.io/out-of-service
  - source: kubernetes/autoscaler, cluster-autoscaler/utils/taints/taints.go, which reserves the three prefixes
    keys:
      - node.cloudprovider.kubernetes.io/uninitialized
      - node.cloudprovider.kubernetes.io/shutdown
      - NodeWithImpairedVolumes
      - DeletionCandidateOfClusterAutoscaler
      - ignore-taint.cluster-autoscaler.kubernetes.io/*
      - startup-taint.cluster-autoscaler.kubernetes.io/*
      - status-taint.cluster-autoscaler.kubernetes.io/*
  - source: kubernetes/autoscaler, cluster-autoscaler/utils/taints/taints.go
    leaving: true
    keys: [ToBeDeletedByClusterAutoscaler, cloud.google.com/impending-node-termination]
  - source: kubernetes-sigs/karpenter, pkg/apis/v1/taints.go
    keys: [karpenter.sh/unregistered]
  - source: kubernetes-sigs/karpenter, pkg/apis/v1/taints.go; the second key is v1beta1's
    leaving: true
    keys: [karpenter.sh/disrupted, karpenter.sh/disruption]
  - source: aws/aws-node-termination-handler, pkg/node/node.go, with one key for each kind of event
    leaving: true
    keys: [aws-node-termination-handler/*]
  - source: kubernetes-sigs/cluster-api, NodeUninitializedTaint
    keys: [node.cluster.x-k8s.io/uninitialized]
  - source: AgentNotReadyNodeTaintKey in AWS's EBS and EFS drivers, and AgentNotReadyNodeTaint in cilium/cilium
    keys: [ebs.csi.aws.com/agent-not-ready, efs.csi.aws.com/agent-not-ready, node.cilium.io/agent-not-ready]
  - source: Istio's untaint controller; KnownEphemeralTaintKeyPrefixes in kubernetes-sigs/karpenter, pkg/scheduling/taints.go
    keys: [cni.istio.io/not-ready, readiness.k8s.io/*]
  - source: the name that the start-up taints of those three share
    guess: true
    keys: ["*/agent-not-ready"]
