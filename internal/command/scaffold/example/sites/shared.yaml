# yaml-language-server: $schema=../schemas/site.schema.json
# What all clusters share. Each one's own file is laid over this.
apiVersion: aicr/v1
kind: Site
accelerated:
  tolerations: [dedicated=gpu:NoSchedule]
