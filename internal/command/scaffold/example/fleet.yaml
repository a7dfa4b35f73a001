# yaml-language-server: $schema=schemas/fleet.schema.json
# The clusters, and the waves in which they get a change. A real cluster has a context, and a snapshot in place of nodes.
apiVersion: aicr/v1
kind: Fleet
clusters:
  - name: staging
    labels: {stage: canary}
    sites: [sites/shared.yaml, sites/staging.yaml]
    nodes: nodes/staging.yaml
  - name: production
    sites: [sites/shared.yaml, sites/production.yaml]
    nodes: nodes/production.yaml
waves:
  - {name: canary, select: stage=canary, soak: 5m}
  - {name: rest}
