{{- $values := index .Values "nodewright-customizations" | default dict }}
{{- $switches := dict }}
{{- range $name := list "tuningEnabled" "autoTaintNewNodes" }}
{{- $text := ternary (get $values $name | toString) "true" (hasKey $values $name) }}
{{- if not (has $text (list "true" "false")) }}
{{- fail (printf "nodewright-customizations: %s must be true or false, not %q" $name $text) }}
{{- end }}
{{- $_ := set $switches $name (eq $text "true") }}
{{- end }}
{{- $profile := dict "accelerator" (required "nodewright-customizations: set accelerator" $values.accelerator | toString) }}
{{- with $values.service }}{{ $_ := set $profile "service" (toString .) }}{{ end }}
{{- with $values.intent }}{{ $_ := set $profile "intent" (toString .) }}{{ end }}
{{- if $switches.tuningEnabled }}
apiVersion: skyhook.nvidia.com/v1alpha1
kind: Skyhook
metadata:
  name: tuning
  labels: {app.kubernetes.io/part-of: aicr}
spec:
  runtimeRequired: true
  autoTaintNewNodes: {{ $switches.autoTaintNewNodes }}
  # With no budget, the operator reboots all selected nodes at once.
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
    # nvidia-setup has nothing for bare metal, so the kernel is the host image's.
    nvidia-tuned:
      image: ghcr.io/nvidia/nodewright-packages/nvidia-tuned
      version: "0.10.0"
      containerSHA: sha256:124f3bdedbb651125cec1bf20d3e2f7fcbbe10588c44f36d8e5680b38b9ef8f6
      interrupt: {type: reboot}
      configMap: {{ toJson $profile }}
      env:
        - {name: INTERRUPT, value: "true"}
{{- end }}
