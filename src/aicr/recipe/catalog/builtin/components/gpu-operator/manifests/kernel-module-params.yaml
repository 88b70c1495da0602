{{- $values := index .Values "gpu-operator" | default dict }}
{{- with dig "kernelModuleConfig" "name" "" ($values.driver | default dict) }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ quote . }}
  namespace: {{ $.Release.Namespace | quote }}
  labels: {app.kubernetes.io/part-of: aicr}
data:
  # Lets a NIC reach GPU memory although the driver does not know the PCI path between them.
  nvidia.conf: |
    NVreg_GrdmaPciTopoCheckOverride=1
{{- end }}
