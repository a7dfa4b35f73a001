apiVersion: aicr/v1
kind: Site
