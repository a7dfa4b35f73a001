apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  annotations:
    argocd.argoproj.io/sync-wave: "4"
    kustomize.toolkit.fluxcd.io/substitute: disabled
  labels:
    aicr/component: agent
    aicr/managed: "true"
  name: agent
  namespace: argocd
spec:
  destination:
    namespace: agent
    server: https://kubernetes.default.svc
  project: default
  source:
    chart: agent
    helm:
      releaseName: agent
      values: |
        controller:
          tolerations:
            - effect: NoSchedule
              key: pool
              operator: Equal
              value: infra
        node:
          nodeSelector:
            nvidia.com/gpu.deploy.client: "true"
            nvidia.com/gpu.deploy.dcgm: "true"
            pool: gpu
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
        settings:
          dropped: null
          label: tier
    repoURL: registry.example.com/mirror
    targetRevision: 1.0.0
  syncPolicy:
    automated:
      prune: true
      selfHeal: true
    syncOptions:
      - CreateNamespace=true
      - ServerSideApply=true
