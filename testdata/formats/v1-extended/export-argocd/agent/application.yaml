# aicr does not know whether this chart generates secrets, or has hooks that deleting this Application runs.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    argocd.argoproj.io/sync-wave: "2"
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
        imagePullSecrets:
          - name: mirror-pull
        node:
          tolerations:
            - effect: NoSchedule
              key: team
              value: ml
            - effect: NoSchedule
              key: reserved-by
              operator: Exists
        registry: mirror.example.com/gpu/registry.example.com
    repoURL: https://charts.example.com
    targetRevision: 1.0.0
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
      - ServerSideApply=true
