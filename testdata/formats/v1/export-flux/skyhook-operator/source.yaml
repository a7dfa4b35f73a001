apiVersion: source.toolkit.fluxcd.io/v1
kind: OCIRepository
metadata:
  annotations:
    kustomize.toolkit.fluxcd.io/substitute: disabled
  labels:
    aicr/component: skyhook-operator
    aicr/managed: "true"
  name: skyhook-operator
  namespace: flux-system
spec:
  interval: 1h0m0s
  layerSelector:
    mediaType: application/vnd.cncf.helm.chart.content.v1.tar+gzip
    operation: copy
  ref:
    tag: v0.15.1
  url: oci://registry.example.com/mirror/skyhook-operator
