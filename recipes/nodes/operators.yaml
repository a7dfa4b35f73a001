# What each GPU Operator suits. An operator that is not here is judged only as far as its values tell.
#
#   driver      the chart's driver.version; a test holds it to the charts
#   drivers     the newest driver of each branch that NVIDIA lists for it, oldest first; a fix picks from these
#   kubernetes  the oldest and the newest minor version that NVIDIA has validated
#   systems     those that NVIDIA lists: ID and VERSION_ID of os-release, where a shorter version stands for all that start with it
#
# Source: gpu-operator/platform-support.rst and life-cycle-policy.rst in NVIDIA/cloud-native-docs, at the commit beside each version.
operators:
  - version: v24.6.2 # b7fc6b83
    driver: 550.90.07
    drivers: [535.216.01, 550.127.05, 560.35.03]
    kubernetes: {oldest: "1.23", newest: "1.30"}
    systems: [ubuntu20.04, ubuntu22.04, rhel8, rhcos4]
  - version: v24.9.0 # 5a0e6ee3
    driver: 550.127.05
    drivers: [535.216.01, 550.127.05, 560.35.03, 565.57.01]
    kubernetes: {oldest: "1.24", newest: "1.31"}
    systems: [ubuntu20.04, ubuntu22.04, rhel8, rhcos4]
  - version: v25.3.4 # 9d290c7d
    driver: 580.82.07
    drivers: [535.261.03, 550.163.01, 570.172.08, 575.57.08, 580.82.07]
    kubernetes: {oldest: "1.29", newest: "1.33"}
    systems: [ubuntu20.04, ubuntu22.04, ubuntu24.04, rhel8, rhel9, rhcos4]
  - version: v25.10.1 # 3bc0befe
    driver: 580.105.08
    drivers: [535.288.01, 550.163.01, 570.211.01, 575.57.08, 580.126.16, 590.48.01]
    kubernetes: {oldest: "1.30", newest: "1.35"}
    systems: [ubuntu20.04, ubuntu22.04, ubuntu24.04, rhel8, rhel9, rhcos4]
  - version: v26.3.3 # 9e88c6ce
    driver: 580.126.20
    drivers: [535.309.01, 570.211.01, 580.173.02, 590.48.01, 595.71.05]
    kubernetes: {oldest: "1.32", newest: "1.36"}
    systems: [ubuntu22.04, ubuntu24.04, rhel8, rhel9, rhel10, rocky8, rocky9, rocky10, rhcos4]
  - version: v26.7.0 # the pages of that release. One row, Ubuntu 24.04 on bare metal, starts at Kubernetes 1.32
    driver: 595.91.07
    drivers: [535.309.01, 580.173.02, 595.91.07, 610.57.04]
    kubernetes: {oldest: "1.33", newest: "1.36"}
    systems: [ubuntu22.04, ubuntu24.04, ubuntu26.04, rhel8, rhel9, rhel10, rocky8, rocky9, rocky10, rhcos4]

# The last patch of each release, from release-notes.rst. NVIDIA supports an upgrade within a release or to the next
# (life-cycle-policy.rst).
releases: [v22.9.2, v23.3.2, v23.6.2, v23.9.2, v24.3.0, v24.6.2, v24.9.2, v25.3.4, v25.10.1, v26.3.3, v26.7.0]

# The first branch whose images pick open kernel modules by themselves where the GPU takes them (kernelModuleType in getting-started.rst).
firstBranchToPickModules: 570
# From the operator `since` on, the tag of a driver's image has only the system's major version (getOSTag). `from` limits that to
# the later versions of the system.
majorOnlyTags:
  - {system: rocky, since: v26.3.0}
  - {system: rhel, since: v26.3.0, from: "10"}
  - {system: rhel, since: v26.7.0}
  - {system: ol, since: v26.7.0}
