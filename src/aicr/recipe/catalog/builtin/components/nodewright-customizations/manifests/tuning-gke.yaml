{{- define "spec" }}
{{- $values := . }}
{{- $switches := dict }}
{{- range $name, $default := dict "tuningEnabled" "true" "autoTaintNewNodes" "false" "waitForGpuPods" "true" }}
{{- $text := ternary (get $values $name | toString) $default (hasKey $values $name) }}
{{- if not (has $text (list "true" "false")) }}
{{- fail (printf "nodewright-customizations: %s must be true or false, not %q" $name $text) }}
{{- end }}
{{- $_ := set $switches $name (eq $text "true") }}
{{- end }}
{{- if $switches.tuningEnabled }}
  # The operator lifts the taint of --workload-gate only for such an object.
  runtimeRequired: true
  autoTaintNewNodes: {{ $switches.autoTaintNewNodes }}
  # The operator drains a node for any interrupt, the restart of a service included.
  interruptionBudget: {count: 1}
  {{- with $values.acceleratedTolerations }}
  additionalTolerations: {{ toJson . }}
  {{- end }}
  {{- $selector := merge dict ($values.acceleratedNodeSelector | default dict) }}
  {{- with ($values.hardware | default dict).label }}{{ $_ := set $selector . "true" }}{{ end }}
  {{- if not $selector }}
  {{- fail "nodewright-customizations: set hardware.label or acceleratedNodeSelector, or every node would be tuned" }}
  {{- end }}
  nodeSelectors:
    matchLabels:
      {{- range $key, $value := $selector }}
      {{ quote $key }}: {{ toString $value | quote }}
      {{- end }}
  {{- if $switches.waitForGpuPods }}
  # The operator waits by label alone. guard.yaml labels the pods that hold no GPU.
  podNonInterruptLabels:
    matchExpressions:
      - {key: aicr.run/interruptible, operator: NotIn, values: ["true"]}
      - {key: nodewright.nvidia.com/name, operator: DoesNotExist}
  {{- else if $values.workloadSelector }}
  podNonInterruptLabels:
    matchLabels:
      {{- range $key, $value := $values.workloadSelector }}
      {{ quote $key }}: {{ toString $value | quote }}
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
{{- end }}
{{- with include "spec" (index .Values "nodewright-customizations" | default dict) | trimAll "\n" }}
apiVersion: nodewright.nvidia.com/v1alpha1
kind: NodeWright
metadata:
  name: tuning
  labels: {app.kubernetes.io/part-of: aicr}
spec:
{{ . }}
{{- $live := and ($.Capabilities.APIVersions.Has "nodewright.nvidia.com/v1alpha1") (lookup "nodewright.nvidia.com/v1alpha1" "NodeWright" "" "tuning") }}
{{- if dig "metadata" "annotations" "nodewright.nvidia.com/mirrored-from" "" ($live | default dict) }}
---
# Helm 3 adopts the operator's copy of a Skyhook without changing it. guard.yaml applies this.
apiVersion: v1
kind: ConfigMap
metadata: {name: tuning-takeover, namespace: {{ quote $.Release.Namespace }}}
data: {spec: {{ fromYaml . | toJson | quote }}}
{{- end }}
{{- end }}
