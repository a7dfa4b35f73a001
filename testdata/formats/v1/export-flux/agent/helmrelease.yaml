apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  annotations:
    aicr/revision: 79a784446a65a027
    kustomize.toolkit.fluxcd.io/substitute: disabled
  labels:
    aicr/component: agent
    aicr/managed: "true"
  name: agent
  namespace: flux-system
spec:
  chartRef:
    kind: OCIRepository
    name: agent
  dependsOn:
    - name: gpu-operator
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
  releaseName: agent
  storageNamespace: agent
  targetNamespace: agent
  timeout: 10m0s
  upgrade:
    crds: CreateReplace
    disableTakeOwnership: true
    strategy:
      name: RetryOnFailure
      retryInterval: 2m0s
  valuesFrom:
    - kind: ConfigMap
      name: agent-defaults
      valuesKey: values-d4ae7fdd.yaml
    - kind: ConfigMap
      name: agent-site
      valuesKey: values-d4ae7fdd.yaml
    - kind: ConfigMap
      name: agent-site
      valuesKey: release-2c9049d9.yaml
