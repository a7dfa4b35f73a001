apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
  finalizers: {{ toJson .Values.finalizers }}
  {{- if .Values.faults.bareVersion }}
  labels: {version: {{ .Chart.Version | quote }}}
  {{- end }}
data: {{ toJson .Values.settings }}
---
apiVersion: v1
kind: Secret
metadata:
  name: {{ .Release.Name }}
data:
  password: {{ .Values.password | b64enc | quote }}
  {{- with .Values.scrape }}
  scrape.yaml: {{ toYaml . | b64enc }}
  {{- end }}
  {{- if .Values.faults.random }}
  generated: {{ randAlphaNum 16 | b64enc }}
  {{- end }}
{{ template "workload" dict "root" . "kind" "DaemonSet" "name" (print .Release.Name "-node") "values" .Values.node "selector" .Values.selector }}
{{ template "workload" dict "root" . "kind" "Deployment" "name" (print .Release.Name "-controller") "values" .Values.controller }}
{{- range $kind, $rules := dict "Role" .Values.rules "ClusterRole" .Values.clusterRules }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata:
  name: {{ $.Release.Name }}
rules: {{ toJson $rules }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata:
  name: {{ $.Release.Name }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: {{ $.Release.Name }}}
subjects: [{kind: ServiceAccount, name: agent, namespace: {{ $.Release.Namespace }}}]
{{- end }}
{{- if .Capabilities.APIVersions.Has "nvidia.com/v1/ClusterPolicy" }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}-for-gpu-operator
{{- end }}
