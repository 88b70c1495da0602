{{- /* With no Job to run, the release still adopts the counter in crds/, and so removes it. */ -}}
{{- if not (include "aicr.subject" . | trim) }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name | quote }}
{{- end }}
