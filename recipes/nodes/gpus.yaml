# Which drivers run a GPU, and how a node shows which GPU it has. Patterns are shell globs, and the first row that matches decides.
#
#   families, products           nvidia.com/gpu.family and nvidia.com/gpu.product, which GFD writes once a driver works
#   instanceTypes, accelerators  an instance type that machines.yaml knows, and the values of its acceleratorLabels
#   oldestDriver, lastBranch     the drivers that run it, where that is limited
#   modules                      the only kind of kernel modules that run it, if there is one
#   guest                        it is a virtual GPU, which only the vGPU guest driver runs
#
# Sources:
#   families       getArchFamily in NVIDIA/k8s-device-plugin
#   products       from Turing on, the README of NVIDIA/open-gpu-kernel-modules; GFD writes a dash for each space
#   instanceTypes  AWS: "Install NVIDIA public drivers" in the EC2 user guide, and reference/instance-types.md in aws/karpenter-provider-aws
#                  Azure: sizes/gpu-accelerated in MicrosoftDocs/azure-compute-docs, and known_skus.yaml in Azure/karpenter-provider-azure
#                  Google: pkg/config/machine_mappings.json and the examples in GoogleCloudPlatform/cluster-toolkit
#                  Oracle: oracle-quickstart/oci-hpc-oke, and Oracle's tutorials for the shapes GPU2 and GPU3
#   accelerators   the same for Google, and the providers for AWS and GCE in kubernetes/autoscaler
#   oldestDriver   the first tag of NVIDIA/open-gpu-kernel-modules whose README lists the card; for the B200 and Hopper,
#                  platform-support.rst and release-notes.rst in NVIDIA/cloud-native-docs; for g7, the EC2 user guide.
#                  Other Blackwell cards get the branch of the B200, and may need a later one
#   lastBranch     the driver's own log ("supported through the NVIDIA 580.xx Legacy drivers"), as quoted for Pascal in
#                  NixOS/nixos-hardware#1880 and for Kepler in siderolabs/talos#8764. For Volta, doc/usage/g7-ami.md in
#                  awslabs/amazon-eks-ami, and NVIDIA's statement on Maxwell, Pascal and Volta as quoted in truenas/scale-build#895
#   modules        that README; "Open Linux Kernel Modules" in the README of driver 560.28.03; platform-support.rst for the GH200
#   guest          gpu_components.go in Azure/AgentBaker, nvidia-kmod-load.sh in awslabs/amazon-eks-ami, and Google's fractions of a G4
gpus:
  - name: vGPU
    guest: true
    # A vGPU's name ends in its memory and its series, like A10-24Q.
    products: ["*-[0-9][QC]", "*-[0-9]*[0-9][QC]", "*-[0-9][QC]-SHARED", "*-[0-9]*[0-9][QC]-SHARED"]
    instanceTypes: [g6f.*, gr6f.*, Standard_NV*_A10_v5, Standard_NC*_A10_v4, Standard_NC*_RTXPRO6000BSE_v6,
      g4-standard-6, g4-standard-12, g4-standard-24]
  - name: Kepler
    lastBranch: 470
    modules: proprietary
    families: [kepler]
    products: ["Tesla-K[248]0*"]
    accelerators: [nvidia*-k80]
  - name: Maxwell
    lastBranch: 580
    modules: proprietary
    families: [maxwell]
    products: ["Tesla-M[146]*"]
    instanceTypes: [g3.*, "Standard_NV*[0-9]s_v3"]
  - name: Pascal
    lastBranch: 580
    modules: proprietary
    families: [pascal]
    products: [Tesla-P4*, Tesla-P100*]
    instanceTypes: [VM.GPU2.*, BM.GPU2.*]
    accelerators: ["nvidia*-p4", "nvidia*-p4-*", "nvidia*-p100*"]
  - name: Volta
    lastBranch: 580
    modules: proprietary
    families: [volta]
    products: ["*V100*"]
    instanceTypes: [p3.*, p3dn.*, "Standard_NC*[0-9r]s_v3", Standard_ND40rs_v2, VM.GPU3.*, BM.GPU3.*]
    accelerators: ["nvidia*-v100"]
  - name: GH200
    oldestDriver: "520"
    modules: open
    products: ["*GH200*"]
  - name: RTX PRO 6000
    oldestDriver: 575.57.08
    modules: open
    products: ["*RTX-PRO-6000*"]
    instanceTypes: [g7e.*, g4-standard-*]
    accelerators: ["nvidia*-rtx-pro-6000*"]
  - name: RTX PRO 4500
    oldestDriver: "580.142"
    modules: open
    products: ["*RTX-PRO-4500-Blackwell-Server*"]
  - name: G7
    oldestDriver: "595"
    modules: open
    instanceTypes: [g7.*]
  - name: B200
    oldestDriver: 570.133.20
    modules: open
    products: [NVIDIA-B200*]
    instanceTypes: [p6-b200.*, a4-*gpu-*, BM.GPU.B200.*]
    accelerators: ["nvidia*-b200"]
  - name: B300 and GB300
    oldestDriver: 580.82.07
    modules: open
    products: ["*B300*"]
    instanceTypes: [p6-b300.*, p6e-gb300*, a4x-maxgpu-*, Standard_ND*_GB300_*, BM.GPU.B300*, BM.GPU.GB300*]
    accelerators: ["nvidia*-gb300"]
  - name: Blackwell
    oldestDriver: "570"
    modules: open
    families: [blackwell]
    products: ["*GB200*", "*Blackwell*"]
    instanceTypes: [p6e-gb200.*, a4x-highgpu-*, Standard_ND*_GB200_*, BM.GPU.GB200*]
    accelerators: ["nvidia*-gb200"]
  - name: Hopper
    oldestDriver: "520"
    families: [hopper]
    products: ["NVIDIA-H[128]00*"]
    instanceTypes: [p5.*, p5e.*, p5en.*, a3-*gpu-*, "Standard_N*_H[12]00_*", "BM.GPU.H[12]00.*"]
    accelerators: ["nvidia*-h[12]00*"]
  - name: Turing to Ada
    families: [turing, ampere, ada-lovelace]
    products: [Tesla-T4*, "*A100*", NVIDIA-A10*, "NVIDIA-A[34]0*", NVIDIA-L4*]
    instanceTypes: [p4d.*, p4de.*, g4dn.*, g5.*, g5g.*, g6.*, g6e.*, gr6.*, a2-*gpu-*, g2-standard-*, Standard_N*_T4_*,
      Standard_N*_A100_*, Standard_ND96asr_v4, "[BV]M.GPU.A10*", BM.GPU4.*, BM.GPU.L40S*]
    accelerators: ["nvidia*-t4*", "nvidia*-a10*", "nvidia*-l4*"]
