apiVersion: aicr/v1
kind: Bundle
name: fleet
gates:
  - example.com/raw=yes:NoSchedule
components:
  - name: skyhook-operator
    aliases:
      - skyhook
    namespace: skyhook
    chart:
      repository: https://helm.ngc.nvidia.com/nvidia/skyhook
      name: skyhook-operator
      version: v0.15.1
    singleton: true
    placeholders:
      - controllerManager.selectors
      - controllerManager.tolerations
    valuesKey: values-b3b2e4d9.yaml
    scheduling:
      tolerations:
        - path: controllerManager.tolerations
          class: system
          base: []
          gateExempt: where every node is gated, the operator that lifts the gate has to run on one
      selectors:
        - path: controllerManager.selectors
          class: system
      gatePaths:
        - controllerManager.manager.env.runtimeRequiredTaint
      otherPods:
        package and interrupt pods: the operator binds them to a node; they tolerate the gate and a Skyhook's additionalTolerations
  - name: gpu-operator
    aliases:
      - gpuoperator
    namespace: gpu-operator
    chart:
      repository: https://helm.ngc.nvidia.com/nvidia
      name: gpu-operator
      version: v26.7.0
    dependsOn:
      - skyhook-operator
    singleton: true
    placeholders:
      - daemonsets.tolerations
      - driver.version
      - node-feature-discovery.gc.nodeSelector
      - node-feature-discovery.gc.tolerations
      - node-feature-discovery.master.nodeSelector
      - node-feature-discovery.master.tolerations
      - node-feature-discovery.worker.tolerations
      - operator.nodeSelector
      - operator.tolerations
    valuesKey: values-6bdf88b0.yaml
    scheduling:
      tolerations:
        - path: daemonsets.tolerations
          class: accelerated
          base:
            - nvidia.com/gpu:NoSchedule
        - path: node-feature-discovery.worker.tolerations
          class: all-nodes
          base:
            - node-role.kubernetes.io/control-plane=:NoSchedule
            - nvidia.com/gpu:NoSchedule
        - path: operator.tolerations
          class: system
          base:
            - node-role.kubernetes.io/control-plane=:NoSchedule
        - path: node-feature-discovery.master.tolerations
          class: system
          base:
            - node-role.kubernetes.io/control-plane=:NoSchedule
        - path: node-feature-discovery.gc.tolerations
          class: system
          base: []
      selectors:
        - path: operator.nodeSelector
          class: system
        - path: node-feature-discovery.master.nodeSelector
          class: system
        - path: node-feature-discovery.gc.nodeSelector
          class: system
      refused:
        - path: daemonsets.nodeSelector
          reason: the chart ignores this value; keep operands off a node with aicr install --exclude-nodes SELECTOR
      otherPods:
        validator test pods: the validator binds them to its own node, with its tolerations
  - name: agent
    aliases:
      - ag
    namespace: agent
    chart:
      repository: https://charts.example.com
      name: agent
      version: 1.0.0
    dependsOn:
      - gpu-operator
    placeholders:
      - controller.nodeSelector
      - controller.tolerations
      - node.nodeSelector
      - node.tolerations
    valuesKey: values-d4ae7fdd.yaml
    labelParameters:
      - name: watched
        default: role=serving
        uses:
          - path: settings.label
            template: $(watched.key)
    scheduling:
      tolerations:
        - path: node.tolerations
          class: accelerated
          base:
            - nvidia.com/gpu:NoSchedule
        - path: controller.tolerations
          class: system
          base: []
      selectors:
        - path: node.nodeSelector
          class: accelerated
        - path: controller.nodeSelector
          class: system
  - name: tuning
    namespace: skyhook
    dependsOn:
      - skyhook-operator
    placeholders:
      - Skyhook/tuning.spec.additionalTolerations
      - Skyhook/tuning.spec.nodeSelectors.matchLabels
    scheduling:
      tolerations:
        - path: Skyhook/tuning.spec.additionalTolerations
          class: accelerated
          base: []
          gateExempt: these pods are what hardens a gated node
      selectors:
        - path: Skyhook/tuning.spec.nodeSelectors.matchLabels
          class: accelerated
files:
  README.md: sha256:8fe3c57de6ea626aab49729f417b1ca614bb70f0d7b39f0c1642b07ca23e93e4
  agent/defaults.yaml: sha256:d48d8b011c4519a2b01b6c7652a5f33cf23c573633c967b143cf4aed9c697b56
  agent/helmrelease.yaml: sha256:5aad28b37cb5f6fd23d14c1c6cd2f3beaaf346d4dfaece3104d052e84a880c0f
  agent/source.yaml: sha256:2f5d0791193ab6c3f7d985a7f7c83aadc99bf8b947dd1d60259ce357b3c0aba9
  gpu-operator/defaults.yaml: sha256:6f453185f735908de6bca5df7ed613be6645e4260eb2967b8509fecc3fa9aea5
  gpu-operator/helmrelease.yaml: sha256:d7a937036836e9274117a5274bad2f1ff29ba9059eb736c7183cfa9025910613
  gpu-operator/source.yaml: sha256:0d80cc9931af73cf095928cd263de1a9e6c4000680372e0fd612a91799f8023e
  kustomization.yaml: sha256:db492d6c3e38619b52fa1001102ed415fbc00a73a94126e5be69a9c7a9ed2e53
  namespaces.yaml: sha256:f79689cf944eb16ade9d0fc53f2fc9390e7783a6261ffafb10c46945cbf70ef1
  skyhook-operator/defaults.yaml: sha256:79eee27d87fbdce340686e1989b9a64990429c716756008637fca27dae81b05d
  skyhook-operator/helmrelease.yaml: sha256:36eb625e985726c27e8cea033fd9ccbf71faeb0a74fb3fd1184d91128d336627
  skyhook-operator/source.yaml: sha256:7a6d0240de7d1ac6ee099f27153623942a932de20a7ce434dc4927cd2db419e7
  tuning/manifests/kustomization.yaml: sha256:bd9d8eab7dc931d9a9cfe86417f4c539051e51ae774b93a75fbf11437ecf4109
  tuning/manifests/objects.yaml: sha256:ad57db1419caa753d60426e640c78cfc0cf6cdc425dd9361e7df58c173e883c6
