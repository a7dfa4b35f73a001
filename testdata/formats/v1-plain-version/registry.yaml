apiVersion: aicr/v1
kind: ComponentRegistry
components:
  - name: labelled
    helm: {defaultRepository: oci://charts.example.com/stable, defaultVersion: 1.0.0}
    plainVersion: true
