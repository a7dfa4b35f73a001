controllerManager:
  manager:
    env:
      runtimeRequiredTaint: example.com/raw=yes:NoSchedule
  tolerations:
    - effect: NoSchedule
      key: pool
      operator: Equal
      value: infra
