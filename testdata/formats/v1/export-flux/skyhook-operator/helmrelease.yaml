apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  annotations:
    aicr/revision: 478f25a285903e30
    kustomize.toolkit.fluxcd.io/substitute: disabled
  labels:
    aicr/component: skyhook-operator
    aicr/managed: "true"
  name: skyhook-operator
  namespace: flux-system
spec:
  chartRef:
    kind: OCIRepository
    name: skyhook-operator
  driftDetection:
    mode: enabled
  install:
    crds: CreateReplace
    createNamespace: true
    disableTakeOwnership: true
    strategy:
      name: RetryOnFailure
      retryInterval: 2m0s
  interval: 10m0s
  releaseName: skyhook-operator
  storageNamespace: skyhook
  targetNamespace: skyhook
  timeout: 10m0s
  upgrade:
    crds: CreateReplace
    disableTakeOwnership: true
    strategy:
      name: RetryOnFailure
      retryInterval: 2m0s
  values:
    controllerManager:
      manager:
        env:
          runtimeRequiredTaint: example.com/raw=yes:NoSchedule
  valuesFrom:
    - kind: ConfigMap
      name: skyhook-operator-defaults
      valuesKey: values-b3b2e4d9.yaml
    - kind: ConfigMap
      name: skyhook-operator-site
      valuesKey: values-b3b2e4d9.yaml
    - kind: ConfigMap
      name: skyhook-operator-site
      valuesKey: release-8a27d03e.yaml
