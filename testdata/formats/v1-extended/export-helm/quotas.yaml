apiVersion: v1
kind: ResourceQuota
metadata:
  annotations:
    kustomize.toolkit.fluxcd.io/substitute: disabled
  labels:
    aicr/managed: "true"
  name: aicr-critical-pods
  namespace: gpu-operator
spec:
  hard:
    pods: 1M
  scopeSelector:
    matchExpressions:
      - operator: In
        scopeName: PriorityClass
        values:
          - system-node-critical
          - system-cluster-critical
