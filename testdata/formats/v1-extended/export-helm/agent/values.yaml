imagePullSecrets:
  - name: mirror-pull
node:
  tolerations:
    - effect: NoSchedule
      key: team
      value: ml
    - effect: NoSchedule
      key: reserved-by
      operator: Exists
password: $(from the Secret agent-login/password)
registry: mirror.example.com/gpu/registry.example.com
