# The drivers that other charts of a stack need on the nodes that they run on.
#
#   oldestDriver, lastBranch  as in gpus.yaml
#   unlessOff                 switches of the chart that are on by default; turning one off lifts the limit
#   nodeSelector              the value that keeps the chart's pods to some nodes
#   instanceTypes             globs; the limit holds only on these
#   usual                     such nodes usually get the chart, so where the stack lacks it the limit is a warning
companions:
  - chart: dra-driver-nvidia-gpu
    what: the DRA driver's compute domains
    oldestDriver: 570.158.01
    unlessOff: [resources.computeDomains.enabled, featureGates.IMEXDaemonsWithDNSNames]
    nodeSelector: kubeletPlugin.nodeSelector
    source: kubernetes-sigs/dra-driver-nvidia-gpu v0.4.1, cmd/compute-domain-kubelet-plugin/main.go
  - chart: dra-driver-nvidia-gpu
    what: the DRA driver
    oldestDriver: "565"
    nodeSelector: kubeletPlugin.nodeSelector
    source: kubernetes-sigs/dra-driver-nvidia-gpu v0.4.1, docs/prerequisites.md
  - chart: aws-efa-k8s-device-plugin
    what: GPUDirect RDMA over EFA on P6e
    lastBranch: 590
    instanceTypes: [p6e-*]
    usual: true
    source: NVIDIA/aicr#2383, which measured it with 595.91.07 and cites that driver's release notes
