{{- /* Points a source at this chart's place in its repository. */}}
{{- define "aicr.locate" }}
  {{- $settings := (first .).Values }}
  {{- $source := last . }}
  {{- $_ := set $source "repoURL" $settings.repoURL }}
  {{- $_ := set $source "targetRevision" $settings.targetRevision }}
  {{- $_ := set $source "path" (printf "./%s/%s" $settings.repoPath $source.path | clean) }}
{{- end }}

{{- /* A child from applications.json, with the install-time values and the stamps that they give. */}}
{{- define "aicr.child" }}
{{- $root := first . }}
{{- $deployer := $root.Values.deployer }}
{{- if not $deployer.includeRootApp }}
  {{- include "aicr.bundle" $root }}
  {{- $bundle := get $root.Values "aicr bundle" }}
  {{- $child := get $bundle.children (last .) }}
  {{- $component := get $bundle.components $child.component }}
  {{- $application := $child.application }}
  {{- $name := print $deployer.namePrefix (last .) }}
  {{- $_ := set $application.metadata "name" $name }}
  {{- $_ := set $application.metadata.labels "aicr.run/stamp" $component.liveStamp }}
  {{- $_ := set $application.metadata.labels "aicr.run/parent" $root.Values.appName }}
  {{- $_ := set $application.metadata.annotations "aicr.run/awaits" $child.awaits }}
  {{- $_ := set $application.metadata.annotations "aicr.run/awaited-lineages" $child.awaitedLineages }}
  {{- $_ := set $application.metadata.annotations "aicr.run/lineage" $child.lineage }}
  {{- $_ := set $application.spec "project" $deployer.project }}
  {{- $_ := set $application.spec.destination "server" $deployer.destinationServer }}
  {{- $await := ternary (print $root.Values.appName "-await") "" $bundle.isOrdered }}
  {{- $hooks := dict "application" $name "await" $await "bundledStamp" $component.stamp "stamp" $component.liveStamp }}
  {{- range $index, $source := $application.spec.sources }}
    {{- if $source.path }}
      {{- include "aicr.locate" (list $root $source) }}
    {{- end }}
    {{- /* JSON, since toYaml cuts the last newline of a text and Helm deletes "<no value>". */}}
    {{- $_ := set $source.helm "values" (ternary $hooks $component.values (eq $index 0) | toPrettyJson) }}
    {{- range $source.helm.parameters }}
      {{- $_ := set . "value" $component.liveStamp }}
    {{- end }}
  {{- end }}
{{ toYaml $application }}
{{- end }}
{{- end }}
