{{- $values := index .Values "nodewright-customizations" | default dict }}
{{- $switches := dict }}
{{- range $name, $default := dict "tuningEnabled" "true" "autoTaintNewNodes" "false" }}
{{- $text := ternary (get $values $name | toString) $default (hasKey $values $name) }}
{{- if not (has $text (list "true" "false")) }}
{{- fail (printf "nodewright-customizations: %s must be true or false, not %q" $name $text) }}
{{- end }}
{{- $_ := set $switches $name (eq $text "true") }}
{{- end }}
{{- if $switches.tuningEnabled }}
apiVersion: skyhook.nvidia.com/v1alpha1
kind: Skyhook
metadata:
  name: tuning
  labels: {app.kubernetes.io/part-of: aicr}
spec:
  # The operator lifts the taint of --workload-gate only for such an object.
  runtimeRequired: true
  autoTaintNewNodes: {{ $switches.autoTaintNewNodes }}
  # The operator drains a node for any interrupt, the restart of a service included.
  interruptionBudget: {count: 1}
  {{- with $values.acceleratedTolerations }}
  additionalTolerations: {{ toJson . }}
  {{- end }}
  {{- range $field, $labels := dict "nodeSelectors" $values.acceleratedNodeSelector "podNonInterruptLabels" $values.workloadSelector }}
  {{- if $labels }}
  {{ $field }}:
    matchLabels:
      {{- range $key, $value := $labels }}
      {{ quote $key }}: {{ toString $value | quote }}
      {{- end }}
  {{- end }}
  {{- end }}
  packages:
    nvidia-tuning-gke:
      image: ghcr.io/nvidia/nodewright-packages/nvidia-tuning-gke
      version: "0.1.2"
      containerSHA: sha256:6671d49f006afdbeefd8858f1fa1216f7748205bc42edab3340210a2cc459a81
      interrupt: {type: service, services: [systemd-sysctl]}
      configMap:
        {{- range $name := list "accelerator" "intent" }}
        {{ $name }}: {{ required (printf "nodewright-customizations: set %s" $name) (get $values $name) | toString | quote }}
        {{- end }}
{{- end }}
