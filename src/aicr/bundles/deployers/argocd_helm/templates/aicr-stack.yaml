{{- /* The parent. It renders this chart again, with the same values, for the children. */ -}}
{{- if .Values.deployer.includeRootApp }}
{{- include "aicr.bundle" . }}
{{- $parent := (get .Values "aicr bundle").parent }}
{{- $values := omit .Values.AsMap "aicr bundle" | toJson | fromJson }}
{{- $_ := set $values.deployer "includeRootApp" false }}
{{- $_ := set $parent.metadata "name" .Values.appName }}
{{- $_ := set $parent.spec.source "helm" (dict "releaseName" "aicr-stack" "values" (toPrettyJson $values)) }}
{{- include "aicr.locate" (list . $parent.spec.source) }}
{{ toYaml $parent }}
{{- end }}
