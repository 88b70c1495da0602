{{- /* A mixin brings in any component that it names, here with no values: a second NFD. */}}
{{- if not (hasKey (index .Values "network-operator" | default dict) "nfd") }}
{{- fail "os-talos brings in network-operator: in your overlay, give it valuesFile: components/network-operator/values.yaml, or overrides: {enabled: false}" }}
{{- end }}
apiVersion: v1
kind: Namespace
metadata:
  name: {{ .Release.Namespace | quote }}
  # Deleting a namespace would delete whatever else has been put in it.
  annotations: {helm.sh/resource-policy: keep}
  labels:
    {{- range list "enforce" "audit" "warn" }}
    pod-security.kubernetes.io/{{ . }}: privileged
    pod-security.kubernetes.io/{{ . }}-version: latest
    {{- end }}
