# Each path here is proven against its chart by `aicr recipe lint`. docs/reference/formats.md describes the fields.
# A path under both classes belongs to a pod for all nodes.
apiVersion: aicr/v1
kind: ComponentRegistry

x-tolerations:
  - &gpu nvidia.com/gpu:NoSchedule
  - &control-plane node-role.kubernetes.io/control-plane=:NoSchedule
  - &master node-role.kubernetes.io/master=:NoSchedule
  - &any-control-plane node-role.kubernetes.io/control-plane:NoSchedule
  - &any-master node-role.kubernetes.io/master:NoSchedule
  - &critical {key: CriticalAddonsOnly, operator: Exists}
  - &drain {operator: Exists, effect: NoExecute, tolerationSeconds: 300}
  - &gpu-value {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
  - &control-plane-value {key: node-role.kubernetes.io/control-plane, operator: Exists, effect: NoSchedule}

objects:
  - kind: Skyhook
    class: accelerated
    tolerationPath: spec.additionalTolerations
    nodeSelectorPath: spec.nodeSelectors.matchLabels
    workloadSelectorPath: spec.podNonInterruptLabels.matchLabels
    gateExempt: these pods are what hardens a gated node
  - kind: NicClusterPolicy
    class: accelerated
    tolerationPath: spec.tolerations
    fixed: [*gpu]
  - kind: NVIDIADriver # its selector names a pool of nodes, so the site's stays out of it
    class: accelerated
    tolerationPath: spec.tolerations
    fixed: [*gpu]

components:
  - name: skyhook-operator
    valueOverrideKeys: [skyhook]
    helm:
      defaultRepository: https://helm.ngc.nvidia.com/nvidia/skyhook
      defaultChart: skyhook-operator
      defaultVersion: v0.15.1
      defaultNamespace: skyhook
      provenVersions: [v0.15.1]
    singleton: true
    hostAccess: true # for the package pods that it starts
    nodeScheduling:
      nodeCountPaths: [estimatedNodeCount]
      system:
        tolerationPaths: [controllerManager.tolerations]
        nodeSelectorPaths: [controllerManager.selectors]
      accelerated:
        taintStrPaths: [controllerManager.manager.env.runtimeRequiredTaint]
      baseTolerations:
        controllerManager.tolerations: []
      gateExempt:
        controllerManager.tolerations: where every node is gated, the operator that lifts the gate has to run on one
      otherPods:
        package and interrupt pods: the operator binds them to a node; they tolerate the gate and a Skyhook's additionalTolerations
    images:
      paths:
        controllerManager.manager.image.repository: nvcr.io/nvidia/skyhook/operator
        controllerManager.manager.agent.repository: nvcr.io/nvidia/skyhook/agent
        controllerManager.manager.env.pauseImage: registry.k8s.io/pause:3.10
        controllerManager.kubeRbacProxy.image.repository: quay.io/brancz/kube-rbac-proxy
        webhook.removalImage: bitnami/kubectl
      pullSecrets:
        imagePullSecret: name
      noPullSecret:
        Job/skyhook-operator-skyhook-cleanup: &uninstall-hook it runs only on uninstall; before that, add the Secret to the imagePullSecrets of its service account
        Job/skyhook-operator-webhook-cleanup: *uninstall-hook

  - name: gpu-operator
    valueOverrideKeys: [gpuoperator]
    helm:
      defaultRepository: https://helm.ngc.nvidia.com/nvidia
      defaultChart: gpu-operator
      defaultVersion: v26.7.0
      defaultNamespace: gpu-operator
      provenVersions: [v24.6.2, v24.9.0, v25.10.1, v26.3.3, v26.7.0]
      timeout: 20m
      # The ClusterPolicy is not ready for as long as drivers roll.
      disableWait: true
      # Each release adds ClusterPolicy fields that the CRD in the cluster does not have yet.
      disableOpenAPIValidation: true
    singleton: true
    hostAccess: true
    criticalPriority: true
    nodeScheduling:
      accelerated:
        tolerationPaths:
          - daemonsets.tolerations
          - node-feature-discovery.worker.tolerations
      system:
        tolerationPaths:
          - operator.tolerations
          - node-feature-discovery.master.tolerations
          - node-feature-discovery.gc.tolerations
          - node-feature-discovery.worker.tolerations
        nodeSelectorPaths:
          - operator.nodeSelector
          - node-feature-discovery.master.nodeSelector
          - node-feature-discovery.gc.nodeSelector
      baseTolerations:
        daemonsets.tolerations: [*gpu]
        operator.tolerations: [*control-plane]
        node-feature-discovery.master.tolerations: [*control-plane]
        node-feature-discovery.gc.tolerations: []
        node-feature-discovery.worker.tolerations: [*control-plane, *gpu]
      byVersion:
        - versions: "<26.3.0"
          baseTolerations:
            operator.tolerations: [*master, *control-plane]
            node-feature-discovery.worker.tolerations: [*master, *control-plane, *gpu]
        - versions: "<25.10.0"
          baseTolerations:
            node-feature-discovery.master.tolerations: [*master, *control-plane]
      switches:
        - {paths: node-feature-discovery, value: nfd.enabled, default: true}
      refused:
        - path: daemonsets.nodeSelector
          reason: the chart ignores this value; keep operands off a node with aicr install --exclude-nodes SELECTOR
      otherPods:
        validator test pods: the validator binds them to its own node, with its tolerations
    images:
      paths:
        operator.repository: nvcr.io/nvidia
        validator.repository: nvcr.io/nvidia
        driver.repository: nvcr.io/nvidia
        driver.manager.repository: nvcr.io/nvidia/cloud-native
        gds.repository: nvcr.io/nvidia/cloud-native
        gdrcopy.repository: nvcr.io/nvidia/cloud-native
        toolkit.repository: nvcr.io/nvidia/k8s
        devicePlugin.repository: nvcr.io/nvidia
        gfd.repository: nvcr.io/nvidia
        dcgm.repository: nvcr.io/nvidia/cloud-native
        dcgmExporter.repository: nvcr.io/nvidia/k8s
        migManager.repository: nvcr.io/nvidia/cloud-native
        nodeStatusExporter.repository: nvcr.io/nvidia
        draDriver.repository: nvcr.io/nvidia
        vgpuManager.repository: ""
        vgpuManager.driverManager.repository: nvcr.io/nvidia/cloud-native
        vgpuDeviceManager.repository: nvcr.io/nvidia/cloud-native
        vfioManager.repository: nvcr.io/nvidia/cloud-native
        vfioManager.driverManager.repository: nvcr.io/nvidia/cloud-native
        sandboxDevicePlugin.repository: nvcr.io/nvidia
        kataSandboxDevicePlugin.repository: nvcr.io/nvidia/cloud-native
        ccManager.repository: nvcr.io/nvidia/cloud-native
        node-feature-discovery.image.repository: registry.k8s.io/nfd/node-feature-discovery
      pullSecrets:
        operator.imagePullSecrets: names
        validator.imagePullSecrets: names
        # gds and gdrcopy run in this pod. With a list of gdrcopy's own beside it, the operator makes no pod for an NVIDIADriver.
        driver.imagePullSecrets: names
        toolkit.imagePullSecrets: names
        devicePlugin.imagePullSecrets: names
        gfd.imagePullSecrets: names
        dcgm.imagePullSecrets: names
        dcgmExporter.imagePullSecrets: names
        migManager.imagePullSecrets: names
        nodeStatusExporter.imagePullSecrets: names
        draDriver.imagePullSecrets: names
        vgpuManager.imagePullSecrets: names
        vgpuDeviceManager.imagePullSecrets: names
        vfioManager.imagePullSecrets: names
        sandboxDevicePlugin.imagePullSecrets: names
        kataSandboxDevicePlugin.imagePullSecrets: names
        ccManager.imagePullSecrets: names
        node-feature-discovery.imagePullSecrets: objects
      byVersion:
        - versions: "<26.7.0"
          without: [draDriver.repository, draDriver.imagePullSecrets]
        - versions: "<26.3.0"
          paths:
            operator.initContainer.repository: nvcr.io/nvidia
            vfioManager.repository: nvcr.io/nvidia
            kataManager.repository: nvcr.io/nvidia/cloud-native
          pullSecrets:
            kataManager.imagePullSecrets: names
          without: [kataSandboxDevicePlugin.repository, kataSandboxDevicePlugin.imagePullSecrets]
        - versions: "<25.10.0"
          paths:
            validator.repository: nvcr.io/nvidia/cloud-native
            nodeStatusExporter.repository: nvcr.io/nvidia/cloud-native

  - name: node-feature-discovery
    valueOverrideKeys: [nfd]
    helm:
      defaultRepository: oci://registry.k8s.io/nfd/charts
      defaultChart: node-feature-discovery
      defaultVersion: 0.19.0
      defaultNamespace: node-feature-discovery
      provenVersions: [0.19.0]
    singleton: true
    hostAccess: true
    values:
      worker:
        # The chart's worker tolerates nothing, and so would never label a tainted GPU node.
        tolerations: [*gpu-value]
    nodeScheduling:
      accelerated:
        tolerationPaths: [worker.tolerations]
      system:
        tolerationPaths: [master.tolerations, gc.tolerations, worker.tolerations]
        nodeSelectorPaths: [master.nodeSelector, gc.nodeSelector]
      baseTolerations:
        master.tolerations: [*control-plane]
        gc.tolerations: []
        worker.tolerations: []
    images:
      paths:
        image.repository: registry.k8s.io/nfd/node-feature-discovery
      pullSecrets:
        imagePullSecrets: objects

  - name: dra-driver-nvidia-gpu
    valueOverrideKeys: [nvidia-dra-driver-gpu, dradriver]
    helm:
      defaultRepository: oci://registry.k8s.io/dra-driver-nvidia/charts
      defaultChart: dra-driver-nvidia-gpu
      defaultVersion: 0.4.1
      defaultNamespace: dra-driver-nvidia-gpu
      provenVersions: [0.4.1]
      timeout: 20m
      # The kubelet plugin is not ready until the driver is loaded on its node.
      disableWait: true
    singleton: true
    hostAccess: true
    criticalPriority: true
    values:
      # Where the GPU Operator puts the driver.
      nvidiaDriverRoot: /run/nvidia/driver
      # The device plugin hands out GPUs, unless a recipe turns it off and this on.
      resources: {gpus: {enabled: false}}
    nodeScheduling:
      accelerated:
        tolerationPaths: [kubeletPlugin.tolerations]
        nodeSelectorPaths: [kubeletPlugin.nodeSelector]
      system:
        tolerationPaths: [controller.tolerations, webhook.tolerations]
        nodeSelectorPaths: [controller.nodeSelector, webhook.nodeSelector]
      baseTolerations:
        kubeletPlugin.tolerations: [*gpu]
        controller.tolerations: [*any-control-plane, *any-master, *critical]
        webhook.tolerations: [*critical]
      switches:
        - {paths: webhook, value: webhook.enabled, default: false}
      otherPods:
        ComputeDomain daemons: the driver starts them for a workload; they tolerate every taint, the gate too, and no value changes that
        MPS control daemons: the driver binds one to the node of a claim
    images:
      paths:
        image.repository: registry.k8s.io/dra-driver-nvidia/dra-driver-nvidia-gpu
      pullSecrets:
        imagePullSecrets: objects

  - name: network-operator
    valueOverrideKeys: [networkoperator]
    helm:
      defaultRepository: https://helm.ngc.nvidia.com/nvidia
      defaultChart: network-operator
      defaultVersion: 26.4.1
      defaultNamespace: nvidia-network-operator
      provenVersions: [26.4.1]
    singleton: true
    hostAccess: true
    criticalPriority: true # for the DaemonSets that it starts
    nodeScheduling:
      accelerated:
        tolerationPaths: [node-feature-discovery.worker.tolerations]
      system:
        tolerationPaths:
          - operator.tolerations
          - node-feature-discovery.master.tolerations
          - node-feature-discovery.gc.tolerations
          - node-feature-discovery.worker.tolerations
        nodeSelectorPaths:
          - operator.nodeSelector
          - node-feature-discovery.master.nodeSelector
          - node-feature-discovery.gc.nodeSelector
      baseTolerations:
        operator.tolerations: [*master, *control-plane]
        node-feature-discovery.master.tolerations: [*control-plane]
        node-feature-discovery.gc.tolerations: []
        node-feature-discovery.worker.tolerations: [*any-master, *any-control-plane, *gpu]
      switches:
        - {paths: node-feature-discovery, value: nfd.enabled, default: true}
    images:
      paths:
        operator.repository: nvcr.io/nvidia/cloud-native
        operator.ofedDriver.initContainer.repository: nvcr.io/nvidia/mellanox
        node-feature-discovery.image.repository: nvcr.io/nvidia/mellanox/node-feature-discovery
      pullSecrets:
        imagePullSecrets: names
        node-feature-discovery.imagePullSecrets: objects

  - name: cert-manager
    valueOverrideKeys: [certmanager]
    helm:
      defaultRepository: https://charts.jetstack.io
      defaultChart: cert-manager
      defaultVersion: v1.21.1
      defaultNamespace: cert-manager
      provenVersions: [v1.21.1]
    singleton: true
    values:
      crds: {enabled: true}
    nodeScheduling:
      system:
        tolerationPaths: [tolerations, webhook.tolerations, cainjector.tolerations, startupapicheck.tolerations]
        nodeSelectorPaths: [nodeSelector, webhook.nodeSelector, cainjector.nodeSelector, startupapicheck.nodeSelector]
      baseTolerations:
        tolerations: []
        webhook.tolerations: []
        cainjector.tolerations: []
        startupapicheck.tolerations: []
      switches:
        - {paths: cainjector, value: cainjector.enabled, default: true}
        - {paths: startupapicheck, value: startupapicheck.enabled, default: true}
    images:
      paths:
        imageRegistry: quay.io
        image.repository: ""
        webhook.image.repository: ""
        cainjector.image.repository: ""
        acmesolver.image.repository: ""
        startupapicheck.image.repository: ""
      pullSecrets:
        global.imagePullSecrets: objects

  - name: kube-prometheus-stack
    valueOverrideKeys: [prometheus, kubeprometheusstack]
    helm:
      defaultRepository: https://prometheus-community.github.io/helm-charts
      defaultChart: kube-prometheus-stack
      defaultVersion: 88.5.3
      defaultNamespace: monitoring
      provenVersions: [88.5.3]
      timeout: 15m
      # Flux 2.8 and later would wait for the node exporter on every node, and so would all that depends on this release.
      disableWait: true
    singleton: true
    hostAccess: true
    values:
      prometheus-node-exporter:
        # The chart's default tolerates every NoSchedule taint, the gate too.
        tolerations: [*control-plane-value, *gpu-value]
    nodeScheduling:
      accelerated:
        tolerationPaths: [prometheus-node-exporter.tolerations]
      system:
        tolerationPaths:
          - prometheusOperator.tolerations
          - prometheusOperator.admissionWebhooks.patch.tolerations
          - prometheus.prometheusSpec.tolerations
          - alertmanager.alertmanagerSpec.tolerations
          - grafana.tolerations
          - kube-state-metrics.tolerations
          - prometheus-node-exporter.tolerations
          - thanosRuler.thanosRulerSpec.tolerations
          - crds.upgradeJob.tolerations
        nodeSelectorPaths:
          - prometheusOperator.nodeSelector
          - prometheusOperator.admissionWebhooks.patch.nodeSelector
          - prometheus.prometheusSpec.nodeSelector
          - alertmanager.alertmanagerSpec.nodeSelector
          - grafana.nodeSelector
          - kube-state-metrics.nodeSelector
          - thanosRuler.thanosRulerSpec.nodeSelector
          - crds.upgradeJob.nodeSelector
      baseTolerations:
        prometheusOperator.tolerations: []
        prometheusOperator.admissionWebhooks.patch.tolerations: []
        prometheus.prometheusSpec.tolerations: []
        alertmanager.alertmanagerSpec.tolerations: []
        grafana.tolerations: []
        kube-state-metrics.tolerations: []
        thanosRuler.thanosRulerSpec.tolerations: []
        crds.upgradeJob.tolerations: []
      switches:
        - {paths: alertmanager, value: alertmanager.enabled, default: true}
        - {paths: grafana, value: grafana.enabled, default: true}
        - {paths: kube-state-metrics, value: kubeStateMetrics.enabled, default: true}
        - {paths: prometheus-node-exporter, value: nodeExporter.enabled, default: true}
        - {paths: thanosRuler, value: thanosRuler.enabled, default: false}
        - {paths: crds.upgradeJob, value: crds.upgradeJob.enabled, default: false}
    images:
      paths:
        global.imageRegistry: ""
        prometheusOperator.image.registry: quay.io
        prometheusOperator.prometheusConfigReloader.image.registry: quay.io
        prometheusOperator.thanosImage.registry: quay.io
        prometheusOperator.admissionWebhooks.patch.image.registry: ghcr.io
        prometheusOperator.admissionWebhooks.deployment.image.registry: quay.io
        prometheus.prometheusSpec.image.registry: quay.io
        alertmanager.alertmanagerSpec.image.registry: quay.io
        thanosRuler.thanosRulerSpec.image.registry: quay.io
        crds.upgradeJob.image.busybox.registry: docker.io
        crds.upgradeJob.image.kubectl.registry: registry.k8s.io
        grafana.image.registry: docker.io
        grafana.sidecar.image.registry: quay.io
        grafana.initChownData.image.registry: docker.io
        grafana.downloadDashboardsImage.registry: docker.io
        kube-state-metrics.image.registry: registry.k8s.io
        prometheus-node-exporter.image.registry: quay.io
      pullSecrets:
        global.imagePullSecrets: objects

  - name: prometheus-adapter
    valueOverrideKeys: [prometheusadapter]
    helm:
      defaultRepository: https://prometheus-community.github.io/helm-charts
      defaultChart: prometheus-adapter
      defaultVersion: 5.3.0
      defaultNamespace: monitoring
      provenVersions: [5.3.0]
    singleton: true
    nodeScheduling:
      system:
        tolerationPaths: [tolerations]
        nodeSelectorPaths: [nodeSelector]
      baseTolerations:
        tolerations: []
    images:
      paths:
        image.repository: registry.k8s.io/prometheus-adapter/prometheus-adapter
      pullSecrets:
        image.pullSecrets: names

  - name: kai-scheduler
    valueOverrideKeys: [kaischeduler]
    helm:
      defaultRepository: oci://ghcr.io/kai-scheduler/kai-scheduler
      defaultChart: kai-scheduler
      defaultVersion: v0.17.0
      defaultNamespace: kai-scheduler
      provenVersions: [v0.17.0]
    singleton: true
    nodeScheduling:
      system:
        tolerationPaths: [global.tolerations]
        nodeSelectorPaths: [global.nodeSelector]
      baseTolerations:
        global.tolerations: []
      otherPods:
        the scheduler and five controllers: the operator makes them, with global.tolerations and global.nodeSelector
        GPU reservation pods: the binder puts one on the node of a user's pod, with that pod's tolerations
    images:
      paths:
        global.registry: ghcr.io/kai-scheduler/kai-scheduler
      pullSecrets:
        global.imagePullSecrets: objects

  - name: nvsentinel
    valueOverrideKeys: [nv-sentinel]
    helm:
      defaultRepository: oci://ghcr.io/nvidia
      defaultChart: nvsentinel
      defaultVersion: v1.19.0
      defaultNamespace: nvsentinel
      provenVersions: [v1.19.0]
    singleton: true
    hostAccess: true
    values:
      global:
        # The chart's default tolerates every taint, the gate too.
        tolerations: [*gpu-value]
    nodeScheduling:
      accelerated:
        tolerationPaths: [global.tolerations]
        # global.nodeSelector would hide these, with the labels that they select by default.
        nodeSelectorPaths:
          - gpu-health-monitor.nodeSelector
          - metadata-collector.nodeSelector
          - syslog-health-monitor.nodeSelector
      system:
        tolerationPaths: [global.systemNodeTolerations, global.tolerations]
        nodeSelectorPaths: [global.systemNodeSelector]
      baseTolerations:
        global.systemNodeTolerations: []
      setsNodeLabels: [nvsentinel.dgxc.nvidia.com/]
    images:
      paths:
        platformConnector.image.repository: ghcr.io/nvidia/nvsentinel/platform-connectors
        labeler.image.repository: ghcr.io/nvidia/nvsentinel/labeler
        gpu-health-monitor.image.repository: ghcr.io/nvidia/nvsentinel/gpu-health-monitor
        metadata-collector.image.repository: ghcr.io/nvidia/nvsentinel/metadata-collector
        syslog-health-monitor.image.repository: ghcr.io/nvidia/nvsentinel/syslog-health-monitor
        global.initContainerImage.repository: docker.io/bitnamilegacy/os-shell
        nodeConditionCleanup.image.repository: docker.io/bitnamilegacy/kubectl
      pullSecrets:
        global.imagePullSecrets: objects

  - name: aws-efa-k8s-device-plugin
    valueOverrideKeys: [aws-efa, awsefa, efa]
    helm:
      defaultRepository: https://aws.github.io/eks-charts
      defaultChart: aws-efa-k8s-device-plugin
      defaultVersion: v0.5.30
      defaultNamespace: kube-system
      provenVersions: [v0.5.30]
    singleton: true
    hostAccess: true
    criticalPriority: true
    values:
      # The chart does not tolerate the usual GPU taint.
      tolerations: [*gpu-value]
    nodeScheduling:
      accelerated:
        tolerationPaths: [tolerations]
        nodeSelectorPaths: [nodeSelector]
      baseTolerations:
        tolerations: []
    images:
      paths:
        image.repository: 602401143452.dkr.ecr.us-west-2.amazonaws.com/eks/aws-efa-k8s-device-plugin
      pullSecrets:
        imagePullSecrets: objects

  - name: aws-ebs-csi-driver
    valueOverrideKeys: [ebscsidriver, awsebscsidriver]
    helm:
      defaultRepository: https://kubernetes-sigs.github.io/aws-ebs-csi-driver
      defaultChart: aws-ebs-csi-driver
      defaultVersion: 2.64.0
      defaultNamespace: kube-system
      provenVersions: [2.64.0]
    singleton: true
    hostAccess: true
    criticalPriority: true
    values:
      node:
        tolerateAllTaints: false
        tolerations: [*drain, *gpu-value]
    nodeScheduling:
      accelerated:
        tolerationPaths: [node.tolerations]
      system:
        tolerationPaths: [controller.tolerations, node.tolerations]
        nodeSelectorPaths: [controller.nodeSelector]
      baseTolerations:
        controller.tolerations: [*critical, *drain]
        node.tolerations: [*drain]
      refused:
        - path: node.tolerateAllTaints
          unless: false
          reason: unless this is false, the node plugin ignores node.tolerations and passes the gate; add --set aws-ebs-csi-driver:node.tolerateAllTaints=false
    images:
      paths:
        image.repository: public.ecr.aws/ebs-csi-driver/aws-ebs-csi-driver
        sidecars.provisioner.image.repository: public.ecr.aws/csi-components/csi-provisioner
        sidecars.attacher.image.repository: public.ecr.aws/csi-components/csi-attacher
        sidecars.snapshotter.image.repository: public.ecr.aws/csi-components/csi-snapshotter
        sidecars.resizer.image.repository: public.ecr.aws/csi-components/csi-resizer
        sidecars.livenessProbe.image.repository: public.ecr.aws/csi-components/livenessprobe
        sidecars.nodeDriverRegistrar.image.repository: public.ecr.aws/csi-components/csi-node-driver-registrar
        sidecars.volumemodifier.image.repository: public.ecr.aws/ebs-csi-driver/volume-modifier-for-k8s
      pullSecrets:
        imagePullSecrets: names

  # Source: kubernetes-sigs/kueue v0.19.2, charts/kueue and its README.
  - name: kueue
    helm:
      defaultRepository: oci://registry.k8s.io/kueue/charts
      defaultChart: kueue
      defaultVersion: 0.19.2
      defaultNamespace: kueue-system
      provenVersions: [0.19.2]
    singleton: true
    nodeScheduling:
      system:
        tolerationPaths: [controllerManager.tolerations, kueueViz.backend.tolerations, kueueViz.frontend.tolerations]
        nodeSelectorPaths: [controllerManager.nodeSelector, kueueViz.backend.nodeSelector, kueueViz.frontend.nodeSelector]
      baseTolerations:
        controllerManager.tolerations: []
        kueueViz.backend.tolerations: []
        kueueViz.frontend.tolerations: []
      switches:
        - {paths: kueueViz, value: enableKueueViz, default: false}
    images:
      paths:
        controllerManager.manager.image.repository: registry.k8s.io/kueue/kueue
        kueueViz.backend.image.repository: registry.k8s.io/kueue/kueueviz-backend
        kueueViz.frontend.image.repository: registry.k8s.io/kueue/kueueviz-frontend
      pullSecrets:
        controllerManager.imagePullSecrets: objects
        kueueViz.backend.imagePullSecrets: objects
        kueueViz.frontend.imagePullSecrets: objects

  # Source: kubernetes-sigs/lws v0.10.0, charts/lws and the installation guide.
  - name: lws
    helm:
      defaultRepository: oci://registry.k8s.io/lws/charts
      defaultChart: lws
      defaultVersion: 0.10.0
      defaultNamespace: lws-system
      provenVersions: [0.10.0]
    singleton: true
    nodeScheduling:
      system:
        tolerationPaths: [tolerations]
        nodeSelectorPaths: [nodeSelector]
      baseTolerations:
        tolerations: []
      otherPods:
        leader and worker pods: the controller makes them from a LeaderWorkerSet, with the tolerations of its templates
    images:
      paths:
        image.manager.repository: registry.k8s.io/lws/lws
      pullSecrets:
        imagePullSecrets: objects

  # Source: kubeflow/trainer v2.3.0, charts/kubeflow-trainer and its README; the charts of jobset v0.12.0 and lws v0.8.0.
  - name: kubeflow-trainer
    valueOverrideKeys: [kubeflowtrainer, trainer]
    helm:
      defaultRepository: oci://ghcr.io/kubeflow/charts
      defaultChart: kubeflow-trainer
      defaultVersion: 2.3.0
      defaultNamespace: kubeflow-system
      provenVersions: [2.3.0]
    plainVersion: true # the version is in a label, and in the images' tags
    singleton: true
    values:
      # Otherwise the chart has JobSet's certificate Secret with empty keys, and Flux or Argo CD would empty them again as drift.
      jobset: {certManager: {enable: true}}
    nodeScheduling:
      system:
        tolerationPaths: [manager.tolerations, jobset.controller.tolerations, lws.tolerations, runtimes.installer.tolerations]
        nodeSelectorPaths: [manager.nodeSelector, jobset.controller.nodeSelector, lws.nodeSelector, runtimes.installer.nodeSelector]
      baseTolerations:
        manager.tolerations: []
        jobset.controller.tolerations: []
        lws.tolerations: []
        runtimes.installer.tolerations: []
      switches:
        - {paths: jobset, value: jobset.install, default: true}
        - {paths: lws, value: dataCache.enabled, default: false}
        # A single runtime's own switch starts these Jobs too, and no path then reaches them.
        - {paths: runtimes.installer, value: runtimes.defaultEnabled, default: false}
      otherPods:
        training pods: the controllers make them from a TrainJob, with the tolerations that it and its runtime give
    images:
      paths:
        image.registry: ghcr.io
        jobset.image.repository: registry.k8s.io/jobset/jobset
        lws.image.manager.repository: registry.k8s.io/lws/lws
        dataCache.cacheImage.registry: ghcr.io
        runtimes.installer.image.registry: docker.io
        runtimes.deepspeedDistributed.image.registry: ghcr.io
        runtimes.mlxDistributed.image.registry: ghcr.io
        runtimes.torchtuneDistributed.image.registry: ghcr.io
        runtimes.xgboostDistributed.image.registry: ghcr.io
      pullSecrets:
        image.pullSecrets: objects
        jobset.image.pullSecrets: objects
        lws.imagePullSecrets: objects
        runtimes.installer.imagePullSecrets: objects

  # Source: ai-dynamo/grove v0.1.0-alpha.11, operator/charts, docs/installation.md and the workflow push-artifacts.yaml.
  - name: grove
    helm:
      defaultRepository: oci://ghcr.io/ai-dynamo/grove
      defaultChart: grove-charts
      defaultVersion: v0.1.0-alpha.11
      defaultNamespace: grove-system
      provenVersions: [v0.1.0-alpha.11]
    plainVersion: true # the version is in a label
    singleton: true
    values:
      # The chart's Secret has empty keys, and Flux or Argo CD would empty them again as drift. Without it, the operator makes its own.
      webhookServerSecret: {enabled: false}
      deployment:
        # The chart's own list, so that a mirror can repoint it. The operator adds its version as the tag.
        env: [{name: GROVE_INIT_CONTAINER_IMAGE, value: ghcr.io/ai-dynamo/grove/grove-initc}]
    nodeScheduling:
      system:
        tolerationPaths: [tolerations]
        nodeSelectorPaths: [nodeSelector]
      baseTolerations:
        tolerations: []
      otherPods:
        the pods of a PodCliqueSet: the operator makes them, with the tolerations of its templates
    images:
      paths:
        image.repository: ghcr.io/ai-dynamo/grove/grove-operator
        crdInstaller.image.repository: ghcr.io/ai-dynamo/grove/grove-install-crds
        deployment.env: ""
      noPullSecret:
        Deployment/grove-operator: add the Secret to the imagePullSecrets of the service account grove-operator, and delete the pod

  # Source: SlinkyProject/slurm-operator v1.2.1, helm/slurm-operator and the README.
  - name: slurm-operator
    helm:
      defaultRepository: oci://ghcr.io/slinkyproject/charts
      defaultChart: slurm-operator
      defaultVersion: 1.2.1
      defaultNamespace: slinky
      provenVersions: [1.2.1]
    singleton: true
    values:
      # The CRD chart is a subchart, and off by default.
      crds: {enabled: true}
      # The default tag is the chart's version, to which Flux adds +DIGEST, and no image has such a name. Change these with the version.
      operator: {image: {tag: 1.2.1}}
      webhook: {image: {tag: 1.2.1}}
    nodeScheduling:
      system:
        tolerationPaths: [operator.tolerations, webhook.tolerations]
        nodeSelectorPaths: [operator.nodeSelector, webhook.nodeSelector]
      baseTolerations:
        operator.tolerations: []
        webhook.tolerations: []
      switches:
        - {paths: operator, value: operator.enabled, default: true}
        - {paths: webhook, value: webhook.enabled, default: true}
      otherPods:
        Slurm's daemons and login pods: the operator makes them from a Slurm cluster's resources, with the tolerations that those give
    images:
      paths:
        operator.image.repository: ghcr.io/slinkyproject/slurm-operator
        webhook.image.repository: ghcr.io/slinkyproject/slurm-operator-webhook
      pullSecrets:
        imagePullSecrets: objects

  # Source: jmcgrath207/k8s-ephemeral-storage-metrics 1.21.3, chart and the README.
  - name: k8s-ephemeral-storage-metrics
    valueOverrideKeys: [k8sephemeralstoragemetrics]
    helm:
      defaultRepository: https://jmcgrath207.github.io/k8s-ephemeral-storage-metrics/chart
      defaultChart: k8s-ephemeral-storage-metrics
      defaultVersion: 1.21.3
      defaultNamespace: monitoring
      provenVersions: [1.19.2, 1.21.3]
    singleton: true
    nodeScheduling:
      # One Deployment reads every node. With deploy_type: DaemonSet, these paths would keep it off the GPU nodes.
      system:
        tolerationPaths: [tolerations]
        nodeSelectorPaths: [nodeSelector]
      baseTolerations:
        tolerations: []
    images:
      paths:
        image.repository: ghcr.io/jmcgrath207/k8s-ephemeral-storage-metrics
      pullSecrets:
        image.imagePullSecrets: objects
