# What aicr checks a way of sharing against.

# Every field of a configuration of the device plugin. It ignores any other without a word.
# Source: NVIDIA/k8s-device-plugin v0.20.0, api/config/v1.
pluginFields:
  "": [version, flags, resources, sharing, imex]
  flags: [migStrategy, failOnInitError, mpsRoot, nvidiaDriverRoot, nvidiaDevRoot, gdrcopyEnabled, gdsEnabled, mofedEnabled,
    useNodeFeatureAPI, deviceDiscoveryStrategy, plugin, gfd]
  flags.plugin: [passDeviceSpecs, deviceListStrategy, deviceIDStrategy, cdiAnnotationPrefix, nvidiaCTKPath, containerDriverRoot,
    sharedDevicesAllocationPolicy]
  flags.gfd: [oneshot, noTimestamp, sleepInterval, outputFile, machineTypeFile]
  imex: [channelIDs, required]
  sharing: [timeSlicing, mps]
  sharing.timeSlicing: &replicated [renameByDefault, failRequestsGreaterThanOne, resources]
  sharing.timeSlicing.resources: &resource [name, rename, devices, replicas]
  sharing.mps: *replicated
  sharing.mps.resources: *resource

# The sizes of each GPU's MIG devices. A row without sizes is a GPU that has no MIG. A node is matched as in gpus.yaml, and one that no
# row matches is not checked. GFD's label nvidia.com/mig.capable decides before any row does.
# Source: NVIDIA/gpu-operator v26.7.0, assets/state-mig-manager/0400_configmap.yaml, which names each GPU that has MIG.
# since is the first tag whose file has that GPU, of those from v24.6.2 on.
mig:
  - name: A100 with 40 GB
    sizes: [1g.5gb, 1g.10gb, 2g.10gb, 3g.20gb, 4g.20gb, 7g.40gb]
    products: ["*A[18]00*40GB*"]
    instanceTypes: [p4d.*]
  - name: A100 or H100 with 80 GB
    sizes: [1g.10gb, 1g.20gb, 2g.20gb, 3g.40gb, 4g.40gb, 7g.80gb]
    products: ["*[AH][18]00*80GB*"]
    instanceTypes: [p4de.*, p5.*]
  - name: A30
    sizes: [1g.6gb, 2g.12gb, 4g.24gb]
    products: [NVIDIA-A30, NVIDIA-A30-*]
  - name: H100 NVL
    sizes: [1g.12gb, 1g.24gb, 2g.24gb, 3g.47gb, 4g.47gb, 7g.94gb]
    products: ["NVIDIA-H[18]00-NVL*"]
  - name: H200
    sizes: [1g.18gb, 1g.35gb, 2g.35gb, 3g.71gb, 4g.71gb, 7g.141gb]
    products: [NVIDIA-H200*]
    instanceTypes: [p5e.*, p5en.*]
  - name: B200
    since: v25.3.0
    sizes: [1g.23gb, 1g.45gb, 2g.45gb, 3g.90gb, 4g.90gb, 7g.180gb]
    products: [NVIDIA-B200*]
    instanceTypes: [p6-b200.*]
  - name: RTX PRO 6000
    since: v25.3.4
    sizes: [1g.24gb, 2g.48gb, 4g.96gb]
    products: ["*RTX-PRO-6000-Blackwell-Server*"]
  - name: no MIG
    families: [kepler, maxwell, pascal, volta, turing, ada-lovelace]
    products: ["Tesla-[KMPTV]*", NVIDIA-A10, NVIDIA-A10-*, NVIDIA-A10G*, NVIDIA-A40*, NVIDIA-L4*]
    instanceTypes: [g3.*, p3.*, p3dn.*, g4dn.*, g5.*, g5g.*, g6.*, g6e.*, gr6.*, g2-standard-*, Standard_N*_T4_*, "[BV]M.GPU.A10.*", BM.GPU.L40S*]
    accelerators: ["nvidia*-t4*", "nvidia*-l4*", "nvidia*-v100", "nvidia*-p100*", "nvidia*-p4"]
