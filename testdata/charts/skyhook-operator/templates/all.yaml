{{ template "workload" dict "root" . "kind" "Deployment" "name" "skyhook-operator" "values" .Values.controllerManager }}
