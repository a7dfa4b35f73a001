apiVersion: aicr/v1
kind: Site
sharing:
  - {nodes: pool=l4, timeSlicing: 4}
  - {nodes: pool=a100, mig: all-balanced}
