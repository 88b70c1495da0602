{{- /*
The provider sets no label, but the API server records it as the creator of Helm's Secrets.
Helm itself refuses to install over a deployed release, but not over one that has failed.
*/ -}}
{{- $records := dict }}
{{- $refusals := list }}
{{- range $release := .Values.releases }}
{{- if not (hasKey $records .namespace) }}
{{- $_ := set $records .namespace ((lookup "v1" "Secret" .namespace "").items | default list) }}
{{- end }}
{{- $revision := 0 }}
{{- $status := "uninstalled" }}
{{- $isOurs := has .name $.Values.takeOver }}
{{- range get $records .namespace }}
{{- $labels := .metadata.labels | default dict }}
{{- if and (eq .type "helm.sh/release.v1") (eq (get $labels "name") $release.name) }}
{{- if gt (atoi $labels.version) $revision }}
{{- $revision = atoi $labels.version }}
{{- $status = $labels.status }}
{{- end }}
{{- range .metadata.managedFields }}
{{- if and (hasPrefix "terraform-provider-helm" .manager) (hasKey .fieldsV1 "f:type") }}
{{- $isOurs = true }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
{{- if and (ne $status "uninstalled") (not $isOurs) }}
{{- $refusals = append $refusals (printf `release %[1]s/%[2]s was not installed by this stack. Taking it over replaces its values, which this shows:
  helm get values %[2]s --namespace %[1]s
Carry over those that you need, and then:
  tofu import %[3]s.helm_release.this %[1]s/%[2]s
  tofu apply -var 'take_over=["%[2]s"]'
To keep it as it is, bundle without its component.` .namespace .name .module) }}
{{- end }}
{{- end }}
{{- with $refusals }}{{ fail (print "\n" (join "\n" .)) }}{{ end }}
