apiVersion: v1
data:
  release-5dd84574.yaml: |
    {}
  values-38f57915.yaml: |
    devicePlugin:
      config:
        create: true
        data:
          aicr-pool-l4-82601875: |
            sharing:
              timeSlicing:
                resources:
                  - name: nvidia.com/gpu
                    replicas: 4
            version: v1
        name: device-plugin-config-d7be111f
    mig:
      strategy: mixed
kind: ConfigMap
metadata:
  annotations:
    kustomize.toolkit.fluxcd.io/substitute: disabled
  labels:
    aicr/component: gpu-operator
    aicr/managed: "true"
    reconcile.fluxcd.io/watch: Enabled
  name: gpu-operator-site
  namespace: flux-system
