apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  annotations:
    aicr/revision: 4247ac8c06d3509b
    kustomize.toolkit.fluxcd.io/substitute: disabled
  labels:
    aicr/component: gpu-operator
    aicr/managed: "true"
  name: gpu-operator
  namespace: flux-system
spec:
  chartRef:
    kind: OCIRepository
    name: gpu-operator
  dependsOn:
    - name: skyhook-operator
  driftDetection:
    mode: enabled
  install:
    crds: CreateReplace
    createNamespace: true
    disableOpenAPIValidation: true
    disableTakeOwnership: true
    disableWait: true
    strategy:
      name: RetryOnFailure
      retryInterval: 2m0s
  interval: 10m0s
  releaseName: gpu-operator
  storageNamespace: gpu-operator
  targetNamespace: gpu-operator
  timeout: 20m0s
  upgrade:
    crds: CreateReplace
    disableOpenAPIValidation: true
    disableTakeOwnership: true
    disableWait: true
    strategy:
      name: RetryOnFailure
      retryInterval: 2m0s
  valuesFrom:
    - kind: ConfigMap
      name: gpu-operator-defaults
      valuesKey: values-6bdf88b0.yaml
    - kind: ConfigMap
      name: gpu-operator-site
      valuesKey: values-6bdf88b0.yaml
    - kind: ConfigMap
      name: gpu-operator-site
      valuesKey: release-35752fef.yaml
