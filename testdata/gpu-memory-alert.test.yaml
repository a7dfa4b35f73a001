rule_files: [rules.yaml]
evaluation_interval: 1m
tests:
  - name: a training node fires, under either name of the node label, and a half-full card does not
    interval: 1m
    input_series:
      - {series: 'DCGM_FI_DEV_FB_USED{Hostname="train", gpu="0", pod="job"}', values: 95x20}
      - {series: 'DCGM_FI_DEV_FB_FREE{Hostname="train", gpu="0", pod="job"}', values: 5x20}
      - {series: 'DCGM_FI_DEV_FB_USED{hostname="newer", gpu="1"}', values: 95x20}
      - {series: 'DCGM_FI_DEV_FB_FREE{hostname="newer", gpu="1"}', values: 5x20}
      - {series: 'DCGM_FI_DEV_FB_USED{Hostname="train", gpu="1"}', values: 50x20}
      - {series: 'DCGM_FI_DEV_FB_FREE{Hostname="train", gpu="1"}', values: 50x20}
      - {series: 'kube_pod_info{namespace="a", pod="job", uid="1", node="train"}', values: 1x20}
      - {series: 'kube_pod_labels{namespace="a", pod="job", uid="1", label_example_com_serving_role="none"}', values: 1x20}
      # An inference pod that finished long ago, and was never deleted.
      - {series: 'kube_pod_info{namespace="a", pod="done", uid="2", node="train"}', values: 1x20}
      - {series: 'kube_pod_labels{namespace="a", pod="done", uid="2", label_example_com_serving_role="llm"}', values: 1x20}
      - {series: 'kube_pod_status_phase{namespace="a", pod="done", uid="2", phase="Succeeded"}', values: 1x20}
    alert_rule_test:
      - eval_time: 10m
        alertname: GpuHighMemoryUsage
        exp_alerts:
          - exp_labels: {node: train, gpu: "0", severity: warning}
            exp_annotations: {summary: GPU 0 on train has used over 90% of its memory for 5 minutes}
          - exp_labels: {node: newer, gpu: "1", severity: warning}
            exp_annotations: {summary: GPU 1 on newer has used over 90% of its memory for 5 minutes}

  - name: an inference node is silent while its card alternates between tenants, and for an hour after the pod is gone
    interval: 1m
    input_series:
      - {series: 'DCGM_FI_DEV_FB_USED{Hostname="serve", gpu="0", pod="server"}', values: 95x9 stale _x9 95x8 stale}
      - {series: 'DCGM_FI_DEV_FB_FREE{Hostname="serve", gpu="0", pod="server"}', values: 5x9 stale _x9 5x8 stale}
      - {series: 'DCGM_FI_DEV_FB_USED{Hostname="serve", gpu="0", pod="notebook"}', values: _x10 95x9 stale _x8 95x100}
      - {series: 'DCGM_FI_DEV_FB_FREE{Hostname="serve", gpu="0", pod="notebook"}', values: _x10 5x9 stale _x8 5x100}
      - {series: 'kube_pod_info{namespace="a", pod="server", uid="1", node="serve"}', values: 1x30 stale}
      - {series: 'kube_pod_labels{namespace="a", pod="server", uid="1", label_example_com_serving_role="llm"}', values: 1x30 stale}
      - {series: 'kube_pod_status_phase{namespace="a", pod="server", uid="1", phase="Succeeded"}', values: 0x30 stale}
      - {series: 'kube_pod_info{namespace="a", pod="notebook", uid="2", node="serve"}', values: 1x130}
    alert_rule_test:
      - {eval_time: 8m, alertname: GpuHighMemoryUsage, exp_alerts: []}
      - {eval_time: 18m, alertname: GpuHighMemoryUsage, exp_alerts: []}
      - {eval_time: 60m, alertname: GpuHighMemoryUsage, exp_alerts: []}
      - {eval_time: 89m, alertname: GpuHighMemoryUsage, exp_alerts: []}
      - eval_time: 97m
        alertname: GpuHighMemoryUsage
        exp_alerts:
          - exp_labels: {node: serve, gpu: "0", severity: warning}
            exp_annotations: {summary: GPU 0 on serve has used over 90% of its memory for 5 minutes}
