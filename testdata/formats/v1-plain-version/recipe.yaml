apiVersion: aicr/v1
kind: Recipe
name: labelled
components:
  - name: labelled
