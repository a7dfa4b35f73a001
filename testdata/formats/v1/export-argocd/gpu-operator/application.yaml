apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  annotations:
    argocd.argoproj.io/sync-wave: "2"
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
      releaseName: gpu-operator
      values: |
        daemonsets:
          tolerations:
            - effect: NoSchedule
              key: nvidia.com/gpu
              operator: Exists
            - effect: NoSchedule
              key: dedicated
              operator: Equal
              value: gpu
            - effect: NoExecute
              key: drain
              operator: Exists
              tolerationSeconds: 60
            - effect: NoSchedule
              key: reserved-by
              operator: Exists
        driver:
          version: 580.105.08
        node-feature-discovery:
          gc:
            tolerations:
              - effect: NoSchedule
                key: pool
                operator: Equal
                value: infra
          master:
            tolerations:
              - effect: NoSchedule
                key: node-role.kubernetes.io/control-plane
                operator: Equal
              - effect: NoSchedule
                key: pool
                operator: Equal
                value: infra
          worker:
            tolerations:
              - effect: NoSchedule
                key: node-role.kubernetes.io/control-plane
                operator: Equal
              - effect: NoSchedule
                key: nvidia.com/gpu
                operator: Exists
              - effect: NoSchedule
                key: dedicated
                operator: Equal
                value: gpu
              - effect: NoExecute
                key: drain
                operator: Exists
                tolerationSeconds: 60
              - effect: NoSchedule
                key: pool
                operator: Equal
                value: infra
              - effect: NoSchedule
                key: reserved-by
                operator: Exists
        operator:
          tolerations:
            - effect: NoSchedule
              key: node-role.kubernetes.io/control-plane
              operator: Equal
            - effect: NoSchedule
              key: pool
              operator: Equal
              value: infra
    repoURL: registry.example.com/mirror
    targetRevision: v26.7.0
  syncPolicy:
    automated:
      prune: true
      selfHeal: true
    syncOptions:
      - CreateNamespace=true
      - ServerSideApply=true
