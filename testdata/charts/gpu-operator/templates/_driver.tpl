{{- /* The values under driver as both of the operator's kinds take them, in JSON. */}}
{{- define "driver" }}
{{- $upgrade := .Values.driver.upgradePolicy }}
{{- $upgrade = merge (omit $upgrade "gpuPodDeletion") (dict "podDeletion" $upgrade.gpuPodDeletion) }}
{{- toJson (set (omit .Values.driver "nvidiaDriverCRD") "upgradePolicy" $upgrade) }}
{{- end }}
