{{- /* A chart and its values reach a GitOps controller apart, so they may be of two bundles. */ -}}
{{- $own := index .Chart.Annotations "aicr.run/stamp" }}
{{- $given := .Values.aicrStamp | default $own | toString }}
{{- if ne $given $own }}
  {{- fail (printf "this chart has the stamp %s and its values have %s; that clears once both come from the same commit" $own $given) }}
{{- end }}
