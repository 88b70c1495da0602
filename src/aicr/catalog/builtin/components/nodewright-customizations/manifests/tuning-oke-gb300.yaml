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
{{- /* Oracle Cloud Agent runs Spectrum-X congestion control itself. */}}
{{- $_ := set $profile "spcx_cc" "off" }}
{{- /* Never all nodes: CRI-O is restarted on them. OKE puts this label on GPU nodes. */}}
{{- $selector := $values.acceleratedNodeSelector | default (dict "nvidia.com/gpu" "true") }}
{{- $dropIn := "/etc/crio/crio.conf.d/99-cni-default-network.conf" }}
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
  {{- range $field, $labels := dict "nodeSelectors" $selector "podNonInterruptLabels" $values.workloadSelector }}
  {{- if $labels }}
  {{ $field }}:
    matchLabels:
      {{- range $key, $value := $labels }}
      {{ quote $key }}: {{ toString $value | quote }}
      {{- end }}
  {{- end }}
  {{- end }}
  packages:
    # A pod that CRI-O starts before Multus is there silently lacks its RDMA interfaces.
    crio-multus-default-network:
      image: ghcr.io/nvidia/skyhook-packages/shellscript
      version: "1.1.1"
      containerSHA: sha256:5414b06e52c090d0842704f2580798064362d771f12421ccc8888186b5f5a3cf
      interrupt: {type: service, services: [crio]}
      configMap:
        apply.sh: |
          #!/bin/sh
          set -eu
          mkdir -p {{ dir $dropIn }}
          cat >{{ $dropIn }} <<END
          [crio.network]
          cni_default_network = "multus-cni-network"
          END
        apply_check.sh: |
          #!/bin/sh
          grep -qx 'cni_default_network = "multus-cni-network"' {{ $dropIn }}
    {{- if $switches.tuningEnabled }}
    nvidia-tuned:
      image: ghcr.io/nvidia/nodewright-packages/nvidia-tuned
      version: "0.11.2"
      containerSHA: sha256:7f4e0fa73dd935f391d404b6cdb48fec50c21853a5c2bb09fe89fc8e55f89083
      dependsOn: {crio-multus-default-network: "1.1.1"}
      interrupt: {type: reboot}
      configMap: {{ toJson $profile }}
      env:
        - {name: INTERRUPT, value: "true"}
        - {name: TOPO_PATH, value: /etc/nccl/topo.xml}
    {{- end }}
