apiVersion: aicr/v1
kind: Fleet
clusters:
  - {name: east, sites: [sites/shared.yaml], nodes: fleet/hopper.yaml}
  - {name: west, sites: [sites/shared.yaml], nodes: fleet/hopper.yaml}
  - {name: lab, sites: [sites/shared.yaml, sites/lab.yaml], nodes: fleet/mixed.yaml}
