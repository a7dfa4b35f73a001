apiVersion: aicr/v1
kind: Recipe
name: training
description: The default stack with RDMA networking, gang scheduling, Kubeflow Trainer, health monitoring and metrics
extends: default
components:
  - name: cert-manager
  - name: kube-prometheus-stack
  - name: gpu-operator
    dependsOn: [kube-prometheus-stack]
    valuesFiles: [values/gpu-metrics.yaml]
    values:
      # NVSentinel's GPU health monitor reads from this service.
      dcgm: {enabled: true}
  - name: network-operator
    dependsOn: [gpu-operator]
    values:
      # The GPU Operator's NFD labels the network cards too.
      nfd: {enabled: false}
    manifests: [manifests/nic-cluster-policy.yaml]
  - name: kai-scheduler
    dependsOn: [gpu-operator]
  - name: nvsentinel
    # kube-prometheus-stack loads only what has its release label.
    values: {podMonitor: {labels: {release: kube-prometheus-stack}}}
    dependsOn: [cert-manager, gpu-operator, kube-prometheus-stack]
  - name: kubeflow-trainer
    optional: true
    dependsOn: [cert-manager]
