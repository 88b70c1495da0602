{{- /*
Renders each file in manifests/ as its component expects, and makes Helm hooks ordinary objects.
A document keeps its own text wherever it can: fromYaml rounds integers above 2^53.
*/ -}}
{{- $about := .Chart.Annotations }}
{{- $chart := dict "Name" (index $about "aicr.run/parent-name") "Version" (index $about "aicr.run/parent-version") }}
{{- $values := dict (index $about "aicr.run/component") (omit .Values.AsMap "aicrStamp") }}
{{- $context := dict "Values" $values "Chart" $chart "Release" .Release "Capabilities" .Capabilities "Template" .Template }}
{{- range $path, $_ := .Files.Glob "manifests/*" }}
  {{- $source := $.Files.Get $path }}
  {{- $text := tpl $source $context }}
  {{- if contains "<nil>" $text }}
    {{- /* Text that was written that way is no missing value: mask it, and look again. */}}
    {{- $masked := toYaml $values | replace "<nil>" "nil" | fromYaml }}
    {{- if contains "<nil>" (tpl (replace "<nil>" "(nil)" $source) (set (omit $context "Values") "Values" $masked)) }}
      {{- fail (printf "%s renders <nil>: it prints a value that is not set" $path) }}
    {{- end }}
  {{- end }}
  {{- range $document := regexSplit "(?m)^---([ \\t]+|\\r?$)" $text -1 }}
    {{- $object := fromYaml $document }}
    {{- if and (hasKey $object "Error") (not (hasKey $object "kind")) }}
      {{- fail (printf "%s does not render to valid YAML: %v" $path $object.Error) }}
    {{- end }}
    {{- if $object }}
      {{- if not (and $object.apiVersion $object.kind) }}
        {{- fail (printf "%s renders a document with no apiVersion or no kind" $path) }}
      {{- end }}
      {{- $annotations := ($object.metadata | default dict).annotations | default dict }}
      {{- $hadHooks := false }}
      {{- range $key := keys $annotations }}
        {{- if regexMatch "^helm\\.sh/hook(-.+)?$" $key }}
          {{- $_ := unset $annotations $key }}
          {{- $hadHooks = true }}
        {{- end }}
      {{- end }}
      {{- if $hadHooks }}
        {{- if not $annotations }}
          {{- $_ := set $object.metadata "annotations" nil }}
        {{- end }}
        {{- $document = regexReplaceAll "(?m)^ +[\"']?helm\\.sh/hook(-[a-z-]+)?[\"']?:.*\\n?" $document "" }}
        {{- if ne (toJson (fromYaml $document)) (toJson $object) }}
          {{- $document = toYaml $object }}
        {{- end }}
      {{- end }}
---
{{ $document }}
    {{- end }}
  {{- end }}
{{- end }}
