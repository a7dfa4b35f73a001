apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    argocd.argoproj.io/sync-wave: "0"
    kustomize.toolkit.fluxcd.io/substitute: disabled
  labels:
    aicr/component: gpu-operator
    aicr/managed: "true"
  name: gpu-operator
  namespace: argocd
spec:
  destination:
    namespace: gpu-operator
    server: https://kubernetes.default.svc
  project: default
  source:
    chart: gpu-operator
    helm:
      parameters:
        - name: node-feature-discovery.postDeleteCleanup
          value: "false"
      releaseName: gpu-operator
      values: |
        ccManager:
          imagePullSecrets:
            - mirror-pull
          repository: mirror.example.com/gpu/nvcr.io/nvidia/cloud-native
        daemonsets:
          tolerations:
            - effect: NoSchedule
              key: nvidia.com/gpu
              operator: Exists
            - effect: NoSchedule
              key: reserved-by
              operator: Exists
        dcgm:
          imagePullSecrets:
            - mirror-pull
          repository: mirror.example.com/gpu/nvcr.io/nvidia/cloud-native
        dcgmExporter:
          imagePullSecrets:
            - mirror-pull
          repository: mirror.example.com/gpu/nvcr.io/nvidia/k8s
        devicePlugin:
          imagePullSecrets:
            - mirror-pull
          repository: mirror.example.com/gpu/nvcr.io/nvidia
        draDriver:
          imagePullSecrets:
            - mirror-pull
          repository: mirror.example.com/gpu/nvcr.io/nvidia
        driver:
          imagePullSecrets:
            - mirror-pull
          manager:
            repository: mirror.example.com/gpu/nvcr.io/nvidia/cloud-native
          nvidiaDriverCRD:
            enabled: true
          repository: mirror.example.com/gpu/nvcr.io/nvidia
        extraObjects:
          - |
            {{- /* a driver pool of aicr's */}}
            {{- $pool := fromJson "{\"apiVersion\":\"nvidia.com/v1alpha1\",\"kind\":\"NVIDIADriver\",\"metadata\":{\"name\":\"pool-v100-8e2c1e4e\"},\"spec\":{\"kernelModuleType\":\"proprietary\",\"nodeSelector\":{\"pool\":\"v100\"},\"version\":\"580.173.02\"}}" }}
            {{- $values := deepCopy .Values }}
            {{- $_ := set $values.driver.nvidiaDriverCRD "deployDefaultCR" true }}
            {{- $default := include (print .Template.BasePath "/nvidiadriver.yaml") (set (omit . "Values") "Values" $values) | fromYaml }}
            {{- $spec := omit (required "the chart makes no NVIDIADriver for a pool to inherit from" $default.spec) "default" }}
            {{- $tolerations := concat ($spec.tolerations | default list) ($pool.spec.tolerations | default list) }}
            {{- $spec = mergeOverwrite $spec $pool.spec }}
            {{- if $tolerations }}{{ $_ = set $spec "tolerations" $tolerations }}{{ end }}
            {{- toYaml (set $pool "spec" $spec) }}
        gdrcopy:
          repository: mirror.example.com/gpu/nvcr.io/nvidia/cloud-native
        gds:
          repository: mirror.example.com/gpu/nvcr.io/nvidia/cloud-native
        gfd:
          imagePullSecrets:
            - mirror-pull
          repository: mirror.example.com/gpu/nvcr.io/nvidia
        kataSandboxDevicePlugin:
          imagePullSecrets:
            - mirror-pull
          repository: mirror.example.com/gpu/nvcr.io/nvidia/cloud-native
        migManager:
          imagePullSecrets:
            - mirror-pull
          repository: mirror.example.com/gpu/nvcr.io/nvidia/cloud-native
        node-feature-discovery:
          image:
            repository: mirror.example.com/gpu/registry.k8s.io/nfd/node-feature-discovery
          imagePullSecrets:
            - name: mirror-pull
          worker:
            tolerations:
              - effect: NoSchedule
                key: node-role.kubernetes.io/control-plane
                operator: Equal
              - effect: NoSchedule
                key: nvidia.com/gpu
                operator: Exists
              - effect: NoSchedule
                key: reserved-by
                operator: Exists
        nodeStatusExporter:
          imagePullSecrets:
            - mirror-pull
          repository: mirror.example.com/gpu/nvcr.io/nvidia
        operator:
          imagePullSecrets:
            - mirror-pull
          repository: mirror.example.com/gpu/nvcr.io/nvidia
        sandboxDevicePlugin:
          imagePullSecrets:
            - mirror-pull
          repository: mirror.example.com/gpu/nvcr.io/nvidia
        toolkit:
          env:
            - name: CONTAINERD_SOCKET
              value: /opt/containerd/containerd.sock
          imagePullSecrets:
            - mirror-pull
          repository: mirror.example.com/gpu/nvcr.io/nvidia/k8s
        validator:
          imagePullSecrets:
            - mirror-pull
          repository: mirror.example.com/gpu/nvcr.io/nvidia
        vfioManager:
          driverManager:
            repository: mirror.example.com/gpu/nvcr.io/nvidia/cloud-native
          imagePullSecrets:
            - mirror-pull
          repository: mirror.example.com/gpu/nvcr.io/nvidia/cloud-native
        vgpuDeviceManager:
          imagePullSecrets:
            - mirror-pull
          repository: mirror.example.com/gpu/nvcr.io/nvidia/cloud-native
        vgpuManager:
          driverManager:
            repository: mirror.example.com/gpu/nvcr.io/nvidia/cloud-native
          imagePullSecrets:
            - mirror-pull
    repoURL: https://helm.ngc.nvidia.com/nvidia
    targetRevision: v26.7.0
  syncPolicy:
    automated:
      prune: true
      selfHeal: true
    retry:
      backoff:
        duration: 5s
        maxDuration: 30s
      limit: 60
    syncOptions:
      - CreateNamespace=true
