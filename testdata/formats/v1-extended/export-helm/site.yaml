apiVersion: aicr/v1
kind: Site
platform: lab
accelerated:
  tolerations:
    - reserved-by:NoSchedule
tolerationLists:
  agent:
    node.tolerations:
      - key: team
        value: ml
        effect: NoSchedule
excludeNodes:
  - legacy-gpu=true
enforce: true
drivers:
  - nodes: pool=v100
    version: 580.173.02
    spec:
      kernelModuleType: proprietary
disabled:
  - extra
secretValues:
  agent:
    password: agent-login/password
images:
  mirror: mirror.example.com/gpu
  pullSecret: mirror-pull
