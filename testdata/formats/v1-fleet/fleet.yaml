apiVersion: aicr/v1
kind: Fleet
clusters:
  - {name: east, context: east, sites: [site.yaml], snapshot: east.json}
