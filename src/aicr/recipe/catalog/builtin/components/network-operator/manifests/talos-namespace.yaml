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
