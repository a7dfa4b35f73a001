# Why a node has no working GPU. The first cause that matches a failing container wins. make docs lists them in the troubleshooting guide.
#
#   name        the kind of its finding
#   says        what is wrong
#   containers  those that it may be about; without this, any
#   log         patterns for a line of the container's log
#   message     patterns for what the kubelet says of the container, or of its pod in an event
#   unless      patterns for a line of the log that makes it doubtful, so that it does not match
#   passing     patterns for a message with which it is progress for 10 minutes
#   after       a pattern for the line that starts each attempt, in the log of a container that makes many; only the last counts
#   quote       patterns for the line to quote, of a cause that the objects show
#   hostDriver  it is only for a node without a driver pod
#   shownBy     its evidence in words; one without log or message is found in the objects, by its name
#   patience    it may pass by itself, and is progress until it has lasted this long or the container has restarted three times
#   fix.advice    WHERE stands for the place where that cluster's values are set
#   fix.withAicr  the advice for a cluster that aicr installed, if that differs
#   fix.set       a value of the chart's that cures it, as PATH=VALUE
#   fix.onNode    the command that shows more, on the node
causes:
  - name: node-down
    says: the node is not ready
    shownBy: its Ready condition
    patience: 10m
    source: k8s.io/api, core/v1, NodeReady
    fix: {advice: "bring its kubelet back, or delete the node"}

  - name: not-discovered
    says: NFD has not labelled the node
    shownBy: a GPU instance type or taint, and no label of NFD's
    patience: 10m
    source: NVIDIA/gpu-operator v26.7.0, controllers/state_manager.go, gpuNodeLabels
    fix: {advice: "see that NFD's master runs, and that its worker tolerates the node's taints; the chart brings both with nfd.enabled"}

  - name: not-labelled
    says: NFD has looked at the node, and gave it none of the labels by which the operator knows a GPU
    shownBy: NFD's labels, without pci-10de.present, pci-0300_10de.present or pci-0302_10de.present
    patience: 2m
    source: NVIDIA/gpu-operator v26.7.0, controllers/state_manager.go, gpuNodeLabels
    fix:
      advice: if the node has a GPU, set sources.pci.deviceLabelFields to [vendor] in the configuration of NFD's worker
      onNode: grep -l 0x10de /sys/bus/pci/devices/*/vendor

  - name: no-deploy-labels
    says: the operator has not labelled the node
    shownBy: NFD's label, and no nvidia.com/gpu.present
    patience: 5m
    source: NVIDIA/gpu-operator v26.7.0, controllers/state_manager.go
    fix: {advice: "see that the operator's pod runs, and read its log"}

  - name: left-paused
    says: an operand was paused for a change, and nothing has resumed it
    shownBy: a deploy label with the value paused-for-…, while the driver is ready
    patience: 10m
    source: NVIDIA/k8s-driver-manager bd62ca7d, cmd/driver-manager/main.go, pausedStr
    fix: {advice: "if no driver or MIG change is under way there, give the labels their earlier values"}

  - name: no-driver
    says: no NVIDIADriver selects the node, and it has no driver of its own
    shownBy: the NVIDIADrivers' node selectors
    patience: 2m
    source: NVIDIA/gpu-operator v26.7.0, api/nvidia/v1alpha1/nvidiadriver_types.go
    fix: {advice: "give the node the labels that one of them selects, or add an NVIDIADriver for it"}

  - name: two-drivers
    says: several NVIDIADrivers select the node, so it gets none
    shownBy: the NVIDIADrivers' node selectors
    source: NVIDIA/gpu-operator v26.7.0, internal/validator/validator.go
    fix: {advice: "tell pools apart by the values of one label, like pool=a and pool=b"}

  - name: blocked
    says: a taint keeps the stack's pods off
    shownBy: a lasting taint that the DaemonSet does not tolerate
    source: NVIDIA/cloud-native-docs 52dcb7b8, gpu-operator/troubleshooting.rst
    fix: {advice: "remove the taint, or tolerate that key alone WHERE: in daemonsets.tolerations, which restarts every driver, and for NFD's worker"}

  - name: no-pod
    says: a pod is missing
    shownBy: a DaemonSet that selects the node and has no pod there, or no DaemonSet for an operand that is on
    patience: 5m
    source: NVIDIA/cloud-native-docs 52dcb7b8, gpu-operator/troubleshooting.rst
    fix: {advice: read the operator's log and the events in its namespace}

  - name: pod-not-deleted
    says: a pod does not finish terminating
    shownBy: its deletionTimestamp
    patience: 10m
    source: k8s.io/apimachinery, meta/v1, ObjectMeta
    fix: {advice: "the node's kubelet says why, unless the pod has a finalizer", onNode: journalctl -u kubelet -n 50 --no-pager}

  - name: no-such-image
    says: the registry does not have the image
    shownBy: ErrImagePull or ImagePullBackOff, with "not found" or "manifest unknown"
    message: ['^(ErrImagePull|ImagePullBackOff).*(not found|NotFound|manifest unknown|no match for platform)', '^InvalidImageName']
    source: kubernetes/kubernetes, pkg/kubelet/images/types.go
    fix: {advice: "set a version WHERE that has an image for this node; a driver's tag ends in the system, and a precompiled one's has the kernel"}

  - name: image-not-pulled
    says: the kubelet cannot pull the image
    shownBy: any other ErrImagePull or ImagePullBackOff
    message: ['^(ErrImagePull|ImagePullBackOff|ErrImageNeverPull)']
    passing: ['(?i)QPS exceeded|timeout|timed out|deadline exceeded|context canceled|too ?many ?requests|connection reset|EOF|status\D*50\d']
    patience: 1m
    source: kubernetes/kubernetes, pkg/kubelet/images/types.go
    fix: {advice: "see that the tag exists, that the node reaches the registry, and that imagePullSecrets is set WHERE if it needs a login"}

  - name: operator-out-of-memory
    says: the operator runs out of memory, so it labels no node and moves no upgrade on
    containers: [gpu-operator]
    shownBy: OOMKilled, from about 300 nodes at the chart's limit
    message: ['^OOMKilled']
    source: NVIDIA/cloud-native-docs 52dcb7b8, gpu-operator/troubleshooting.rst
    fix: {advice: raise operator.resources.limits.memory WHERE, set: operator.resources.limits.memory=1400Mi}

  - name: out-of-memory
    says: a container runs out of memory
    shownBy: OOMKilled
    message: ['^OOMKilled']
    patience: 10m
    source: k8s.io/api, core/v1, ContainerStateTerminated
    fix: {advice: "raise that operand's resources.limits.memory WHERE, or free memory on the node"}

  - name: module-in-use
    says: something still uses the GPU, so the old driver cannot be unloaded
    containers: [k8s-driver-manager, nvidia-driver-ctr]
    log: ['Could not unload NVIDIA driver kernel modules, driver is in use', 'failed to unload driver: resource temporarily unavailable']
    # The driver's container also says so on its way out, after it has failed for another reason.
    unless: ['Installing NVIDIA driver', 'Caught signal']
    patience: 2m
    source: NVIDIA/k8s-driver-manager bd62ca7d, cmd/driver-manager/main.go; NVIDIA/gpu-driver-container 06a208c, nvidia-driver
    fix:
      advice: stop the process that holds it, which may be a pod that uses a GPU without requesting one
      withAicr: stop the process that holds it; if that is a DaemonSet's, aicr install --gpu-client has the operator pause it
      onNode: 'for p in $(find /proc/[0-9]*/fd -lname "*/dev/nvidia*" 2>/dev/null | cut -d/ -f3 | sort -u); do echo $p $(cat /proc/$p/comm); done'

  - name: claims-held
    says: pods still hold GPU claims, so the driver cannot be replaced
    containers: [k8s-driver-manager]
    log: ['pod\(s\) still hold GPU resource claims']
    patience: 2m
    source: NVIDIA/k8s-driver-manager bd62ca7d, cmd/driver-manager/main.go
    fix: {advice: end the pods that the line names}

  - name: nouveau
    says: the nouveau driver holds the GPU
    containers: [k8s-driver-manager, nvidia-driver-ctr]
    log: ['failed to unload nouveau driver', 'Failed to unload nouveau driver', 'ERROR: The Nouveau kernel driver is currently in use']
    source: NVIDIA/k8s-driver-manager bd62ca7d, cmd/driver-manager/main.go; NVIDIA/cloud-native-docs 52dcb7b8, troubleshooting.rst
    fix: {advice: "put blacklist nouveau in a file in the node's /etc/modprobe.d, rebuild its initramfs, and reboot it"}

  - name: waiting-for-mofed
    says: RDMA is on, and the driver waits for a MOFED that is not installed
    containers: [k8s-driver-manager]
    log: ['Waiting for MOFED to be installed']
    unless: ['(?i)level=(error|fatal)']
    patience: 25m
    source: NVIDIA/k8s-driver-manager bd62ca7d, cmd/driver-manager/main.go
    fix: {advice: "install MOFED with the Network Operator or on the host, or turn driver.rdma.enabled off WHERE"}

  - name: secure-boot
    says: the kernel takes only signed modules, as under Secure Boot, and the driver's are not
    containers: [nvidia-driver-ctr]
    log: ['Loading of unsigned module is rejected', 'Loading of module with unavailable key is rejected',
      'nvidia.*Key was rejected by service', 'Kernel module load error: Key was rejected by service',
      'was not signed by a key that is trusted by the kernel']
    source: Linux, kernel/module/signing.c; nvidia-installer, as NVIDIA/gpu-operator's bug reports show it
    fix: {advice: "turn Secure Boot off, use signed modules with driver.usePrecompiled WHERE, or install the driver on the host"}

  - name: driver-does-not-compile
    says: the driver does not compile against the node's kernel
    containers: [nvidia-driver-ctr, openshift-driver-toolkit-ctr]
    shownBy: an error of the compiler's in the log of nvidia-driver-ctr; `the compiler differs` alone is harmless
    log: ['\.[ch]:\d+:\d+: (fatal )?error: ', 'ERROR: modpost: ', 'cc(-\d+)?: error: unrecognized command.line option']
    unless: ['Killed signal terminated program', 'No space left on device']
    source: the errors of gcc and modpost, which NVIDIA/gpu-driver-container 06a208c prints from nvidia-installer's log
    fix:
      advice: set a newer driver.version WHERE, or a precompiled driver, or go back to the earlier kernel
      withAicr: give these nodes a newer driver with aicr install --driver SELECTOR:VERSION, or go back to the earlier kernel

  - name: packages-unreachable
    says: the driver's container cannot reach its package repositories
    containers: [nvidia-driver-ctr]
    log: ['Failed to update package cache', 'failed to reach RHEL package repositories', 'failed to update the dnf metadata cache',
      '^E: Failed to fetch .*(Temporary failure resolving|Could not (resolve|connect)|Unable to connect|Connection (failed|timed out))']
    patience: 2m
    source: NVIDIA/gpu-driver-container 06a208c, ubuntu24.04/nvidia-driver and rhel9/nvidia-driver
    fix: {advice: "let the node reach them, or set a mirror in driver.repoConfig or a proxy in driver.env WHERE"}

  - name: no-kernel-headers
    says: the package repositories have no headers for the node's kernel
    containers: [nvidia-driver-ctr]
    log: ['Could not resolve Linux kernel version', 'Unable to find a match: kernel-(headers|devel)']
    # apt only warns of a repository that it cannot reach, and then finds no package either.
    unless: ['Failed to fetch', 'Some index files failed to download', 'Failed to download metadata']
    source: NVIDIA/gpu-driver-container 06a208c, ubuntu24.04/nvidia-driver and rhel9/nvidia-driver
    fix: {advice: "boot a kernel whose headers they have, or set a repository that has these in driver.repoConfig WHERE"}

  - name: no-host-driver
    says: the operator installs no driver here, and the validator finds none on the host
    containers: [driver-validation]
    hostDriver: true
    log: ['failed to validate the driver, retrying']
    patience: 10m
    source: NVIDIA/gpu-operator v26.7.0, cmd/nvidia-validator/main.go
    fix: {advice: "install the driver on the node, or if it is in a folder of its own set hostPaths.driverInstallDir WHERE", onNode: nvidia-smi}

  - name: containerd-elsewhere
    says: the toolkit cannot configure containerd at the socket and the file that it was given
    containers: [nvidia-container-toolkit-ctr]
    log: ['unable to restart containerd', 'unable to dial: .*containerd', 'unable to dial', 'unable to load config']
    unless: ['unable to (restart|signal|setup) (docker|crio|cri-o)']
    patience: 2m
    source: NVIDIA/nvidia-container-toolkit d34b3046, cmd/nvidia-ctk-installer/container/runtime/containerd
    fix:
      advice: set CONTAINERD_SOCKET and CONTAINERD_CONFIG in toolkit.env WHERE; aicr platform lists the distributions that need them
      withAicr: name the distribution with aicr install --platform NAME; aicr platform lists them

  - name: no-runtime
    says: the container runtime has no handler called nvidia, although nothing is left to add one
    shownBy: the event `no runtime for "nvidia" is configured`, once the toolkit is ready or where there is none
    message: ['no runtime for "nvidia[\w-]*" is configured']
    patience: 2m
    source: containerd/containerd, internal/cri/config/config.go; NVIDIA/cloud-native-docs 52dcb7b8, troubleshooting.rst
    fix:
      advice: set CONTAINERD_CONFIG in toolkit.env WHERE to the file that containerd reads, or without the toolkit add the handler there
      withAicr: name the distribution with aicr install --platform NAME; aicr platform lists them

  - name: fabric-manager
    says: the GPUs' NVSwitch fabric is not set up, which is Fabric Manager's job
    containers: [cuda-validation]
    log: ['system not yet initialized']
    patience: 5m
    source: NVIDIA/cloud-native-docs 52dcb7b8, gpu-operator/troubleshooting.rst
    fix:
      advice: run a Fabric Manager of exactly the driver's version
      onNode: tail -n 30 /var/log/fabricmanager.log /run/nvidia/driver/var/log/fabricmanager.log

  - name: no-mig-profile
    says: the node's label nvidia.com/mig.config names a profile that does not exist
    containers: [nvidia-mig-manager]
    log: ['selected mig-config not present']
    after: Updating to MIG config
    source: NVIDIA/mig-parted bd7160f4, cmd/nvidia-mig-parted/assert/assert.go
    fix:
      advice: set that label to a profile that the MIG manager has for this GPU, like all-disabled
      withAicr: give the pool a profile that the MIG manager has for this GPU, with aicr install --share SELECTOR:mig=PROFILE

  - name: mig-gpu-in-use
    says: the MIG manager could not apply the node's profile, as something uses a GPU
    containers: [nvidia-mig-manager]
    log: ['(?i)in use by another client', 'ERROR_IN_USE']
    after: Updating to MIG config
    source: NVIDIA/mig-parted v0.15.0, pkg/mig/config/config.go; NVML's words as NVIDIA/DCGM's bug reports show them
    fix: {advice: "end the pods that use the node's GPUs, and then delete its nvidia-mig-manager pod, which makes it try again"}

  - name: mig-failed
    says: the MIG manager could not apply the node's profile
    shownBy: nvidia.com/mig.config.state=failed, or pending for too long
    patience: 20m
    source: NVIDIA/mig-parted bd7160f4, pkg/mig/reconfigure/reconfigure.go
    fix: {advice: "with no workload on the GPUs, set a profile that they have, or delete the node's nvidia-mig-manager pod to try this one again"}

  - name: mig-strategy
    says: the node has MIG devices of several sizes, and the strategy single takes only one
    containers: [nvidia-device-plugin, gpu-feature-discovery]
    log: ['more than one MIG device type']
    source: NVIDIA/k8s-device-plugin 1b826acc6, internal/rm/device_map.go
    fix: {advice: "use a profile with one size, or set mig.strategy to mixed WHERE, under which pods ask for nvidia.com/mig-… on every MIG node"}

  - name: no-plugin-config
    says: the device plugin's ConfigMap lacks the key that the node's label nvidia.com/device-plugin.config or the default names
    containers: [config-manager-init, config-manager]
    log: ['specified config .*does not exist']
    patience: 5m
    source: NVIDIA/k8s-device-plugin v0.20.0, cmd/config-manager/main.go, updateConfigName
    fix: {advice: "add that key to the ConfigMap, or name one that it has"}

  - name: no-config-map
    says: a pod mounts a ConfigMap that does not exist
    shownBy: the event FailedMount, with `configmap "NAME" not found`
    message: ['MountVolume\.SetUp failed .*configmap "[^"]+" not found']
    patience: 2m
    source: kubernetes/kubernetes, pkg/volume/configmap/configmap.go
    fix: {advice: "create it in the operator's namespace, or name another WHERE"}

  - name: dra-driver-root
    says: the DRA driver finds no GPU driver where it looks
    containers: [init-container]
    log: ['Has the NVIDIA GPU driver been set up\?']
    patience: 10m
    source: kubernetes-sigs/dra-driver-nvidia-gpu v0.4.1, hack/kubelet-plugin-prestart.sh
    fix: {advice: "set its chart's nvidiaDriverRoot to /run/nvidia/driver for the operator's driver, or to / for the host's"}

  - name: unhealthy-gpu
    says: the device plugin has marked a GPU unhealthy, and never takes that back
    shownBy: fewer GPUs allocatable than the node's capacity, and XidCriticalError in the plugin's log
    source: NVIDIA/k8s-device-plugin 1b826acc6, internal/rm/health.go and internal/plugin/server.go
    quote: ['XidCriticalError: Xid=', 'device marked unhealthy']
    fix: {advice: "drain and reboot the node, and if the same Xid comes back have the GPU replaced", onNode: dmesg | grep -i xid}

  - name: no-allocatable-gpu
    says: the node offers no GPU to the scheduler
    shownBy: no nvidia.com resource and no ResourceSlice, while the plugin is ready or turned off
    patience: 2m
    source: NVIDIA/k8s-device-plugin 1b826acc6, cmd/nvidia-device-plugin/main.go
    fix: {advice: "see that a device plugin or a DRA driver runs there, and that the driver finds the GPUs", onNode: dmesg | grep -i nvrm}

  - name: not-shared
    says: the device plugin does not offer as many GPUs as its configuration makes of the node's
    shownBy: an allocatable nvidia.com/gpu that is another multiple of GFD's count than the configuration's replicas
    patience: 10m
    source: NVIDIA/k8s-device-plugin v0.20.0, cmd/config-manager/main.go, which acts on a changed label and not on a changed key
    fix: {advice: "delete the node's device plugin pod, so that it reads its configuration again; running workloads stay"}

  - name: missing-gpu
    says: the node has fewer GPUs than most that are like it
    shownBy: the capacity of nodes with one instance type, GPU and way of sharing; a warning where the type does not fix the number
    source: NVIDIA/cloud-native-docs 52dcb7b8, gpu-operator/troubleshooting.rst
    fix: {advice: "drain and reboot the node, and if the GPU stays away have it replaced", onNode: dmesg | grep -i -e xid -e nvrm}

  - name: eviction-empty-dir
    says: "the driver upgrade failed: a pod has an emptyDir, and cannot be evicted"
    shownBy: upgrade-failed, and a GPU pod with an emptyDir while deleteEmptyDir is off
    source: NVIDIA/k8s-operator-libs, pkg/upgrade/pod_manager.go; k8s.io/kubectl, pkg/drain/filters.go
    fix: {advice: "the operator never tries again by itself; once the pod has ended or moved, resume the upgrade"}

  - name: eviction-no-controller
    says: "the driver upgrade failed: a pod has no controller, and cannot be evicted"
    shownBy: upgrade-failed, and a GPU pod without a controller while force is off
    source: NVIDIA/k8s-operator-libs, pkg/upgrade/pod_manager.go; k8s.io/kubectl, pkg/drain/filters.go
    fix: {advice: "the operator never tries again by itself; once the pod has ended, resume the upgrade"}

  - name: eviction-daemonset
    says: "the driver upgrade failed: a DaemonSet's pod requests a GPU, and cannot be evicted"
    shownBy: upgrade-failed, and such a pod
    source: NVIDIA/k8s-operator-libs, pkg/upgrade/pod_manager.go; k8s.io/kubectl, pkg/drain/filters.go
    fix: {advice: "the operator never tries again by itself; once that DaemonSet no longer selects the node, resume the upgrade"}

  - name: eviction-budget
    says: "the driver upgrade failed: a PodDisruptionBudget lets no pod be evicted"
    shownBy: upgrade-failed, and a GPU pod under a budget that allows no disruption
    source: NVIDIA/k8s-operator-libs, pkg/upgrade/pod_manager.go
    fix: {advice: "the operator never tries again by itself; once the budget allows a disruption, resume the upgrade"}

  - name: stale-driver-pod
    says: "the driver upgrade failed, and the failing pod keeps a driver that is no longer wanted"
    shownBy: upgrade-failed, and a failing driver pod that differs from its DaemonSet
    source: NVIDIA/k8s-operator-libs, pkg/upgrade/common_manager.go, ProcessUpgradeFailedNodes
    fix: {advice: "the operator does not replace the pod of a failed node, so resume the upgrade"}

  - name: upgrade-failed
    says: the driver upgrade failed, and nothing is seen to be in its way now
    shownBy: upgrade-failed, with the operator's last warning about the node if there still is one
    source: NVIDIA/k8s-operator-libs, pkg/upgrade/common_manager.go, ProcessUpgradeFailedNodes
    fix: {advice: "the operator never tries an eviction again by itself, so resume the upgrade"}

  - name: upgrade-stalled
    says: the driver upgrade has not moved on
    shownBy: nodes in upgrade-required, while none is in progress or failed and the policy is not paused
    patience: 10m
    source: NVIDIA/k8s-operator-libs, pkg/upgrade/common_manager.go, GetUpgradesAvailable
    fix: {advice: "cordoned and NotReady nodes count against maxUnavailable; if those are few, the operator's log says why"}

  - name: unknown
    says: the cause is unknown
    shownBy: a container that has restarted three times or has taken too long, and matches nothing above; the end of its log is quoted
    source: none, as it is the lack of a match
    fix: {advice: look for the reason in the whole log or in the pod's events}
