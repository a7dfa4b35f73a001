# What shows whether a node has an NVIDIA GPU before NFD has looked at it. Patterns are shell globs.

# By node.kubernetes.io/instance-type. The first pattern that matches decides: other, then nvidia. Any other type is unknown.
# A cloud's patterns hold only for a node whose providerID starts with one of its providerIDs (kubernetes/autoscaler), or that has none,
# and only for a type of its form.
instanceTypes:
  - source: aws/karpenter-provider-aws, reference/instance-types.md; the EC2 user guide for g3, p3 and p6e
    providerIDs: ["aws://"]
    form: ["*.nano", "*.micro", "*.small", "*.medium", "*.*large", "*.metal*"]
    other: [g4ad.*, "[acdhimrtxz][1-9].*", "[acdhimrtuxz][1-9][a-z]*.*", "i[ms]4*.*", hpc*.*, u-*.*, inf*.*, trn*.*, dl*.*, f2.*, vt1.*]
    nvidia: [p3.*, p3dn.*, p4d.*, p4de.*, p5.*, p5e.*, p5en.*, p6-b200.*, p6-b300.*, p6e-gb200.*, p6e-gb300*,
      g3.*, g4dn.*, g5.*, g5g.*, g6.*, g6e.*, g6f.*, gr6.*, gr6f.*, g7.*, g7e.*]
  - source: Azure/karpenter-provider-azure, known_skus.yaml and supported-gpus.yaml
    providerIDs: ["azure://"]
    other: [Standard_ND*_MI3*, Standard_NV*as_v4, Standard_NV*_V710_*, Standard_NG*, "Standard_[ABDEFHLM]*"]
    nvidia: [Standard_NC*, Standard_ND*, Standard_NV*s_v3, Standard_NV*_A10_v5]
  - source: GoogleCloudPlatform/cluster-toolkit, pkg/config/machine_mappings.json. N1 is left unknown, as GPUs can be attached to it
    providerIDs: ["gce://"]
    form: ["*-standard-*", "*-highcpu-*", "*-highmem-*", "*gpu-*", "*-custom-*", e2-micro, e2-small, e2-medium]
    other: [e2-*, n2-*, n2d-*, n4-*, c2-*, c2d-*, c3-*, c3d-*, c4-*, c4a-*, t2a-*, t2d-*]
    nvidia: [a2-*gpu-*, a3-*gpu-*, a4-*gpu-*, a4x-*gpu-*, g2-standard-*, g4-standard-*]
  - source: oracle-quickstart/oci-hpc-oke
    providerIDs: [ocid1., "oci://"]
    other: [BM.GPU.MI*, VM.Standard*, BM.Standard*]
    nvidia: [BM.GPU*, VM.GPU*]

# The clouds and their autoscalers name the accelerator in these labels. A value that starts with nvidia shows a GPU.
# Sources: GPULabel of each provider in kubernetes/autoscaler, and Karpenter's list above.
acceleratorLabels:
  - cloud.google.com/gke-accelerator
  - k8s.amazonaws.com/accelerator
  - karpenter.k8s.aws/instance-gpu-manufacturer
  - kubernetes.azure.com/accelerator
  - accelerator

# Selectors of nodes that are no machine, and of those that run the cluster itself. aicr guesses no GPU into them.
virtual: [eks.amazonaws.com/compute-type=fargate, type=virtual-kubelet]
controlPlane: [node-role.kubernetes.io/control-plane, node-role.kubernetes.io/controlplane, node-role.kubernetes.io/master,
  node-role.kubernetes.io/etcd]
