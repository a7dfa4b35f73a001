apiVersion: skyhook.nvidia.com/v1alpha1
kind: Skyhook
metadata:
  name: tuning
spec:
  runtimeRequired: true
  additionalTolerations:
    - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
  packages:
    tuning: {image: registry.example.com/tuning, version: 1.0.0}
