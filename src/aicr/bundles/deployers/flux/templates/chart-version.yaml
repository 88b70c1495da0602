{{- /*
Added by aicr. Flux appends a digest to this chart's version, and this takes it off again for the
other templates, which share one context and are rendered after this one.
*/ -}}
{{- $chart := dict }}
{{- with .Chart }}
  {{- $chart = dict "Name" .Name "Home" .Home "Sources" .Sources "Description" .Description
    "Keywords" .Keywords "Maintainers" .Maintainers "Icon" .Icon "APIVersion" .APIVersion
    "Condition" .Condition "Tags" .Tags "AppVersion" .AppVersion "Deprecated" .Deprecated
    "Annotations" .Annotations "KubeVersion" .KubeVersion "Dependencies" .Dependencies
    "Type" .Type "IsRoot" .IsRoot }}
{{- end }}
{{- $_ := set . "Chart" (set $chart "Version" @VERSION@) }}
