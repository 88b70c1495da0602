{{- /* Merges the second map into the first. Unlike mergeOverwrite it keeps a null, for the chart. */}}
{{- define "aicr.merge" }}
  {{- $base := first . }}
  {{- range $key, $new := last . }}
    {{- if and (kindIs "map" $new) (kindIs "map" (get $base $key)) }}
      {{- include "aicr.merge" (list (get $base $key) $new) }}
    {{- else }}
      {{- $_ := set $base $key $new }}
    {{- end }}
  {{- end }}
{{- end }}

{{- /* A file of values, as JSON. */}}
{{- define "aicr.read" }}
  {{- $values := (first .).Files.Get (last .) | fromYaml }}
  {{- if and (hasKey $values "Error") (hasPrefix "error " (toString $values.Error)) }}
    {{- fail (printf "%s is not a YAML map: %s" (last .) $values.Error) }}
  {{- end }}
  {{- toJson ($values | default dict) }}
{{- end }}

{{- /* Reads applications.json once, and gives each component its final values and its stamp, and each child what it awaits. */}}
{{- define "aicr.bundle" }}
  {{- if not (hasKey .Values "aicr bundle") }}
    {{- $bundle := .Files.Get "applications.json" | fromJson }}
    {{- range $name, $component := $bundle.components }}
      {{- $values := include "aicr.read" (list $ (printf "static/%s.yaml" $name)) | fromJson }}
      {{- $edited := include "aicr.read" (list $ $component.editable) | fromJson }}
      {{- $given := get $.Values $name | default dict | toJson | fromJson }}
      {{- $_ := set $component "layers" (dict $component.editable (toJson $edited) "the chart's values" (toJson $given)) }}
      {{- include "aicr.merge" (list $values $edited) }}
      {{- include "aicr.merge" (list $values $given) }}
      {{- $_ := set $component "values" $values }}
      {{- $_ := set $component "liveStamp" (print "s" (list $component.stamp $values | toJson | sha256sum | trunc 15)) }}
    {{- end }}
    {{- range $name := $bundle.order }}
      {{- $child := get $bundle.children $name }}
      {{- $stamps := list }}
      {{- $lineages := list }}
      {{- range $child.needs }}
        {{- $needed := get $bundle.children . }}
        {{- $entry := print $.Values.deployer.namePrefix . "=" }}
        {{- $stamps = append $stamps (print $entry (get $bundle.components $needed.component).liveStamp) }}
        {{- $lineages = append $lineages (print $entry $needed.lineage) }}
      {{- end }}
      {{- $_ := set $child "awaits" (join " " $stamps) }}
      {{- $_ := set $child "awaitedLineages" (join " " $lineages) }}
      {{- $_ := set $child "lineage" (print "s" (list $stamps $lineages | toJson | sha256sum | trunc 15)) }}
    {{- end }}
    {{- $server := .Values.deployer.destinationServer }}
    {{- $_ := set $bundle "isOrdered" (eq (trimSuffix "/" $server) "https://kubernetes.default.svc") }}
    {{- $_ := set .Values "aicr bundle" $bundle }}
  {{- end }}
{{- end }}
