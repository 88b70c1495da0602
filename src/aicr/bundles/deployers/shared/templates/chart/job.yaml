{{- /*
An ordinary Job, named after a digest of all that it depends on and an attempt counter.
It runs again when the digest changes or its last attempt failed, and never on a no-op.
*/ -}}
{{- $job := .Files.Get "job.json" | fromJson }}
{{- $version := (.Values.aicrChart | default dict).version | default .Values.aicrChartVersion | default $job.version | toString }}
{{- $values := omit .Values.AsMap "aicrChart" "aicrChartVersion" "aicrStamp" }}
{{- $code := dict }}
{{- $items := list }}
{{- range $path, $_ := .Files.Glob "code/**" }}
  {{- $name := trimPrefix "code/" $path }}
  {{- $key := replace "/" "." $name }}
  {{- $_ := set $code $key ($.Files.Get $path) }}
  {{- $items = append $items (dict "key" $key "path" $name) }}
{{- end }}
{{- $digest := list $version $values (omit $job "version") $code | toJson | sha256sum | trunc 10 }}
{{- $codeName := printf "%s-%s" $job.stem $digest }}

{{- $counter := lookup "v1" "ConfigMap" .Release.Namespace .Release.Name }}
{{- $attempt := dig "data" "attempt" "0" $counter | atoi }}
{{- $last := lookup "batch/v1" "Job" .Release.Namespace (printf "%s-%d" $codeName $attempt) }}
{{- $stands := and $last (not (dig "metadata" "deletionTimestamp" "" $last)) }}
{{- range dig "status" "conditions" list $last }}
  {{- if and (has .type (list "Failed" "FailureTarget")) (eq .status "True") }}
    {{- $stands = false }}
  {{- end }}
{{- end }}
{{- if not $stands }}
  {{- $attempt = add1 $attempt }}
{{- end }}
{{- $jobName := printf "%s-%d" $codeName $attempt }}

{{- /* Helm loses track of what a failed upgrade made. Owned by the counter, it still goes. */}}
{{- $metadata := dict "namespace" .Release.Namespace "labels" $job.labels }}
{{- $owned := deepCopy $metadata }}
{{- if $counter }}
  {{- $_ := set $owned "ownerReferences" (list (dict "apiVersion" "v1" "kind" "ConfigMap" "name" .Release.Name "uid" $counter.metadata.uid)) }}
{{- end }}
{{- $_ := set $job.spec.template.spec "volumes" (list (dict "name" "code" "configMap" (dict "name" $codeName "items" $items))) }}

{{- $objects := concat $job.access (list
  (dict "apiVersion" "v1" "kind" "ConfigMap" "metadata" (merge (dict "name" .Release.Name) $metadata) "data" (dict "attempt" (toString $attempt)))
  (dict "apiVersion" "v1" "kind" "ConfigMap" "metadata" (merge (dict "name" $codeName) $owned) "data" $code)
  (dict "apiVersion" "batch/v1" "kind" "Job" "metadata" (merge (dict "name" $jobName "annotations" (dict "aicr.run/chart-version" $version)) $owned) "spec" $job.spec)) }}
{{- if include "aicr.subject" . | trim }}
{{- range $objects }}
---
{{- if eq .kind "Job" }}
# aicr job: {{ $jobName }} {{ if not $stands }}runs{{ else if dig "status" "succeeded" 0 $last }}passed{{ else }}resumes{{ end }}
{{- end }}
{{ toYaml . }}
{{- end }}
{{- end }}
