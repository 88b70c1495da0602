{{- /*
The Job as the last hook of a sync. It has no TTL, since later Applications read its outcome.
Hooks are left out of the diff, so the ConfigMap carries all that should make it run again.
*/ -}}
{{- $job := .Files.Get "job.json" | fromJson }}
{{- $stamp := required "aicrStamp is set by the Application" .Values.aicrStamp }}
{{- $code := dict }}
{{- $items := list }}
{{- range $path, $_ := .Files.Glob "code/**" }}
  {{- $name := trimPrefix "code/" $path }}
  {{- $key := replace "/" "." $name }}
  {{- $_ := set $code $key ($.Files.Get $path) }}
  {{- $items = append $items (dict "key" $key "path" $name) }}
{{- end }}
{{- $_ := set $job.spec.template.spec "volumes" (list (dict "name" "code" "configMap" (dict "name" .Release.Name "items" $items))) }}
{{- $metadata := dict "name" .Release.Name "namespace" .Release.Namespace "labels" (merge (dict "aicr.run/stamp" $stamp) $job.labels) }}
{{- $inputs := dict "aicr.run/digest" (list .Values.AsMap $job | toJson | sha256sum | trunc 10) }}
{{- $hook := dict
  "argocd.argoproj.io/hook" "PostSync"
  "argocd.argoproj.io/sync-wave" "1000000"
  "argocd.argoproj.io/hook-delete-policy" "BeforeHookCreation"
  "aicr.run/chart-version" $job.version }}
{{- $objects := concat $job.access (list
  (dict "apiVersion" "v1" "kind" "ConfigMap" "metadata" (merge (dict "annotations" $inputs) $metadata) "data" $code)
  (dict "apiVersion" "batch/v1" "kind" "Job" "metadata" (merge (dict "annotations" $hook) $metadata) "spec" $job.spec)) }}
{{- if include "aicr.subject" . | trim }}
{{- range $objects }}
---
{{ toYaml . }}
{{- end }}
{{- end }}
