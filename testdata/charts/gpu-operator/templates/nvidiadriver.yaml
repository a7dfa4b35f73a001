{{- with .Values.driver }}
{{- if and .enabled .nvidiaDriverCRD.enabled .nvidiaDriverCRD.deployDefaultCR }}
{{- $driver := omit (include "driver" $ | fromJson) "enabled" }}
apiVersion: nvidia.com/v1alpha1
kind: NVIDIADriver
metadata:
  name: default
spec: {{ toJson (merge (dict "default" true) $driver (pick $.Values.daemonsets "tolerations" "labels" "annotations")) }}
{{- end }}
{{- end }}
