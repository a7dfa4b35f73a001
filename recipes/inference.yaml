apiVersion: aicr/v1
kind: Recipe
name: inference
description: The default stack with GPU metrics that a HorizontalPodAutoscaler can scale on, and Grove
extends: default
components:
  - name: kube-prometheus-stack
  - name: gpu-operator
    dependsOn: [kube-prometheus-stack]
    valuesFiles: [values/gpu-metrics.yaml]
  - name: prometheus-adapter
    dependsOn: [kube-prometheus-stack]
    values:
      prometheus:
        url: http://prometheus-operated.monitoring.svc
        port: 9090
      rules:
        custom:
          - seriesQuery: DCGM_FI_DEV_GPU_UTIL{namespace!="",pod!=""}
            resources:
              overrides:
                namespace: {resource: namespace}
                pod: {resource: pod}
            name: {as: gpu_utilization}
            metricsQuery: avg by (<<.GroupBy>>) (<<.Series>>{<<.LabelMatchers>>})
  - name: grove
    optional: true
