{{- /* Renders nothing. Stops on install-time values that the bundle cannot take, or lacks. */ -}}
{{- include "aicr.bundle" . }}
{{- $bundle := get .Values "aicr bundle" }}
{{- $faults := list }}
{{- range $name, $component := $bundle.components }}
  {{- range $place, $layer := $component.layers }}
    {{- range $path, $lock := $component.locked }}
      {{- $node := fromJson $layer }}
      {{- $touches := not (empty $node) }}
      {{- range $step := $lock.steps }}
        {{- /* Anything but a map with keys, on the way down, stands above the path. */}}
        {{- if and $touches (kindIs "map" $node) $node }}
          {{- $touches = hasKey $node (toString $step) }}
          {{- $node = get $node (toString $step) }}
        {{- end }}
      {{- end }}
      {{- if $touches }}
        {{- $faults = append $faults (printf "%s:%s is owned by %s; take it out of %s, or resolve the recipe with another choice" $name $path $lock.owner $place) }}
      {{- end }}
    {{- end }}
  {{- end }}
  {{- range $path, $steps := $component.required }}
    {{- $node := $component.values }}
    {{- range $step := $steps }}
      {{- if kindIs "map" $node }}
        {{- $node = get $node (toString $step) }}
      {{- else if and (kindIs "slice" $node) (kindIs "float64" $step) (lt (int $step) (len $node)) }}
        {{- $node = index $node (int $step) }}
      {{- else }}
        {{- $node = "" }}
      {{- end }}
    {{- end }}
    {{- if regexMatch `^(null|"\s*"|\[\]|\{\})$` (toJson $node) }}
      {{- $faults = append $faults (printf "%s needs a value for %s; give it in %s" $name $path $component.editable) }}
    {{- end }}
  {{- end }}
{{- end }}
{{- range $name, $_ := $bundle.children }}
  {{- $full := print $.Values.deployer.namePrefix $name }}
  {{- if gt (len $full) 53 }}
    {{- $faults = append $faults (printf "the Application %s would have over 53 characters; give a shorter deployer.namePrefix" $full) }}
  {{- else if eq $full $.Values.appName }}
    {{- $faults = append $faults (printf "the parent Application and a child would both be named %s; give another appName" $full) }}
  {{- end }}
{{- end }}
{{- if not (or $bundle.isOrdered .Values.deployer.allowUnordered) }}
  {{- $faults = append $faults "with a remote deployer.destinationServer nothing waits for its dependencies or their gates; set deployer.allowUnordered=true to accept that" }}
{{- end }}
{{- if $faults }}
  {{- fail (join "\n" $faults) }}
{{- end }}
