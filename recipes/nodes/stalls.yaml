# What keeps a driver upgrade from finishing on a node. internal/engine/upgrade finds each of them.
#   says      completes "on NODES, the driver upgrade ..."
#   choices   the ways to free the node, each with what it destroys; RULES is the part of the upgrade policy that applies
#   doubtful  the node may get through all the same, or someone wants it that way, so it is only a warning
stalls:
  - name: taint
    says: cannot start on any node, as the driver does not tolerate the taint
    choices: take the taint off; or tolerate it unless it is a gate, which restarts every driver pod
    source: NVIDIA/k8s-operator-libs, pkg/upgrade/upgrade_state.go, BuildState

  - name: transient-taint
    says: "cannot start on any node until this taint goes:"
    choices: wait for the taint to go, or delete the node if it will not come back
    source: NVIDIA/k8s-operator-libs, pkg/upgrade/upgrade_state.go, BuildState

  - name: daemonset
    says: "fails, as no eviction removes a DaemonSet's pod or a static pod that requests a GPU"
    choices: >-
      make the DaemonSet stop selecting the node, which ends its pod there; or set driver.upgradePolicy.drain.enable=true,
      which evicts every other pod of the node, and leaves this one running
    source: k8s.io/kubectl, pkg/drain/filters.go, daemonSetFilter and mirrorPodFilter

  - name: empty-dir
    says: fails, as a pod with an emptyDir cannot be evicted
    choices: >-
      let the pods end or move them yourself; or set RULES.deleteEmptyDir=true, which evicts them and deletes what is in those volumes
    source: k8s.io/kubectl, pkg/drain/filters.go, localStorageFilter

  - name: no-controller
    says: fails, as a pod without a controller cannot be evicted
    choices: let the pods end; or set RULES.force=true, which deletes them for good, since nothing makes them again
    source: k8s.io/kubectl, pkg/drain/filters.go, unreplicatedFilter

  - name: two-budgets
    says: fails, as a pod under more than one PodDisruptionBudget cannot be evicted
    choices: change the budgets' selectors so that each pod has one, which destroys nothing
    source: kubernetes/kubernetes, pkg/registry/core/pod/storage/eviction.go

  - name: budget
    says: "fails, unless this PodDisruptionBudget comes to allow more evictions than it does now:"
    choices: add replicas on other nodes; or loosen the budget, which gives up that much availability
    doubtful: true
    source: kubernetes/kubernetes, pkg/registry/core/pod/storage/eviction.go

  - name: never-completes
    says: waits for ever, as waitForCompletion selects a pod that always restarts
    choices: >-
      narrow driver.upgradePolicy.waitForCompletion.podSelector, or set its timeoutSeconds, after which a GPU pod is evicted
    source: NVIDIA/k8s-operator-libs, pkg/upgrade/pod_manager.go, ScheduleCheckOnPodCompletion

  - name: node-down
    says: cannot finish, as the node is not ready
    choices: bring the node back, or delete it
    source: NVIDIA/k8s-operator-libs, pkg/upgrade/common_manager.go, ProcessPodRestartNodes

  - name: driver-fails
    says: cannot finish, as the new driver pod keeps failing
    choices: aicr status says why; fix that and run aicr rollout resume, or go back with aicr rollout undo
    source: NVIDIA/k8s-operator-libs, pkg/upgrade/common_manager.go, ProcessPodRestartNodes

  - name: failed
    says: has failed (upgrade-failed), and the operator does not try again by itself
    choices: aicr status says why; once that is fixed, aicr rollout resume tries again
    source: NVIDIA/k8s-operator-libs, pkg/upgrade/common_manager.go, ProcessUpgradeFailedNodes

  - name: skipped
    says: "never starts, as someone has set the label nvidia.com/gpu-driver-upgrade.skip"
    choices: once whoever set the label agrees, take it off
    doubtful: true
    source: NVIDIA/k8s-operator-libs, pkg/upgrade/upgrade_inplace.go, ProcessUpgradeRequiredNodes

  - name: paused
    says: never starts, as maxUnavailable is 0
    choices: raise driver.upgradePolicy.maxUnavailable when the nodes can spare their GPUs
    doubtful: true
    source: NVIDIA/k8s-operator-libs, pkg/upgrade/common_manager.go, GetUpgradesAvailable

  - name: unavailable
    says: "never starts, as maxUnavailable is used up by nodes that are cordoned or not ready:"
    choices: >-
      uncordon those nodes or bring them back; or raise driver.upgradePolicy.maxUnavailable, which takes more GPUs out of service at once
    source: NVIDIA/k8s-operator-libs, pkg/upgrade/common_manager.go, GetUpgradesAvailable

  - name: no-slot
    says: "never starts, as each slot stays with a node that does not finish:"
    choices: >-
      free those nodes, or raise the limits in driver.upgradePolicy;
      aicr install --wait gives no slot to a node that cannot be evicted
    source: NVIDIA/k8s-operator-libs, pkg/upgrade/common_manager.go, GetUpgradesInProgress

# Signs of a pod that uses a GPU without requesting one. No upgrade evicts it, and the driver cannot unload while it has the GPU open.
# Source: NVIDIA/nvidia-container-toolkit, internal/config/image/envvars.go; NVIDIA/gpu-operator, assets/state-driver
signs:
  runtimeClasses: [nvidia, nvidia-cdi, nvidia-legacy]
  variable: NVIDIA_VISIBLE_DEVICES
  noDevices: ["", none, void]
  hostPaths: [/run/nvidia/driver, /dev/nvidia]
