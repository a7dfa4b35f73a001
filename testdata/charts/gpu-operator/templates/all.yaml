apiVersion: nvidia.com/v1
kind: ClusterPolicy
metadata:
  name: cluster-policy
spec:
  daemonsets:
    tolerations: {{ toJson .Values.daemonsets.tolerations }}
    labels:
      helm.sh/chart: {{ printf "%s-%s" .Chart.Name .Chart.Version | replace "+" "_" }}
      {{- with .Values.daemonsets.labels }}{{ toYaml . | nindent 6 }}{{ end }}
    {{- with .Values.daemonsets.annotations }}
    annotations: {{ toJson . }}
    {{- end }}
  driver: {{ toJson (set (include "driver" . | fromJson) "useNvidiaDriverCRD" .Values.driver.nvidiaDriverCRD.enabled) }}
  dcgm: {{ toJson .Values.dcgm }}
  {{- range $key := list "toolkit" "devicePlugin" "hostPaths" "cdi" "sandboxWorkloads" }}
  {{- with index $.Values $key }}
  {{ $key }}: {{ toJson . }}
  {{- end }}
  {{- end }}
  {{- with .Values.operator.runtimeClass }}
  operator: {runtimeClass: {{ toJson . }}}
  {{- end }}
{{ template "workload" dict "root" . "kind" "Deployment" "name" "gpu-operator" "values" .Values.operator }}
{{- if .Values.nfd.enabled }}
{{- $nfd := index .Values "node-feature-discovery" }}
{{ template "workload" dict "root" . "kind" "Deployment" "name" "nfd-master" "values" $nfd.master }}
{{ template "workload" dict "root" . "kind" "Deployment" "name" "nfd-gc" "values" $nfd.gc }}
{{ template "workload" dict "root" . "kind" "DaemonSet" "name" "nfd-worker" "values" $nfd.worker }}
{{- end }}
