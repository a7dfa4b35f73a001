# yaml-language-server: $schema=../schemas/site.schema.json
# What only production has.
apiVersion: aicr/v1
kind: Site
accelerated:
  tolerations: [reserved-by:NoSchedule]
