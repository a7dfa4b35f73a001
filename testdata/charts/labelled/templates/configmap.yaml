apiVersion: v1
kind: ConfigMap
metadata:
  name: labelled
  labels:
    app.kubernetes.io/version: {{ .Chart.Version | quote }}
