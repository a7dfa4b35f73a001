apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  annotations:
    argocd.argoproj.io/sync-wave: "0"
    kustomize.toolkit.fluxcd.io/substitute: disabled
  labels:
    aicr/component: skyhook-operator
    aicr/managed: "true"
  name: skyhook-operator
  namespace: argocd
spec:
  destination:
    namespace: skyhook
    server: https://kubernetes.default.svc
  project: default
  source:
    chart: skyhook-operator
    helm:
      releaseName: skyhook-operator
      values: |
        controllerManager:
          manager:
            env:
              runtimeRequiredTaint: example.com/raw=yes:NoSchedule
          tolerations:
            - effect: NoSchedule
              key: pool
              operator: Equal
              value: infra
    repoURL: registry.example.com/mirror
    targetRevision: v0.15.1
  syncPolicy:
    automated:
      prune: true
      selfHeal: true
    syncOptions:
      - CreateNamespace=true
      - ServerSideApply=true
