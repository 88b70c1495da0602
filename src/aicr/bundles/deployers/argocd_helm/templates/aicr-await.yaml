{{- /* What the children's first hook needs, under the names that are given at install time. */ -}}
{{- include "aicr.bundle" . }}
{{- $bundle := get .Values "aicr bundle" }}
{{- if and $bundle.isOrdered (not .Values.deployer.includeRootApp) }}
{{- $account := print .Values.appName "-await" }}
{{- range $object := $bundle.await }}
  {{- $name := ternary (print "aicr:" $account) $account (hasPrefix "Cluster" $object.kind) }}
  {{- $_ := set $object.metadata "name" $name }}
  {{- if $object.roleRef }}
    {{- $_ := set $object.roleRef "name" $name }}
    {{- $_ := set (first $object.subjects) "name" $account }}
  {{- end }}
  {{- $applications := list }}
  {{- range $child := keys $bundle.children | sortAlpha }}
    {{- $applications = append $applications (print $.Values.deployer.namePrefix $child) }}
    {{- if $object.data }}
      {{- $key := print $child ".json" }}
      {{- $spec := set (get $object.data $key | fromJson) "application" (last $applications) }}
      {{- $_ := set $object.data $key (toJson $spec) }}
    {{- end }}
  {{- end }}
  {{- if eq $object.kind "Role" }}
    {{- $_ := set (first $object.rules) "resourceNames" $applications }}
  {{- end }}
---
{{ toYaml $object }}
{{- end }}
{{- end }}
