apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  annotations:
    kustomize.toolkit.fluxcd.io/substitute: disabled
  labels:
    aicr/managed: "true"
  name: tuning-manifests
  namespace: flux-system
spec:
  deletionPolicy: Orphan
  healthChecks:
    - apiVersion: skyhook.nvidia.com/v1alpha1
      kind: Skyhook
      name: tuning
  interval: 10m0s
  path: ./export-flux/tuning/manifests
  prune: true
  retryInterval: 1m0s
  sourceRef:
    kind: GitRepository
    name: flux-system
  timeout: 5m0s
