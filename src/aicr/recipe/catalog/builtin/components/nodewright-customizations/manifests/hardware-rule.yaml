{{- $hardware := (index .Values "nodewright-customizations" | default dict).hardware | default dict }}
{{- if $hardware.label }}
{{- if not (and $hardware.os $hardware.pciDevices) }}
{{- fail "nodewright-customizations: set hardware.os and hardware.pciDevices" }}
{{- end }}
# Tuning comes before the driver, so only the PCI bus can tell the GPU's model.
apiVersion: nfd.k8s-sigs.io/v1alpha1
kind: NodeFeatureRule
metadata:
  name: aicr-tuning
  labels: {app.kubernetes.io/part-of: aicr}
spec:
  rules:
    - name: hardware that the tuning is written for
      labels:
        {{ quote $hardware.label }}: "true"
      matchFeatures:
        - feature: system.osrelease
          matchExpressions:
            ID: {op: In, value: [{{ toString $hardware.os | quote }}]}
        - feature: pci.device
          matchExpressions:
            vendor: {op: In, value: ["10de"]}
            device: {op: In, value: {{ toStrings $hardware.pciDevices | toJson }}}
{{- end }}
